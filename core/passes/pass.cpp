#include "core/passes/pass.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/base/wording.h"
#include "core/ir/names.h"
#include "core/passes/context.h"
#include "core/passes/table.h"

#include <fmt/core.h>

#include <algorithm>

namespace fuselens::passes {

namespace {

constexpr std::array pipelines{
    NamedPipeline{"default",
                  "cse,fold-batchnorm,fuse-einsums,fuse-scalars,fuse-lookups,fuse-patterns,fuse-pointwise,dce",
                  "Folds and fuses patterns, einsums, lookups and elementwise operators."},
    NamedPipeline{"kernels", "dce,fuse-kernels", "Fuses as a modern compiler does, one loop nest to a kernel."}};

template <typename Entries> std::vector<std::string> namesIn(const Entries& entries)
{
    std::vector<std::string> names;
    for (const auto& entry : entries)
        names.emplace_back(entry.name);
    return names;
}

const Guard* findGuard(const Pass& pass, std::string_view name)
{
    const auto found = std::ranges::find(pass.guards, name, &Guard::name);
    return found == pass.guards.end() ? nullptr : &*found;
}

} // namespace

std::span<const Pass> allPasses()
{
    static const std::vector<Pass> table{cse(),           foldConstants(), foldBatchNorm(), fuseEinsums(),
                                         orderEinsums(),  fuseScalars(),   fuseLookups(),   fusePatterns(),
                                         fusePointwise(), unfuse(),        dce(),           fuseKernels()};
    return table;
}

std::span<const Pass> fusingPasses()
{
    static const std::vector<Pass> table{fusePointwise(), fusePatterns(), foldBatchNorm(), fuseEinsums(),
                                         fuseScalars(),   fuseLookups(),  fuseKernels()};
    return table;
}

std::span<const NamedPipeline> namedPipelines()
{
    return pipelines;
}

const Pass* findPass(std::string_view name)
{
    const std::span<const Pass> table = allPasses();
    const auto found = std::ranges::find(table, name, &Pass::name);
    return found == table.end() ? nullptr : &*found;
}

const Pass& passNamed(std::string_view name)
{
    if (const Pass* pass = findPass(name))
        return *pass;
    throw Error(unknownName("pass", name, namesIn(allPasses())));
}

std::vector<std::string> expandPassList(std::string_view list, const std::vector<std::string>& external)
{
    std::vector<std::string> known = namesIn(allPasses());
    known.insert(known.end(), external.begin(), external.end());
    std::ranges::move(namesIn(pipelines), std::back_inserter(known));

    std::vector<std::string> names;
    for (std::size_t from = 0, item = 1; from < list.size(); ++item) {
        const std::size_t to = std::min(list.find(',', from), list.size());
        const std::string name(trimmed(list.substr(from, to - from)));
        from = to + 1;
        const auto* const pipeline = std::ranges::find(pipelines, name, &NamedPipeline::name);
        if (pipeline != pipelines.end() && (name == "default" || std::ranges::count(external, name) == 0)) {
            std::ranges::move(expandPassList(pipeline->passes), std::back_inserter(names));
        } else if (std::ranges::find(known, name) != known.end()) {
            names.push_back(name);
        } else if (!name.empty()) {
            throw Error(fmt::format("item {} of the pass list: {}", item, unknownName("pass", name, known)));
        }
    }
    return names;
}

IgnoredGuard parseIgnoredGuard(std::string_view text)
{
    const std::size_t colon = text.find(':');
    if (colon == std::string_view::npos)
        throw Error(fmt::format("'{}' is not PASS:GUARD, as in fuse-patterns:single-use", text));
    const Pass& pass = passNamed(trimmed(text.substr(0, colon)));
    const std::string name(trimmed(text.substr(colon + 1)));
    const Guard* guard = findGuard(pass, name);
    if (pass.guards.empty())
        throw Error(fmt::format("{} has no guards", pass.name));
    if (guard == nullptr)
        throw Error(fmt::format("in {}: {}", pass.name, unknownName("guard", name, namesIn(pass.guards))));
    if (!guard->forcible) {
        std::vector<Guard> forcible = pass.guards;
        std::erase_if(forcible, [](const Guard& other) { return !other.forcible; });
        throw Error(fmt::format("{}:{} cannot be switched off{}", pass.name, name,
                                forcible.empty() ? "" : "; " + listed(namesIn(forcible)) + " can"));
    }
    return {std::string(pass.name), name};
}

bool canForce(const Remark& remark)
{
    const Pass* pass = findPass(remark.pass.view());
    const Guard* guard = pass != nullptr ? findGuard(*pass, remark.guard.view()) : nullptr;
    return guard != nullptr && guard->forcible;
}

ForcedRemark forcing(const Graph& graph, const Remark& remark)
{
    return {remark.pass.str(), remark.guard.str(), qualifiedNames(graph, remark.nodes)};
}

void runPass(const Pass& pass, Graph& graph, analysis::Types& types, const Options& options, const Progress& progress,
             const Listener& listener)
{
    Context context(pass, graph, types, options, progress, listener);
    try {
        pass.run(context);
    } catch (...) {
        context.rewriter().rollBack();
        throw;
    }
}

} // namespace fuselens::passes
