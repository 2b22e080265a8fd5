#pragma once

#include "core/ops/definition.h"
#include "ui/scene/scene.h"

/// The words on and about a box. All is plain text but the tooltip.
namespace fuselens::ui {

struct Caption {
    enum class Shape : std::uint8_t {
        Operator,
        Terminal, ///< An input, an output, or a parameter or constant that has a box of its own.
        Outside,  ///< A value from beyond what is drawn.
        Ghost,
        Group,
    };

    Shape shape = Shape::Operator;
    QString title{};  ///< "conv2d"
    QString detail{}; ///< "f32[1,64,56,56]"
    QString chip{};   ///< What is inlined or hidden: "W", "4 p", "3 ops", "× 32".
    ops::Family family = ops::Family::Unknown;
    bool stacked = false; ///< It can be opened.
    bool encrypted = false;
    int stage = 0;
    /// What messages call an operator, after its title: " gate", or only "_3" for conv2d_3. Shown where there is room.
    QString name{};
};

Caption captionOf(const Scene& scene, BoxKey key);

/// "mean_3", or "3 users", for the stubs that leave a box; likewise for those that enter it.
QString stubCaption(const Scene& scene, BoxKey key, std::size_t count, bool leaving);

/// Rich text, in which all that comes from the graph is escaped.
QString tooltipOf(const Scene& scene, BoxKey key);

/// One line of at most a few hundred characters, however long and strange a name is.
QString displayed(std::string_view text);

/// For the kinds of operator: a name, and an index into the theme's series.
std::pair<QString, std::size_t> kindOf(ops::Family family);

} // namespace fuselens::ui
