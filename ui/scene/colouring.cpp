#include "ui/scene/colouring.h"

#include "core/analysis/cost.h"
#include "core/base/wording.h"
#include "core/ops/call.h"
#include "ui/scene/captions.h"
#include "ui/theme/theme.h"

namespace fuselens::ui {
namespace {

/// The number of `limits` that an amount reaches.
int gradeOf(double amount, const std::vector<double>& limits)
{
    return static_cast<int>(std::ranges::count_if(limits, [&](double limit) { return !(amount < limit); }));
}

Colouring byCost(const QString& title, std::string_view unit, double analysis::Cost::* figure)
{
    static const std::vector limits{1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9};
    Colouring colouring{title, {"under " + displayed(scaled(limits.front(), unit))}, Colouring::Scale::Heat};
    for (const double limit : limits)
        colouring.classes.push_back("from " + displayed(scaled(limit, unit)));
    colouring.classOf = [figure](const Scene& scene, NodeId node) {
        const double amount = analysis::costOf(scene.graph, scene.types, node).*figure;
        return amount > 0 ? gradeOf(amount, limits) : Colouring::none;
    };
    return colouring;
}

} // namespace

QColor Colouring::colourOf(int index, const theme::Colours& colours) const
{
    if (scale == Scale::Distinct)
        return colours.series[static_cast<std::size_t>(index) % colours.series.size()];
    static const std::array<QColor, 5> ramp{0x4aa3df, 0x6cc4a1, 0xf2cf45, 0xf08a2c, 0xd1242f};
    const double at = index * (ramp.size() - 1.0) / std::max(1.0, static_cast<double>(classes.size()) - 1);
    const std::size_t below = std::min(static_cast<std::size_t>(at), ramp.size() - 2);
    return theme::mix(ramp[below], ramp[below + 1], at - static_cast<double>(below));
}

Colouring Colouring::byKind()
{
    Colouring colouring{"Operator kind", std::vector<QString>(theme::light().series.size())};
    for (int family = 0; family <= static_cast<int>(ops::Family::Fused); ++family) {
        const auto [name, index] = kindOf(static_cast<ops::Family>(family));
        colouring.classes[index] = name;
    }
    colouring.classOf = [](const Scene& scene, NodeId node) {
        const bool call = scene.graph.node(node).kind == NodeKind::Call;
        return call ? static_cast<int>(kindOf(ops::bind(scene.graph, node).family()).second) : none;
    };
    return colouring;
}

Colouring Colouring::byDtype()
{
    using enum DType;
    static constexpr std::array common{F32, F16, BF16, F64, I64, I32, Bool, I8, U8};
    Colouring colouring{"Dtype"};
    for (const DType dtype : common)
        colouring.classes.push_back(displayed(infoOf(dtype).name));
    colouring.classes.emplace_back("other");
    colouring.classOf = [](const Scene& scene, NodeId node) {
        const DType dtype = scene.typeOf(scene.graph.node(node).result()).dtype;
        return dtype == Unknown ? none : static_cast<int>(std::ranges::find(common, dtype) - common.begin());
    };
    return colouring;
}

Colouring Colouring::byFlops()
{
    return byCost("Arithmetic", "FLOP", &analysis::Cost::flops);
}

Colouring Colouring::byTraffic()
{
    return byCost("Memory traffic", "B", &analysis::Cost::traffic);
}

Colouring Colouring::byError(std::unordered_map<NodeId, double> errors)
{
    static const std::vector limits{std::numeric_limits<double>::denorm_min(), 1e-6, 1e-4, 1e-2, 1.0};
    const auto shared = std::make_shared<const std::unordered_map<NodeId, double>>(std::move(errors));
    return {"Error",
            {"none", "under 1e-6", "from 1e-6", "from 1e-4", "from 0.01", "from 1, or NaN"},
            Scale::Heat,
            [shared](const Scene&, NodeId node) {
                const auto found = shared->find(node);
                return found != shared->end() ? gradeOf(found->second, limits) : none;
            }};
}

} // namespace fuselens::ui
