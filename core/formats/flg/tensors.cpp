#include "core/formats/flg/tensors.h"

#include "core/base/limits.h"
#include "core/formats/flg/flg.h"
#include "core/formats/flg/types.h"

#include <QByteArray>
#include <fmt/core.h>

#include <charconv>
#include <cmath>
#include <cstring>

namespace fuselens::formats::flg {

namespace {

constexpr std::int64_t mostCellsSpelledOut = 64;

/// Calls `work` with a zero of the dtype's cell type. False for the dtypes that are only ever written in base 64.
template <typename Work> bool withCellType(DType dtype, Work work)
{
    switch (dtype) {
    case DType::Bool:
    case DType::U8:
        return work(std::uint8_t{});
    case DType::I8:
        return work(std::int8_t{});
    case DType::I16:
        return work(std::int16_t{});
    case DType::I32:
        return work(std::int32_t{});
    case DType::I64:
        return work(std::int64_t{});
    case DType::F32:
        return work(float{});
    case DType::F64:
        return work(double{});
    default:
        return false;
    }
}

std::string readCells(Line& line, DType dtype)
{
    std::string bytes;
    const bool spelledOut = withCellType(dtype, [&](auto cell) {
        while (!line.accept(']')) {
            const std::size_t start = line.mark();
            const std::string_view text = line.expression();
            const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), cell);
            if (failure != std::errc() || end != text.data() + text.size()) {
                line.rewind(start);
                line.failExpecting(fmt::format("a number that fits {}", infoOf(dtype).name));
            }
            bytes.append(reinterpret_cast<const char*>(&cell), sizeof cell);
            if (line.peek() != ']')
                line.expect(',');
        }
        return true;
    });
    if (!spelledOut)
        line.fail(fmt::format("the elements of a {} tensor must be given in base 64", infoOf(dtype).name));
    return bytes;
}

std::string readBase64(Line& line)
{
    const std::size_t start = line.mark();
    const auto decoded = QByteArray::fromBase64Encoding(QByteArray::fromStdString(line.string()),
                                                        QByteArray::AbortOnBase64DecodingErrors);
    if (!decoded) {
        line.rewind(start);
        line.failExpecting("base 64");
    }
    return decoded.decoded.toStdString();
}

/// False where numerals would not give the same bytes back.
bool spellOut(std::string& text, const Tensor& tensor)
{
    return withCellType(tensor.dtype(), [&](auto cell) {
        std::string cells;
        for (std::string_view rest = tensor.bytes(); !rest.empty(); rest.remove_prefix(sizeof cell)) {
            std::memcpy(&cell, rest.data(), sizeof cell);
            if (std::isnan(cell))
                return false;
            cells += fmt::format("{}{}", cells.empty() ? "" : ", ", +cell);
        }
        text += " = [" + cells + "]";
        return true;
    });
}

void writeCells(std::string& text, const Tensor& tensor)
{
    if (tensor.cellCount() <= mostCellsSpelledOut && spellOut(text, tensor))
        return;
    const std::uint64_t length = tensor.fileRange() ? tensor.fileRange()->length : tensor.bytes().size();
    if (text.size() + length / 3 * 4 > limits::textBytes)
        throw Error("the weights would take the .flg past the limit of 1 GiB; save in the graph's own dialect");
    const std::string_view bytes = tensor.bytes();
    const QByteArray encoded = QByteArray::fromRawData(bytes.data(), static_cast<qsizetype>(bytes.size())).toBase64();
    text.append(" = \"").append(encoded.constData(), static_cast<std::size_t>(encoded.size())).append("\"");
}

} // namespace

Tensor readTensor(Line& line, const std::vector<Tensor>* held)
{
    const std::size_t start = line.mark();
    const Type type = readType(line);
    auto shape = type.staticShape();
    if (!type.isTensor() || !shape) {
        line.rewind(start);
        line.failExpecting("a dtype and a shape of numbers");
    }
    std::optional<std::string> bytes;
    if (line.accept('=')) {
        if (held != nullptr && !held->empty() && line.acceptWord("held")) {
            const auto index = line.integer(0, static_cast<std::int64_t>(held->size()) - 1);
            const Tensor& tensor = (*held)[static_cast<std::size_t>(index)];
            if (tensor.type() != type)
                line.fail(fmt::format("held tensor {} is {}", index, toString(tensor.type())));
            line.expect('>');
            return tensor;
        }
        if (line.acceptWord("held"))
            line.fail("this tensor's elements were left out of the text; save the graph as .flg to keep them");
        bytes = line.accept('[') ? readCells(line, type.dtype) : readBase64(line);
    }
    line.expect('>');
    try {
        return bytes ? Tensor(type.dtype, std::move(*shape), std::move(*bytes))
                     : Tensor::elided(type.dtype, std::move(*shape));
    } catch (const Error& misfit) {
        line.rewind(start);
        line.fail(misfit.cause());
    }
}

void writeTensor(std::string& text, const Tensor& tensor, std::vector<Tensor>* held)
{
    text += "<" + flgText(tensor.type());
    if (held != nullptr && tensor.hasData() && (tensor.cellCount() > mostCellsSpelledOut || tensor.fileRange())) {
        text += fmt::format(" = held {}", held->size());
        held->push_back(tensor);
    } else if (tensor.hasData()) {
        try {
            writeCells(text, tensor);
        } catch (const Unevaluable& unreadable) {
            throw Error(unreadable.what());
        }
    }
    text += '>';
}

} // namespace fuselens::formats::flg
