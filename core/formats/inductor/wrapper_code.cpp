#include "core/formats/inductor/wrapper_code.h"

#include "core/formats/text/scanner.h"

#include <nlohmann/json.hpp>

#include <algorithm>

namespace fuselens::formats {

namespace {

using Json = nlohmann::json;

std::vector<std::string> buffersIn(std::string_view line)
{
    std::vector<std::string> buffers;
    for (Scanner scanner(line); !scanner.atEnd();) {
        const std::string_view word = scanner.name();
        if (word.starts_with("buf") && isDigits(word.substr(3)))
            buffers.emplace_back(word);
        scanner.skip(word.empty() ? 1 : 0);
    }
    return buffers;
}

std::vector<std::string> nodesUnder(const Json& mappings, std::string_view key)
{
    std::vector<std::string> nodes;
    if (const auto found = mappings.find(key); found != mappings.end() && found->is_array()) {
        for (const Json& node : *found) {
            if (node.is_string())
                nodes.push_back(node);
        }
    }
    return nodes;
}

} // namespace

std::vector<Schedule::Call> callsOfWrapper(std::string_view code, std::string_view provenance)
{
    const Json whole = Json::parse(provenance, nullptr, false);
    const Json mappings = whole.is_object() ? whole.value("cppCodeToPost", Json()) : Json();
    std::map<std::string_view, Schedule::Call> definitions;
    std::vector<Schedule::Call> calls;
    std::vector<std::string> fragment;
    std::string_view handle;
    for (Scanner scanner(code); !scanner.atEnd(); scanner.nextLine()) {
        const std::string_view line = scanner.line();
        if (line.starts_with("#   %") && contains(line, "call_function")) {
            fragment.emplace_back(before(after(line, "%"), " "));
        } else if (line.starts_with("# [Provenance debug handles] ")) {
            handle = after(line, "] ");
        } else if (contains(line, " = async_compile.") && line.ends_with("'''")) {
            scanner.nextLine();
            const std::string_view name = before(line, " "), text = before(scanner.rest(), "'''");
            definitions[name] = {std::string(name), std::string(text), {}, std::exchange(fragment, {})};
            scanner.skip(text.size());
        } else if (line.starts_with("def benchmark_compiled_module")) {
            break;
        } else if (!line.starts_with('#')) {
            const std::string_view head = before(line, "(");
            const std::string_view callee = contains(head, " = ") ? after(head, " = ") : head;
            const auto generated = definitions.find(before(callee, ".run"));
            const bool isLibrary = callee.starts_with("extern_kernels.") || callee.starts_with("aten.")
                || callee.starts_with("torch.ops.");
            if (!contains(line, "(") || (generated == definitions.end() && !isLibrary))
                continue;
            Schedule::Call call =
                isLibrary ? Schedule::Call{std::string(callee), std::string(line) + "\n"} : generated->second;
            call.buffers = buffersIn(line);
            // A kernel that serves several places has a handle for each call.
            if (std::vector<std::string> nodes = nodesUnder(mappings, handle.empty() ? call.name : handle);
                !nodes.empty())
                call.nodes = std::move(nodes);
            handle = {};
            calls.push_back(std::move(call));
        }
    }
    return calls;
}

} // namespace fuselens::formats
