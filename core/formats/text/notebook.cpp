#include "core/formats/text/notebook.h"

#include "core/base/error.h"
#include "core/formats/text/scanner.h"

#include <nlohmann/json.hpp>

namespace fuselens::formats {

namespace {

using Json = nlohmann::json;

const Json& member(const Json& object, const char* key)
{
    static const Json nothing;
    const auto found = object.find(key);
    return found == object.end() ? nothing : *found;
}

/// A notebook stores a text as one string or as a list of its lines.
std::string joined(const Json& text, std::string_view ending = {})
{
    std::string result;
    for (const Json& piece : text) {
        if (piece.is_string())
            result.append(piece.get_ref<const std::string&>()).append(ending);
    }
    return result;
}

/// A cell that ends in `gm.code` shows Python's repr of that string.
std::string withoutQuotes(const std::string& shown)
try {
    Scanner scanner(shown);
    std::string text = scanner.quoted();
    return scanner.atEnd() ? text : shown;
} catch (const SyntaxError&) {
    return shown;
}

std::string outputsOf(const Json& cell)
{
    // One print may be cut into several outputs, with those of the other stream between them.
    std::string printed, logged, shown;
    for (const Json& output : member(cell, "outputs")) {
        (member(output, "name") == "stderr" ? logged : printed) += joined(member(output, "text"));
        const Json& data = member(output, "data");
        const Json& plain = member(data, "text/plain");
        shown += withoutQuotes(joined(plain)) + "\n" + joined(member(output, "traceback"), "\n");
    }
    std::string text;
    for (const std::string& part : {printed, logged, shown}) {
        if (!trimmed(part).empty())
            text += part + "\n\n\n";
    }
    return text;
}

} // namespace

std::optional<std::string> notebookOutputs(std::string_view text)
{
    Scanner start(text);
    start.skipSpace();
    if (!start.eat("{") || (start.skipSpace(), !start.sees("\"")) || !contains(text, "\"cell_type\""))
        return std::nullopt;
    const Json notebook = Json::parse(text, nullptr, false);
    if (notebook.is_discarded())
        throw Error("the notebook is cut short or damaged: it is not valid JSON");
    std::string outputs;
    for (const Json& cell : member(notebook, "cells"))
        outputs += outputsOf(cell);
    if (outputs.empty())
        throw Error("the notebook has no outputs: run the cell that prints the graph, and save it");
    return outputs;
}

} // namespace fuselens::formats
