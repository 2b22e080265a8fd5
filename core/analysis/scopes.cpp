#include "core/analysis/scopes.h"

#include "core/analysis/repeats.h"
#include "core/ir/dialect.h"
#include "core/ir/names.h"
#include "core/ir/traversal.h"
#include "core/ops/call.h"
#include "core/ops/written_name.h"

#include <algorithm>
#include <numeric>
#include <span>
#include <unordered_map>

namespace fuselens::analysis {
namespace {

using Path = std::vector<Symbol>;

constexpr std::uint32_t smallestPart = 3, shortestRepeat = 6, longStretch = 10, searchedStretch = 100;
/// A part with more operators than this outside its own parts is sliced, so that opening it is never a long layout.
constexpr std::uint32_t mostLoose = 2000, slices = 8;
/// In what is most of a model, a shorter stretch is searched too, but only for repeats as long as a layer.
constexpr std::uint32_t searchedStretchOfModel = 40, shortestLayer = 12;
constexpr std::size_t deepest = 32, mostTrueInputs = 16;

bool isNumber(std::string_view word)
{
    return !word.empty() && std::ranges::all_of(word, [](char c) { return c >= '0' && c <= '9'; });
}

Path split(std::string_view text)
{
    Path words;
    while (!text.empty() && words.size() < deepest) {
        const std::size_t end = std::min(text.find('.'), text.size());
        if (end > 0)
            words.emplace_back(text.substr(0, end));
        text.remove_prefix(std::min(end + 1, text.size()));
    }
    return words;
}

/// The top-level operators in order, with what is known of each.
struct Program {
    std::vector<NodeId> nodes;
    std::vector<Symbol> operators;
    std::vector<std::size_t> tokens;
    std::vector<std::uint32_t> cutWidths; ///< How many earlier operators are read here or later.
    std::vector<Path> scopes;             ///< Empty where nothing is known.
    std::vector<bool> anchored;           ///< It reads a parameter or calls a module, so its scope is certain.
    bool guessed = false;                 ///< The file has no scopes, and its reader went by the names of parameters.
};

std::vector<std::uint32_t> cutWidthsOf(const Graph& graph, const std::vector<NodeId>& nodes)
{
    std::vector<std::uint32_t> lastUser(graph.nodeCapacity()), widths(nodes.size() + 2);
    for (std::uint32_t at = 0; at < nodes.size(); ++at) {
        for (const ValueId operand : graph.node(nodes[at]).operands) {
            if (const NodeId producer = graph.producer(operand))
                lastUser[producer.index] = at;
        }
    }
    for (std::uint32_t at = 0; at < nodes.size(); ++at) {
        if (lastUser[nodes[at].index] > at) {
            ++widths[at + 1];
            --widths[lastUser[nodes[at].index] + 1];
        }
    }
    std::partial_sum(widths.begin(), widths.end(), widths.begin());
    return widths;
}

Program programOf(const Graph& graph, const Progress& progress)
{
    Program program;
    program.guessed = traitsOf(graph).guessesScopes;
    for (const NodeId id : graph.nodes()) {
        progress.check();
        const Node& node = graph.node(id);
        if (node.kind != NodeKind::Call || (node.result() && ops::isParameter(graph, node.result())))
            continue;
        const bool module = node.form == Form::Module;
        program.nodes.push_back(id);
        program.operators.push_back(!module ? node.op : node.module ? node.module->className : Symbol());
        program.tokens.push_back(module && !node.module ? 0 : TextHash{}(program.operators.back().view()));
        program.scopes.push_back(split((module && node.scope.empty() ? node.op : node.scope).view()));
        program.anchored.push_back(module || std::ranges::any_of(node.operands, [&](ValueId value) {
                                       return ops::isParameter(graph, value);
                                   }));
        program.guessed &= !module;
    }
    program.cutWidths = cutWidthsOf(graph, program.nodes);
    return program;
}

class Builder {
public:
    Builder(const Graph& graph, const Progress& progress)
        : graph_(graph), progress_(progress), program_(programOf(graph, progress))
    {
    }

    Architecture build() &&
    {
        result_.partOf.assign(graph_.nodeCapacity(), Architecture::whole);
        add({.last = static_cast<std::uint32_t>(program_.nodes.size())}, Architecture::whole, 0);
        adoptFeeders();
        return std::move(result_);
    }

private:
    /// A part to be.
    struct Run {
        std::uint32_t first = 0, last = 0;
        std::size_t depth = 0;    ///< How many words of its operators' scope name it; `deepest` if none do.
        std::uint32_t sample = 0; ///< An operator that has that scope.
        std::string title{};      ///< For a run that no scope names.

        std::uint32_t size() const { return last - first; }
    };

    Symbol wordOf(const Run& run) const { return program_.scopes[run.sample][run.depth - 1]; }

