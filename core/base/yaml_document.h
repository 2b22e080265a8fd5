#pragma once

#include "core/base/error.h"

#include <yaml-cpp/yaml.h>

#include <string>
#include <string_view>
#include <vector>

namespace fuselens {

/// A YAML or JSON file that users write by hand. Every complaint is an Error with the line and column.
class YamlDocument {
public:
    YamlDocument(std::string_view text, std::string file);

    const YAML::Node& root() const { return root_; }
    Error error(const YAML::Node& node, const std::string& cause) const;

    /// `what` names the thing in messages: "a rule". Any key is allowed if `keys` is empty, but none twice.
    void requireMap(const YAML::Node& node, std::string_view what, const std::vector<std::string>& keys = {}) const;
    YAML::Node field(const YAML::Node& map, const std::string& key) const;
    /// An empty value counts as an empty list. `what` is plural.
    std::vector<YAML::Node> list(const YAML::Node& node, std::string_view what) const;
    std::string text(const YAML::Node& node, std::string_view what) const;

private:
    std::string file_;
    YAML::Node root_;
};

} // namespace fuselens
