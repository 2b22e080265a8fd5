#pragma once

#include "core/formats/text/text_dump.h"

#include <map>
#include <memory>
#include <optional>

/// What a Python dump says around the statements of its graphs.
namespace fuselens::formats::fx {

/// Words that writePython() leaves for the reader.
inline constexpr std::string_view bodyMarker = "# fuselens:";
inline constexpr std::string_view attachFunction = "_attach";
inline constexpr std::string_view callFunction = "_call";
inline constexpr std::string_view tensorFunction = "_tensor";

/// The word after the bodyMarker, which says how the function is called, and its inverse for a Call.
std::string_view markerOf(const Node& owner);
Form formOfMarker(std::string_view word);

/// A `forward`, with the class around it if there is one.
struct PythonClass {
    std::string_view name;
    std::size_t forward = nowhere;                    ///< The offset of its `def`.
    std::size_t indent = 0;                           ///< Of that `def`.
    std::map<std::string_view, std::size_t> nested{}; ///< Indices in PythonOutline::classes.
};

/// What is known of an input, an attribute or a submodule from outside `forward`.
struct Declaration {
    std::shared_ptr<const Module> module{};
    std::optional<Tensor> value{};
    Type type{};
    std::optional<bool> lifted{};
    std::string path{};
};
using Declarations = std::map<std::string, Declaration, std::less<>>;

/// A top-level graph.
struct PythonProgram {
    std::size_t root = 0;
    std::string_view name{};
    Declarations attributes{}; ///< By path.
    Declarations inputs{};
    bool mayBeSource = false; ///< Nothing in its `forward` shows that torch.fx generated it.
};

struct PythonOutline {
    std::vector<PythonClass> classes;
    std::vector<PythonProgram> programs;
    /// The offset of the `def` of each function that bears the bodyMarker.
    std::map<std::string_view, std::size_t> functions;
};

/// Passes the block of a node's metadata that FX_GRAPH_SHOW_META puts above a statement, if one begins here.
bool skipMetadata(Scanner& scanner);

PythonOutline outlinePython(const TextDump& dump);

/// From the arguments of a call of the tensorFunction: dtype, shape and base64 text.
std::optional<Tensor> tensorOfCall(const Arguments& arguments);

} // namespace fuselens::formats::fx
