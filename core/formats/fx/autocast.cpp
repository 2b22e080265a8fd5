#include "core/formats/fx/autocast.h"

#include "core/formats/text/strings.h"
#include "core/ops/autocast.h"

#include <algorithm>
#include <unordered_set>

namespace fuselens::formats::fx {

namespace {

/// What one `with torch.autocast(...)` says.
struct Region {
    std::string_view device;
    std::string_view dtype; ///< Empty if it turns autocast off.
};
using Regions = std::vector<Region>; ///< Outermost first.

/// Both spellings begin with the arguments device_type, dtype and enabled.
Region regionOf(const Node& node, const Regions& outer)
{
    const auto argument = [&](std::size_t index) -> const Attribute& {
        static const Attribute none;
        return index < node.arguments.size() ? node.arguments[index].value : none;
    };
    const std::string_view device = Symbol(argument(0).asText().value_or("")).view();
    if (argument(2).asBool() == false)
        return {device, {}};
    if (const auto dtype = dtypeNamed(argument(1).asText().value_or("")))
        return {device, infoOf(*dtype).torchName};
    const auto around = std::find_if(outer.rbegin(), outer.rend(),
                                     [&](const Region& each) { return each.device == device && !each.dtype.empty(); });
    return {device, around != outer.rend() ? around->dtype : device == "cpu" ? "bfloat16" : "float16"};
}

/// The device in an annotation such as "f32[4][1]cuda:0"; empty if it shows none.
std::string_view deviceOf(const Graph& graph, const Node& node)
{
    const std::string_view annotation = node.result() ? graph.value(node.result()).type.spelling.view() : "";
    return annotation.ends_with(')') ? "" : before(annotation.substr(annotation.rfind(']') + 1), ":");
}

/// Dynamo prints no marker for the autocast that a model was compiled in, but its annotations give that away: a product
/// of float32 operands is narrower than they are. Only a GPU widens a softmax or a norm in turn.
Regions regionsAround(const Graph& graph)
{
    Regions regions;
    bool isDynamos = false, widens = false;
    int depth = 0;
    for (const NodeId id : graph.nodes()) {
        const Node& node = graph.node(id);
        const std::string_view name = node.op.view().substr(node.op.view().rfind('.') + 1);
        depth += name == "_enter_autocast" ? 1 : name == "_exit_autocast" ? -1 : 0;
        if (node.kind == NodeKind::Input)
            isDynamos = isDynamos || isOneOf(graph.value(node.result()).name.substr(0, 2), "l_ L_");
        else if (!isDynamos)
            break;
        if (depth != 0 || node.operands.empty() || !node.result() || node.form == Form::Module)
            continue;
        const auto dtypeOf = [&](ValueId value) { return graph.value(value).type.dtype; };
        const auto isNarrow = [&](ValueId value) {
            return dtypeOf(value) == DType::F16 || dtypeOf(value) == DType::BF16;
        };
        if (regions.empty() && isNarrow(node.result())
            && isOneOf(name, "linear matmul mm bmm addmm conv1d conv2d conv3d")
            && std::ranges::all_of(node.operands, [&](ValueId each) { return dtypeOf(each) == DType::F32; }))
            regions.push_back({deviceOf(graph, node), infoOf(dtypeOf(node.result())).torchName});
        widens = widens
            || (dtypeOf(node.result()) == DType::F32 && isNarrow(node.operands.front())
                && findArgument(node.arguments, "dtype") == nullptr
                && isOneOf(name, "softmax log_softmax layer_norm group_norm sum pow exp log rsqrt"));
    }
    if (!regions.empty() && regions.front().device.empty())
        regions.front().device = widens ? "cuda" : "cpu";
    return regions;
}

class Marker {
public:
    explicit Marker(GraphBuilder& builder) : builder_(builder) {}

    void mark(BlockId block, Regions regions)
    {
        if (!visited_.insert(block).second)
            return;
        const std::size_t inherited = regions.size();
        for (const NodeId id : graph().nodes(block)) {
            const Node& node = graph().node(id);
            if (node.op.view().ends_with("._enter_autocast"))
                regions.push_back(regionOf(node, regions));
            else if (node.op.view().ends_with("._exit_autocast") && regions.size() > inherited)
                regions.pop_back();
            if (const Region* region = regions.empty() ? nullptr : regionFor(node, regions);
                region != nullptr && !region->dtype.empty())
                marks_.emplace_back(id, *region);
            if (node.kind == NodeKind::Call)
                markBodies(node, regions);
        }
    }

    void finish()
    {
        for (const auto& [id, region] : marks_) {
            Node node = graph().node(id);
            setArgument(node.declared, ops::autocastKey,
                        Attribute::tuple({Attribute::word(region.device), Attribute::word(region.dtype)}));
            builder_.update(id, std::move(node));
        }
    }

private:
    const Graph& graph() const { return builder_.graph(); }

    void markBodies(const Node& node, Regions& regions)
    {
        const bool wraps = node.op.view().ends_with(".wrap_with_autocast");
        if (wraps)
            regions.push_back(regionOf(node, regions));
        for (const BlockId body : node.bodies)
            mark(body, regions);
        for (const ValueId operand : node.operands) {
            const NodeId producer = graph().producer(operand);
            if (producer && graph().node(producer).kind == NodeKind::Parameter
                && !graph().node(producer).bodies.empty())
                mark(graph().node(producer).bodies.front(), regions);
        }
        if (wraps)
            regions.pop_back();
    }

    /// A region acts only on its own device.
    const Region* regionFor(const Node& node, const Regions& regions) const
    {
        const std::string_view device = deviceOf(graph(), node);
        const auto found = std::find_if(regions.rbegin(), regions.rend(),
                                        [&](const Region& each) { return device.empty() || each.device == device; });
        return found == regions.rend() ? nullptr : &*found;
    }

    GraphBuilder& builder_;
    std::unordered_set<BlockId> visited_;
    std::vector<std::pair<NodeId, Region>> marks_;
};

} // namespace

void markAutocast(GraphBuilder& builder)
{
    Marker marker(builder);
    marker.mark(Graph::root, regionsAround(builder.graph()));
    marker.finish();
}

} // namespace fuselens::formats::fx
