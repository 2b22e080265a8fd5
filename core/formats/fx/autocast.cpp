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

    /// A region acts only on its own device, which an annotation such as "f32[4][1]cuda:0" may show.
    const Region* regionFor(const Node& node, const Regions& regions) const
    {
        const std::string_view annotation = node.result() ? graph().value(node.result()).type.spelling.view() : "";
        const std::string_view device =
            annotation.ends_with(')') ? "" : before(annotation.substr(annotation.rfind(']') + 1), ":");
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
    marker.mark(Graph::root, {});
    marker.finish();
}

} // namespace fuselens::formats::fx
