#pragma once

#include "core/ir/ids.h"

#include <QColor>
#include <QString>

#include <functional>
#include <unordered_map>
#include <vector>

namespace fuselens::ui {

struct Scene;

namespace theme {
struct Colours;
}

/// Sorts nodes into classes, each with a colour for its boxes and a line in the legend. The default colours nothing.
struct Colouring {
    enum class Scale : std::uint8_t {
        Distinct, ///< Classes have no order, and take the theme's series.
        Heat,     ///< Later classes are worse.
    };
    static constexpr int none = -1;

    QString title{};
    std::vector<QString> classes{};
    Scale scale = Scale::Distinct;
    std::function<int(const Scene&, NodeId)> classOf{};

    QColor colourOf(int index, const theme::Colours& colours) const;

    static Colouring byKind();
    static Colouring byDtype();
    static Colouring byFlops();
    static Colouring byTraffic();
    /// By how far each node's value is from its reference. Infinity and NaN count as the worst.
    static Colouring byError(std::unordered_map<NodeId, double> errors);
};

} // namespace fuselens::ui
