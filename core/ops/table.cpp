#include "core/ops/table.h"

#include "core/base/internal_error.h"
#include "core/ops/operators/families.h"

#include <algorithm>
#include <array>

namespace fuselens::ops {

namespace {

/// As users would write it.
std::string spellingOf(const Signature& signature)
{
    static const std::map<std::string_view, std::string> prefixes{{"op", "operator."}, {"np", "numpy."},
                                                                  {"prim", "prim::"},  {"method", "Tensor."},
                                                                  {"jit", "torch."},   {"script", "aten::"}};
    if (signature.space == "mlir")
        return std::string(signature.name).replace(signature.name.find('_'), 1, ".");
    const auto prefix = prefixes.find(signature.space);
    return (prefix != prefixes.end() ? prefix->second : signature.space + ".") + signature.name;
}

} // namespace

Table::Table()
{
    enterOperators(*this);
    for (const auto& [name, definition] : definitions_)
        sorted_.push_back(&definition);
}

const Table& Table::instance()
{
    // Never destroyed, since other threads may still be binding while the program exits.
    static const Table* const table = new Table;
    return *table;
}

Table::Entry Table::add(std::string_view name, Family family, Trait traits, std::string_view signatures, Rule rule,
                        Refine refine)
{
    const Definition fresh{std::string(name), family, (traits & View) != 0 ? traits | MayAlias : traits};
    Definition& definition = definitions_.try_emplace(fresh.name, fresh).first->second;
    return Entry(*this, definition, refine, nullptr).also(signatures, rule);
}

Table::Entry Table::add(std::string_view name, Family family, const CellRule& cells, std::string_view signatures,
                        Rule rule)
{
    Entry entry = add(name, family, Elementwise, "", nullptr);
    entry.cells_ = &cells;
    return entry.also(signatures, rule);
}

Table::Entry& Table::Entry::also(std::string_view signatures, Rule rule)
{
    for (Signature& signature : parseSignatures(signatures)) {
        if (rule == nullptr)
            throw InternalError("in the table of operators, " + definition_.name + " has no rule");
        signature.definition = &definition_;
        signature.rule = rule;
        signature.refine = refine_;
        signature.cells = cells_;
        table_.enter(std::move(signature), definition_);
    }
    return *this;
}

void Table::enter(Signature signature, Definition& definition)
{
    if (definition.spellings.empty()) {
        for (const Parameter& parameter : signature.parameters) {
            if (parameter.fixed)
                continue;
            definition.arguments.push_back(parameter.name);
            definition.required += parameter.fallback ? 0 : 1;
        }
    }
    if (std::string spelling = spellingOf(signature); std::ranges::count(definition.spellings, spelling) == 0)
        definition.spellings.push_back(std::move(spelling));
    const Signature& kept = signatures_.emplace_back(std::move(signature));
    const std::string key = kept.space + ":" + kept.name;
    bySpelling_[key].push_back(&kept);
    if (!kept.overload.empty())
        bySpelling_[key + "." + kept.overload].push_back(&kept);
}

const Definition* Table::definition(std::string_view name) const
{
    const auto found = definitions_.find(name);
    return found != definitions_.end() ? &found->second : nullptr;
}

const Signatures& Table::spelled(std::string_view space, std::string_view name) const
{
    static const Signatures none;
    const auto found = bySpelling_.find(std::string(space) + ":" + std::string(name));
    return found != bySpelling_.end() ? found->second : none;
}

std::string_view nameOf(Family family)
{
    static constexpr auto names = std::to_array<std::string_view>(
        {"unknown", "elementwise", "activation", "reduction", "matrix", "convolution", "pooling", "normalization",
         "layout", "indexing", "creation", "structure", "control", "fused"});
    return names.at(static_cast<std::size_t>(family));
}

const std::vector<const Definition*>& definitions()
{
    return Table::instance().definitions();
}

bool covers(const Definition& wanted, const Definition& actual)
{
    if (&wanted == &actual)
        return true;
    const std::string_view stem = wanted.name == "convolution" ? "conv" : std::string_view(wanted.name);
    const std::string_view rest =
        actual.name.starts_with(stem) ? std::string_view(actual.name).substr(stem.size()) : "";
    return rest == "1d" || rest == "2d" || rest == "3d";
}

std::vector<std::string> moduleClasses()
{
    std::vector<std::string> classes;
    for (const Signature& signature : Table::instance().signatures()) {
        if (signature.space == "nn")
            classes.push_back(signature.name);
    }
    std::ranges::sort(classes);
    classes.erase(std::unique(classes.begin(), classes.end()), classes.end());
    return classes;
}

} // namespace fuselens::ops
