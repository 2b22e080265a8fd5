#include "core/formats/cells.h"

#include "core/formats/text/strings.h"

#include <cmath>
#include <cstring>

namespace fuselens::formats {

namespace {

bool isPlain(DType dtype)
{
    return dtype == DType::F32 || dtype == DType::F64 || dtype == DType::Bool
        || (isInteger(dtype) && infoOf(dtype).bits >= 8);
}

template <typename Cell> Cell cellAt(std::string_view bytes)
{
    Cell cell{};
    std::memcpy(&cell, bytes.data(), bytes.size());
    return cell;
}

std::optional<std::int64_t> integerOf(std::string_view word)
{
    if (word == "True" || word == "False")
        return word == "True";
    if (const auto integer = parseInteger(word))
        return integer;
    const auto real = parseReal(word); // PyTorch prints large integers as 1e+06.
    return real && std::abs(*real) < 0x1p63 ? std::optional(static_cast<std::int64_t>(*real)) : std::nullopt;
}

} // namespace

std::optional<Tensor> tensorOfWords(DType dtype, const Tensor::Extents& shape,
                                    const std::vector<std::string_view>& words)
{
    if (!isPlain(dtype) || Tensor::elided(dtype, shape).cellCount() != static_cast<std::int64_t>(words.size()))
        return std::nullopt;
    std::string bytes;
    const auto append = [&](auto cell) {
        bytes.append(reinterpret_cast<const char*>(&cell), static_cast<std::size_t>(infoOf(dtype).bits / 8));
    };
    for (const std::string_view word : words) {
        if (const auto real = parseReal(word); real && dtype == DType::F32)
            append(static_cast<float>(*real));
        else if (real && dtype == DType::F64)
            append(*real);
        else if (const auto integer = integerOf(word); integer && isInteger(dtype))
            append(*integer);
        else if (integer && dtype == DType::Bool)
            append(std::int64_t{*integer != 0});
        else
            return std::nullopt;
    }
    return Tensor(dtype, shape, std::move(bytes));
}

std::optional<std::vector<std::string>> wordsOf(const Tensor& tensor)
{
    const DTypeInfo& info = infoOf(tensor.dtype());
    if (!isPlain(info.dtype) || !tensor.hasData())
        return std::nullopt;
    const auto width = static_cast<std::size_t>(info.bits / 8);
    const int unused = info.category == DTypeClass::Signed ? 64 - info.bits : 0;
    std::vector<std::string> words;
    for (std::string_view bytes = tensor.bytes(); !bytes.empty(); bytes.remove_prefix(width)) {
        const std::string_view cell = bytes.substr(0, width);
        if (isFloat(info.dtype))
            words.push_back(floatText(info.dtype == DType::F32 ? cellAt<float>(cell) : cellAt<double>(cell)));
        else
            words.push_back(std::to_string(cellAt<std::int64_t>(cell) << unused >> unused));
    }
    return words;
}

std::vector<std::string_view> wordsIn(std::string_view text, std::string_view separators)
{
    std::vector<std::string_view> words;
    for (std::size_t at = text.find_first_not_of(separators); at != nowhere;
         at = text.find_first_not_of(separators, at)) {
        words.push_back(text.substr(at, text.find_first_of(separators, at) - at));
        at += words.back().size();
    }
    return words;
}

} // namespace fuselens::formats
