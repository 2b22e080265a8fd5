#pragma once

#include "core/base/progress.h"
#include "core/ir/graph.h"

#include <string>
#include <string_view>
#include <vector>

/// Every reader and writer, behind one table. Each function throws Error for what it cannot read or write.
namespace fuselens::formats {

struct CompileLog;
namespace mlir {
class PassLog;
}

/// One graph of a file.
struct Entry {
    std::string title; ///< What the file calls it, "Forward graph 0"; may be empty.
    int line = 0;      ///< Where it begins; 0 in a binary file.
    Graph graph;
};

struct Dump {
    std::string format;                             ///< A dialect's name, "pt2" or "flg".
    std::vector<Entry> graphs;                      ///< In the order of the file. Never empty.
    std::vector<std::string> notices;               ///< Sentences on what was cut short, passed over or left unread.
    std::shared_ptr<const CompileLog> log{};        ///< Of torch.compile's logs and Inductor's IR files.
    std::shared_ptr<const mlir::PassLog> passLog{}; ///< Of an MLIR log, whose graphs are all one pipeline.
};

/// The key in GraphInfo::declared of a Text that says where a truncated dump ends.
inline constexpr std::string_view cutShortKey = "cut-short";

/// The key in Node::declared of a Text that says why the node's own compiler refuses it.
inline constexpr std::string_view diagnosticKey = "diagnostic";

/// Recognises the format from the content. "-" is standard input, and ":/..." a bundled resource.
Dump readPath(const std::string& path, const Progress& progress = {});
/// `name` is for messages. Having no folder, an ONNX model read this way lacks its external data.
Dump readBytes(std::string bytes, const std::string& name, const Progress& progress = {});
/// As readPath, but the graphs of a `passLog` are left empty, to be read from it when they are needed.
Dump skimPath(const std::string& path, const Progress& progress = {});

/// `format` is "flg", "dot", "source" or the name of the graph's dialect.
std::string write(const Graph& graph, std::string_view format);
/// Atomic. With no `format` the extension decides, and ".gz" compresses. An ONNX model's external data is written
/// beside it.
void save(const Graph& graph, const std::string& path, std::string_view format = {});

/// A line of a file dialog's filter.
struct FileKind {
    std::string description;             ///< "ONNX model"
    std::vector<std::string> extensions; ///< With the dot; the usual one first.
    std::string format;                  ///< For save(); empty for a kind that is only read.
};

std::vector<FileKind> readableKinds();
/// What a graph of this dialect can be saved as, .flg first.
std::vector<FileKind> writableKinds(Dialect dialect);

} // namespace fuselens::formats
