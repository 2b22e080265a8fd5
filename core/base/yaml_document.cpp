#include "core/base/yaml_document.h"

#include "core/base/wording.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace fuselens {

YamlDocument::YamlDocument(std::string_view text, std::string file) : file_(std::move(file))
{
    try {
        root_ = YAML::Load(std::string(text));
    } catch (const YAML::Exception& problem) {
        throw Error({file_, problem.mark.line + 1, problem.mark.column + 1}, "not valid YAML: " + problem.msg);
    }
}

Error YamlDocument::error(const YAML::Node& node, const std::string& cause) const
{
    return {{file_, std::max(node.Mark().line + 1, 1), std::max(node.Mark().column + 1, 1)}, cause};
}

void YamlDocument::requireMap(const YAML::Node& node, std::string_view what, const std::vector<std::string>& keys) const
{
    if (!node.IsMap())
        throw error(node, fmt::format("expected {}{}", what, keys.empty() ? "" : ", with " + listed(keys)));
    std::set<std::string> seen;
    for (const auto& entry : node) {
        const std::string key = text(entry.first, "a key");
        if (!keys.empty() && std::ranges::find(keys, key) == keys.end())
            throw error(entry.first, unknownName("key", key, keys));
        if (!seen.insert(key).second)
            throw error(entry.first, fmt::format("'{}' is given twice", key));
    }
}

YAML::Node YamlDocument::field(const YAML::Node& map, const std::string& key) const
{
    const YAML::Node value = map[key];
    if (!value)
        throw error(map, fmt::format("'{}' is missing", key));
    return value;
}

std::vector<YAML::Node> YamlDocument::list(const YAML::Node& node, std::string_view what) const
{
    if (!node.IsSequence() && !node.IsNull())
        throw error(node, fmt::format("expected a list of {}", what));
    std::vector<YAML::Node> items;
    for (const YAML::Node& item : node)
        items.push_back(item);
    return items;
}

std::string YamlDocument::text(const YAML::Node& node, std::string_view what) const
{
    if (!node.IsScalar())
        throw error(node, fmt::format("expected {}", what));
    return node.Scalar();
}

} // namespace fuselens