    /// The runs of operators whose scopes agree in one more word than the parent's.
    std::vector<Run> scopesIn(const Run& parent) const
    {
        std::vector<Run> runs;
        bool open = false;
        for (std::uint32_t at = parent.first; at < parent.last; ++at) {
            const Path& scope = program_.scopes[at];
            if (scope.empty())
                continue;
            if (scope.size() <= parent.depth) {
                open = false;
            } else if (open && wordOf(runs.back()) == scope[parent.depth]) {
                runs.back().last = at + 1;
            } else {
                runs.push_back({at, at + 1, parent.depth + 1, at});
                open = true;
            }
        }
        if (program_.guessed)
            widen(runs, parent);
        return runs;
    }

    bool isLoose(std::uint32_t at, const Run& parent) const
    {
        return !program_.anchored[at] && program_.scopes[at].size() <= parent.depth;
    }

    /// Operators that read no parameter go to the run on their side of the narrowest cut between two that do.
    void widen(std::vector<Run>& runs, const Run& parent) const
    {
        const auto narrowestAround = [&](std::uint32_t at) {
            std::uint32_t low = at, high = at;
            while (low > parent.first && isLoose(low - 1, parent))
                --low;
            while (high < parent.last && isLoose(high, parent))
                ++high;
            const std::uint32_t* widths = program_.cutWidths.data();
            return static_cast<std::uint32_t>(std::min_element(widths + low, widths + high + 1) - widths);
        };
        for (Run& run : runs) {
            run.first = narrowestAround(run.first);
            run.last = narrowestAround(run.last);
        }
    }

    /// The first of a row of layers tends to take in what prepares for them all, and the last what follows them.
    void trimToNeighbours(std::vector<Run>& runs) const
    {
        const auto same = [&](std::uint32_t at, const Run& other) {
            const std::size_t* tokens = program_.tokens.data();
            return std::equal(tokens + other.first, tokens + other.last, tokens + at);
        };
        if (runs.size() < 3)
            return;
        if (Run& run = runs.front(); run.size() > runs[1].size() && same(run.last - runs[1].size(), runs[1]))
            run.first = run.last - runs[1].size();
        const Run& penultimate = runs[runs.size() - 2];
        if (Run& run = runs.back(); run.size() > penultimate.size() && same(run.first, penultimate))
            run.last = run.first + penultimate.size();
    }

    void appendRepeats(std::uint32_t first, std::uint32_t last, const Run& parent, std::vector<Run>& runs) const
    {
        const bool isMostOfModel = std::size_t{last - first} * 2 > program_.nodes.size();
        if (last - first < (isMostOfModel ? searchedStretchOfModel : searchedStretch))
            return;
        const auto tokens = std::span(program_.tokens).subspan(first, last - first);
        const std::size_t shortest = last - first < searchedStretch ? shortestLayer : shortestRepeat;
        for (const Repeat& repeat : findRepeats(tokens, std::span(program_.cutWidths).subspan(first), shortest)) {
            for (std::size_t start = first + repeat.start; start < first + repeat.end(); start += repeat.period) {
                runs.push_back({static_cast<std::uint32_t>(start), static_cast<std::uint32_t>(start + repeat.period),
                                parent.depth, parent.sample, "block"});
            }
        }
    }

    /// Long stretches with no scope would otherwise dwarf the parts between them.
    void appendStretches(std::uint32_t first, std::uint32_t last, const Run& parent, std::vector<Run>& runs) const
    {
        for (std::uint32_t end = first; first < last; first = ++end) {
            while (end < last && isLoose(end, parent))
                ++end;
            if (end - first >= longStretch)
                runs.push_back({first, end, deepest, 0, titleOf(first, end)});
        }
    }

    std::string titleOf(std::uint32_t first, std::uint32_t last) const
    {
        return ops::writtenName(graph_, program_.nodes[first]) + " … "
            + ops::writtenName(graph_, program_.nodes[last - 1]);
    }

    /// Near-equal pieces, each ending at the narrowest cut nearby.
    std::vector<Run> slicesOf(const Run& parent) const
    {
        const std::uint32_t* widths = program_.cutWidths.data();
        const std::uint32_t length = parent.size() / slices, slack = length / 8;
        std::vector<Run> runs;
        for (std::uint32_t slice = 1, first = parent.first; slice <= slices; ++slice, first = runs.back().last) {
            const std::uint32_t* near = widths + parent.first + slice * length;
            const auto last = slice == slices
                ? parent.last
                : static_cast<std::uint32_t>(std::min_element(near - slack, near + slack) - widths);
            runs.push_back({first, last, parent.depth, parent.sample, titleOf(first, last)});
        }
        return runs;
    }

    template <typename Append>
    std::vector<Run> withGapsFilled(const std::vector<Run>& runs, const Run& parent, Append append)
    {
        std::vector<Run> all;
        std::uint32_t done = parent.first;
        for (const Run& run : runs) {
            (this->*append)(done, run.first, parent, all);
            all.push_back(run);
            done = run.last;
        }
        (this->*append)(done, parent.last, parent, all);
        return all;
    }

