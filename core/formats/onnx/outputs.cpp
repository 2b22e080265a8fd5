#include "core/formats/onnx/outputs.h"

#include "core/formats/onnx/remainder.h"

#include <algorithm>

namespace fuselens::formats {

Block withOutputNamesOf(const Graph& before, const Graph& after)
{
    Block block = after.block(Graph::root);
    onnx::GraphProto proto;
    restoreRemainder(block.declared, proto);
    if (!before.output() || !after.output())
        return block;
    const std::vector<ValueId>&was = before.node(before.output()).operands, &is = after.node(after.output()).operands;
    if (static_cast<std::size_t>(proto.output_size()) != was.size() || proto.ByteSizeLong() == 0)
        return block;

    google::protobuf::RepeatedPtrField<onnx::ValueInfoProto> listed;
    listed.Swap(proto.mutable_output());
    std::vector<bool> taken(was.size());
    bool differs = was.size() != is.size();
    for (std::size_t place = 0; place < is.size(); ++place) {
        std::size_t from = was.size() == is.size() ? place : 0;
        while (was.size() != is.size() && from < was.size() && (taken[from] || was[from] != is[place]))
            ++from;
        onnx::ValueInfoProto& info = *proto.add_output();
        const std::string& name = after.value(is[place]).name;
        if (from < was.size()) {
            info = listed[static_cast<int>(from)];
            taken[from] = true;
        }
        if (from == was.size() || (was[from] == is[place] && before.value(was[from]).name != name)) {
            info.set_name(name);
            differs = true;
        }
    }
    if (differs)
        keepRemainder(proto, block.declared);
    return block;
}

} // namespace fuselens::formats
