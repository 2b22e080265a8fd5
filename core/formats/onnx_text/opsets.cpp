#include "core/formats/onnx_text/opsets.h"

#include "core/formats/text/strings.h"

#include <algorithm>

namespace fuselens::formats::onnx_text {

namespace {

/// An attribute that later opsets dropped, most often for an input.
struct Retired {
    std::string_view operators;
    std::string_view attribute;
    std::int64_t lastOpset;
};

constexpr Retired retired[] = {
    {"Pad", "paddings", 1},
    {"Reshape", "shape", 4},
    {"Add Sub Mul Div Pow And Or Xor Equal Greater Less Gemm", "broadcast", 6},
    {"BatchNormalization Dropout", "is_test", 6},
    {"BatchNormalization", "spatial", 8},
    {"Upsample", "scales", 8},
    {"Slice", "starts", 9},
    {"TopK", "k", 9},
    {"Clip", "min", 10},
    {"Clip", "max", 10},
    {"Pad", "pads", 10},
    {"Dropout", "ratio", 11},
    {"Squeeze Unsqueeze ReduceSum", "axes", 12},
    {"Split", "split", 12},
    {"ReduceMean ReduceMax ReduceMin ReduceProd ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceSumSquare", "axes",
     17},
    {"DFT", "axis", 19},
};

} // namespace

std::int64_t lastOpsetOf(std::string_view op, std::size_t inputCount,
                         const std::function<bool(std::string_view)>& hasAttribute)
{
    std::int64_t last = assumedOpset;
    if (op == "Upsample")
        last = 9;
    else if (op == "Scatter" || (op == "Resize" && inputCount == 2))
        last = 10;
    else if (op == "Split" && inputCount == 1 && !hasAttribute("num_outputs"))
        last = 17;
    for (const Retired& each : retired) {
        if (each.lastOpset < last && hasAttribute(each.attribute) && isOneOf(op, each.operators))
            last = each.lastOpset;
    }
    return last;
}

} // namespace fuselens::formats::onnx_text
