#pragma once

#include "core/base/progress.h"
#include "core/ir/graph.h"

#include <string>
#include <string_view>
#include <vector>

/// `.flg`, the lossless text form of a Graph. docs/flg.md has the grammar.
namespace fuselens::formats {

/// The latest that is read. A graph is written in the earliest version that has its dialect.
inline constexpr int flgVersion = 2;

/// What an editor needs beside the text.
struct FlgLinks {
    /// The node on each line, from line 1 at index 0; no id for other lines.
    std::vector<NodeId> lines;
    /// Large tensors. The text names them by index, as `held 3`, and leaves their cells out.
    std::vector<Tensor> held;
};

/// Whether some line of `text` is a `.flg` header.
bool looksLikeFlg(std::string_view text);

/// Throws Error with line and column. Text that stops early opens as far as it goes, marked "cut-short".
Graph readFlg(std::string_view text, const std::string& file = {}, const Progress& progress = {});
/// For an editor: takes tensors from `links.held`, fills `links.lines`, and refuses text that stops early.
Graph readFlg(std::string_view text, FlgLinks& links, const Progress& progress = {});

/// Throws Error if the weights cannot be read, or would take the text past the limit.
std::string writeFlg(const Graph& graph, const Progress& progress = {});
/// For an editor: fills `links`.
std::string writeFlg(const Graph& graph, FlgLinks& links, const Progress& progress = {});

/// A type as `.flg` and `--type` spell it: "f32[2,3]", "i64", "int". Throws Error.
Type parseType(std::string_view text);
std::string flgText(const Type& type);

/// One literal as `.flg` spells it: "2.5", "[1, -1]", "'tanh'", "torch.float32", "<f32[2] = [1, 2]>". Throws Error.
Attribute parseLiteral(std::string_view text);
/// An operand comes out as "%0", by its slot.
std::string flgText(const Attribute& literal);

/// The literal that spells a module's class and settings: Conv2d(3, 64, kernel_size=7).
inline Attribute literalOf(const Module& module)
{
    return Attribute::nest(Attribute::Kind::Call, module.settings, module.className);
}

} // namespace fuselens::formats
