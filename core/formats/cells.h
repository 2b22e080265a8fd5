#pragma once

#include "core/ir/attribute.h"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

/// The cells of small tensors, as dumps print them.
namespace fuselens::formats {

/// Nothing if a word is no number, the count does not fit the shape, or the dtype is not a plain one.
std::optional<Tensor> tensorOfWords(DType dtype, const Tensor::Extents& shape,
                                    const std::vector<std::string_view>& words);
/// Each reads back exactly. Nothing if the tensor is elided or its dtype is not a plain one.
std::optional<std::vector<std::string>> wordsOf(const Tensor& tensor);

/// The runs of `text` between the characters of `separators`.
std::vector<std::string_view> wordsIn(std::string_view text, std::string_view separators);

} // namespace fuselens::formats
