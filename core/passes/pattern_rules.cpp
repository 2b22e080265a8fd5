#include "core/base/error.h"
#include "core/base/wording.h"
#include "core/base/yaml_document.h"
#include "core/ops/definition.h"
#include "core/passes/pass.h"

#include <yaml-cpp/yaml.h>

#include <algorithm>

namespace fuselens::passes {

namespace {

std::string readOperator(const YamlDocument& document, const YAML::Node& node)
{
    std::string name = document.text(node, "an operator's name");
    if (ops::findDefinition(name) != nullptr)
        return name;
    std::vector<std::string> known = ops::moduleClasses();
    for (const ops::Definition* definition : ops::definitions())
        known.push_back(definition->name);
    throw document.error(node, unknownName("operator", name, known));
}

PatternRule readRule(const YamlDocument& document, const YAML::Node& node)
{
    document.requireMap(node, "a rule", {"name", "chain", "side_inputs"});
    PatternRule rule;
    const YAML::Node name = document.field(node, "name");
    rule.name = document.text(name, "a name");
    const auto isWordy = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
    if (rule.name.empty() || !std::ranges::all_of(rule.name, isWordy))
        throw document.error(name, "a rule's name becomes a node's, so it takes only letters, digits and '_'");

    const YAML::Node chain = document.field(node, "chain");
    for (const YAML::Node& item : document.list(chain, "operators"))
        rule.chain.push_back(readOperator(document, item));
    if (rule.chain.size() < 2)
        throw document.error(chain, "a chain needs at least two operators");

    if (const YAML::Node flag = node["side_inputs"]; flag && !YAML::convert<bool>::decode(flag, rule.sideInputs))
        throw document.error(flag, "expected true or false");
    return rule;
}

} // namespace

const std::vector<PatternRule>& builtInRules()
{
    static const std::vector<PatternRule> rules{
        {"add_relu", {"add", "relu"}},
        {"conv_bn_relu", {"convolution", "batch_norm", "relu"}},
        {"conv_bn", {"convolution", "batch_norm"}},
        {"conv_relu", {"convolution", "relu"}},
        {"linear_bn", {"linear", "batch_norm"}},
        {"linear_bn", {"addmm", "batch_norm"}},
        {"linear_relu", {"linear", "relu"}},
        {"linear_relu", {"addmm", "relu"}},
        {"bn_relu", {"batch_norm", "relu"}},
        {"conv_transpose_bn", {"conv_transpose", "batch_norm"}},
        {"matmul_add", {"matmul", "add"}},
    };
    return rules;
}

std::vector<PatternRule> parseRules(std::string_view text, const std::string& file)
{
    const YamlDocument document(text, file);
    document.requireMap(document.root(), "a rule file", {"patterns"});
    std::vector<PatternRule> rules;
    for (const YAML::Node& node : document.list(document.field(document.root(), "patterns"), "rules"))
        rules.push_back(readRule(document, node));
    return rules;
}

std::string printRules(const std::vector<PatternRule>& rules)
{
    YAML::Emitter out;
    out << YAML::BeginMap << YAML::Key << "patterns" << YAML::Value << YAML::BeginSeq;
    for (const PatternRule& rule : rules) {
        out << YAML::Flow << YAML::BeginMap << "name" << rule.name << "chain" << rule.chain;
        if (rule.sideInputs)
            out << "side_inputs" << true;
        out << YAML::EndMap;
    }
    out << YAML::EndSeq << YAML::EndMap;
    return std::string(out.c_str()) + "\n";
}

} // namespace fuselens::passes
