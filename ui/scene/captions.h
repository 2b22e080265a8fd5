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
    QString title{};  ///< As the file spells it: "Gemm", "view".
    QString detail{}; ///< "f32[1,64,56,56]"
    QString chip{};   ///< Small constants, or what is hidden: "0, 6", "3 ops", "× 32".
    ops::Family family = ops::Family::Unknown;
    bool stacked = false; ///< It can be opened.
    bool encrypted = false;
    int stage = 0;
    /// The node's name, or the end of it if that is a path: "conv2d_3", "gate_proj". Shown where there is room.
    QString name{};
    QStringList weights{}; ///< Largest first: "W 24×144×1×1", "B 24".
};

Caption captionOf(const Scene& scene, BoxKey key);

/// The end of a path, less a last piece that only repeats the operator: "gate_proj" for "/mlp/gate_proj/MatMul".
QString shortName(const QString& name, const QString& operatorName = {});

/// "mean_3", or "3 users", for the stubs that leave a box; likewise for those that enter it.
QString stubCaption(const Scene& scene, BoxKey key, std::size_t count, bool leaving);

/// Rich text, in which all that comes from the graph is escaped.
QString tooltipOf(const Scene& scene, BoxKey key);

/// One line of at most a few hundred characters, however long and strange a name is.
QString displayed(std::string_view text);

/// For the kinds of operator: a name, and an index into the theme's series.
std::pair<QString, std::size_t> kindOf(ops::Family family);

} // namespace fuselens::ui
