#pragma once

#include "core/formats/flg/tokens.h"
#include "core/ir/tensor.h"

#include <vector>

namespace fuselens::formats::flg {

/// What follows the opening '<', up to and with the closing '>'. `held` may be null.
Tensor readTensor(Line& line, const std::vector<Tensor>* held);

/// With `held`, a large tensor is appended to it and written as its index.
void writeTensor(std::string& text, const Tensor& tensor, std::vector<Tensor>* held);

} // namespace fuselens::formats::flg