    std::vector<Run> childrenOf(const Run& parent)
    {
        std::vector<Run> runs = scopesIn(parent);
        // A list of modules is no level of its own: "layers" gives way to "layers.0", "layers.1" and so on.
        std::vector<Run> flat;
        for (const Run& run : runs) {
            std::vector<Run> items = scopesIn(run);
            const bool list = !items.empty()
                && std::ranges::all_of(items, [&](const Run& item) { return isNumber(wordOf(item).view()); });
            if (list && program_.guessed)
                trimToNeighbours(items);
            if (list && (program_.guessed || items.size() > 1 || run.size() == items.front().size()))
                flat.insert(flat.end(), items.begin(), items.end());
            else
                flat.push_back(run);
        }
        std::erase_if(flat, [](const Run& run) { return run.size() < smallestPart; });
        // Where only the leaves have names, the layers that hold them show as repeats.
        const auto isLeaf = [&](const Run& run) { return run.size() < shortestLayer && !isNumber(wordOf(run).view()); };
        std::vector<Run> layers;
        if (!flat.empty() && std::ranges::all_of(flat, isLeaf))
            appendRepeats(parent.first, parent.last, parent, layers);
        flat = layers.empty() ? withGapsFilled(flat, parent, &Builder::appendRepeats) : layers;
        if (!flat.empty())
            flat = withGapsFilled(flat, parent, &Builder::appendStretches);
        std::uint32_t loose = parent.size();
        for (const Run& run : flat)
            loose -= run.size();
        return loose > mostLoose ? slicesOf(parent) : flat;
    }

    void name(Architecture::Part& part, const Run& run) const
    {
        if (!run.title.empty()) {
            part.title = run.title;
            part.path =
                nameOf(graph_, program_.nodes[run.first]) + " … " + nameOf(graph_, program_.nodes[run.last - 1]);
            return;
        }
        for (std::size_t depth = 0; depth < run.depth; ++depth) {
            const std::string& word = program_.scopes[run.sample][depth].str();
            part.path += (depth > 0 ? "." : "") + word;
            part.title = depth > 0 && isNumber(word) ? program_.scopes[run.sample][depth - 1].str() + "." + word : word;
        }
    }

    void add(const Run& run, std::uint32_t parent, std::size_t level)
    {
        progress_.check();
        const auto index = static_cast<std::uint32_t>(result_.parts.size());
        Architecture::Part part{.isScope = run.title.empty(), .parent = parent, .first = run.first, .last = run.last};
        name(part, run);
        for (std::uint32_t at = run.first; at < run.last; ++at) {
            part.signature = mixHash(part.signature, program_.tokens[at]);
            result_.partOf[program_.nodes[at].index] = index;
        }
        // Parts share a signature only if their operators really are the same.
        const auto operators = std::span(program_.operators).subspan(run.first, run.last - run.first);
        while (!std::ranges::equal(signatures_.try_emplace(part.signature, operators).first->second, operators))
            ++part.signature;
        result_.parts.push_back(std::move(part));
        if (index != Architecture::whole)
            result_.parts[parent].children.push_back(index);
        if (level < deepest) {
            for (const Run& child : childrenOf(run))
                add(child, index, level + 1);
        }
    }

    /// Files put weights, and what only prepares them, far ahead of the layers that they belong to. Each joins the
    /// part of its first user. A graph with a great many inputs has its weights among them.
    void adoptFeeders()
    {
        const std::vector<NodeId> inputs = inputsOf(graph_);
        const auto isState = [&](ValueId value) { return ops::isParameter(graph_, value); };
        std::vector<NodeId> feeders;
        for (const NodeId input : inputs) {
            if (!isState(graph_.node(input).result()))
                feeders.push_back(input);
        }
        if (feeders.size() <= mostTrueInputs)
            feeders.clear();
        for (const NodeId node : program_.nodes) {
            const std::vector<ValueId>& operands = graph_.node(node).operands;
            if (!operands.empty() && std::ranges::all_of(operands, isState))
                feeders.push_back(node);
        }
        std::for_each(feeders.rbegin(), feeders.rend(), [&](NodeId feeder) {
            const std::vector<NodeId> users = usersOf(graph_, feeder);
            if (const NodeId user = users.empty() ? NodeId() : ancestorIn(graph_, Graph::root, users.front()))
                result_.partOf[feeder.index] = result_.partOf[user.index];
        });
    }

    const Graph& graph_;
    const Progress& progress_;
    Program program_;
    Architecture result_;
    std::unordered_map<std::size_t, std::span<const Symbol>> signatures_;
};

} // namespace

Architecture architectureOf(const Graph& graph, const Progress& progress)
{
    return Builder(graph, progress).build();
}

} // namespace fuselens::analysis
