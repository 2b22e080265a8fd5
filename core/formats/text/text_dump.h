#pragma once

#include "core/base/error.h"
#include "core/formats/formats.h"
#include "core/formats/text/passages.h"
#include "core/formats/text/scanner.h"
#include "core/ir/graph_builder.h"

#include <functional>

namespace fuselens::formats {

/// A text in which each reader looks for the graphs of its own syntax, passing over all else.
class TextDump {
public:
    /// Says whether a graph of some syntax begins where the scanner is.
    using Opening = bool (*)(Scanner);

    TextDump(std::string_view text, Progress progress) : text_(text), progress_(std::move(progress)) {}

    /// Goes on with another part of the file, which must outlive the reading of it. The graphs so far are kept.
    void turnTo(const Passage& passage);

    Scanner scanner(std::size_t offset = 0) const { return Scanner(text_, offset); }
    const Progress& progress() const { return progress_; }
    /// Throws Cancelled.
    void report(const Scanner& scanner) const { progress_.report(scanner.offset(), text_.size()); }

    /// Calls `read` on each line that begins with an opening. If none does, `marker` is looked for inside lines, where
    /// it follows a logger's or a prompt's words.
    void readEach(std::string_view marker, Opening opening, const std::function<Graph(Scanner&)>& read);
    /// Keeps the graph that `read` gives, or its SyntaxError. The lines above give its title.
    /// What `mayBeSource` gives way to any graph of the file that was certainly printed.
    void readOne(std::size_t offset, const std::function<Graph()>& read, bool mayBeSource = false);
    /// A sentence on the graph that is being read.
    void addNotice(std::string sentence);

    /// For a reader that met `error`. Throws it again if the graph goes on to a `return` before the next opening.
    /// Otherwise the dump was cut short there, which this records in the graph.
    void acceptAsCutShort(const SyntaxError& error, Opening opening, GraphBuilder& builder);

    /// Throws Error if no graph was read.
    Dump finish() &&;

private:
    /// What came of reading one graph.
    struct Reading {
        Entry entry;
        std::optional<Error> failure;
        std::vector<std::string> notices;
        std::string process;
        bool mayBeSource = false;
    };

    Location locate(std::size_t offset);
    std::string titleAbove(std::size_t offset) const;
    void passOverSource(std::vector<std::string>& notices);

    std::string_view text_;
    Progress progress_;
    const Passage* passage_ = nullptr;
    bool isEmpty_ = trimmed(text_).empty();
    std::vector<Reading> readings_;
    std::vector<std::string> notices_;
    std::size_t nodeCount_ = 0;
    std::size_t countedOffset_ = 0; ///< With countedLine_, spares locate() a count from the top.
    int countedLine_ = 1;
};

} // namespace fuselens::formats
