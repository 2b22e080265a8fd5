#include "core/judge/explanation.h"

#include "core/base/wording.h"
#include "core/ir/names.h"
#include "core/judge/witness.h"
#include "core/ops/cells.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace fuselens::judge {

namespace {

using Kind = Mismatch::Kind;
using Origin = Excerpt::Input::Origin;

constexpr double infinity = std::numeric_limits<double>::infinity();

ops::Ints extentsOf(const Type& type)
{
    ops::Ints extents;
    for (const Extent& extent : type.shape.value_or(Shape()))
        extents.push_back(extent.isNumber() ? extent.number() : 1);
    return extents;
}

std::vector<std::int64_t> indexesOf(std::size_t element, const ops::Ints& extents)
{
    std::vector<std::int64_t> indexes(extents.size());
    auto rest = static_cast<std::int64_t>(element);
    for (std::size_t axis = extents.size(); axis-- > 0; rest /= extents[axis])
        indexes[axis] = rest % extents[axis];
    return indexes;
}

/// With as many digits as it takes to tell them apart.
std::array<std::string, 2> spelled(double a, double b)
{
    std::array<std::string, 2> texts;
    for (int digits = 4; digits <= 17 && texts[0] == texts[1]; ++digits)
        texts = {fmt::format("{:.{}g}", a, digits), fmt::format("{:.{}g}", b, digits)};
    return texts;
}

/// The elements that differ by more than a few roundings of the tensor's largest, the worst first.
std::optional<Mismatch> mismatchOf(const Reading& a, const Reading& b)
{
    if (a.type.shape != b.type.shape || a.elements.empty())
        return std::nullopt;
    double largest = 0;
    for (const double element : a.elements)
        largest = std::max(largest, std::isfinite(element) ? std::abs(element) : 0);
    const double slack = isFloat(a.type.dtype) ? 8 * ops::epsilonOf(a.type.dtype) * largest : 0;
    const auto apart = [&](std::size_t i) {
        const bool isEqual = a.elements[i] == b.elements[i] || (std::isnan(a.elements[i]) && std::isnan(b.elements[i]));
        const double distance = isEqual ? 0 : std::abs(a.elements[i] - b.elements[i]);
        return std::isnan(distance) ? infinity : distance;
    };
    Mismatch mismatch;
    for (std::size_t i = 0; i < a.elements.size(); ++i) {
        if (apart(i) > slack)
            mismatch.elements.push_back(i);
    }
    mismatch.count = mismatch.elements.size();
    const auto kept = mismatch.elements.begin() + std::min<std::ptrdiff_t>(std::ssize(mismatch.elements), 8);
    std::ranges::partial_sort(mismatch.elements, kept, std::greater(), apart);
    mismatch.elements.erase(kept, mismatch.elements.end());
    return mismatch.count > 0 ? std::optional(std::move(mismatch)) : std::nullopt;
}

class Explainer {
public:
    Explainer(const Change& change, const Excerpt& excerpt, const Sighting& sighting)
        : change_(change), excerpt_(excerpt), sighting_(sighting), runner_(excerpt, change.inputs),
          values_(sighting.values(TrialMaker(excerpt, change.inputs.seed)))
    {
    }

    eval::Comparison explain(const Focus& focus, bool& showsFocus) &&
    {
        told_.verdict =
            sighting_.caveat.empty() ? eval::Comparison::Verdict::Different : eval::Comparison::Verdict::Same;
        told_.caveat = sighting_.caveat;
        std::array<Reading, 2> focused;
        std::array<Run, 2> runs;
        for (const std::size_t side : sides) {
            runs[side] = runner_.run(side, values_, {}, [&](NodeId, ValueId value, const Attribute& content) {
                const Tensor* tensor = content.asTensor();
                if (focus.values[side] && excerpt_.originalValues[side][value.index] == focus.values[side]
                    && tensor != nullptr)
                    focused[side] = {.type = tensor->type(), .elements = ops::cellsOf(*tensor)};
            });
        }
        const std::optional<Mismatch> atFocus = mismatchOf(focused[before], focused[after]);
        if (runs[after].refusal) {
            tellOfRaise(*runs[after].refusal);
            showsFocus = true;
        } else {
            const Mismatch& mismatch = sighting_.mismatch.value();
            const auto readingOf = [&](std::size_t side) {
                return mismatch.reading < runs[side].readings.size() ? runs[side].readings[mismatch.reading]
                                                                     : Reading();
            };
            const std::array readings{readingOf(before), readingOf(after)};
            const Reading& first = readings[before];
            const ValueId own = first.isState ? excerpt_.originalValues[before][first.place]
                                              : excerpt_.probes[first.place].values[after];
            showsFocus = own == focus.values[after] || atFocus || focused[before].type != focused[after].type;
            told_.maxDifference = largestDifference(runs[before], runs[after]).first;
            told_.relativeDifference = largestDifference(runs[before], runs[after]).second;
            if (mismatch.kind == Kind::Loss)
                told_.sqnr = sqnrOf(runs[before], runs[after]);
            if (own != focus.values[after] && atFocus && mismatch.isInValues())
                tell(focus.values[after], focus.operand, focused, *atFocus);
            else
                tell(own, own == focus.values[after] ? focus.operand : ValueId(), readings, mismatch);
        }
        told_.reason += " " + whatShowsIt();
        addInputs();
        told_.witness = std::make_shared<const Witness>(std::move(witness_));
        return std::move(told_);
    }

private:
    void blame(NodeId node)
    {
        const Graph& graph = change_.graphs[after];
        told_.at = node && graph.contains(node) ? node : graph.output();
        told_.node = told_.at ? qualifiedName(graph, told_.at) : "";
    }

    std::string nameOf(ValueId value) const
    {
        const Graph& graph = change_.graphs[change_.graphs[after].producer(value) ? after : before];
        return value ? graph.value(value).name : "the output";
    }

    void tellOfRaise(const eval::NodeRefusal& refusal)
    {
        blame(excerpt_.originalNodes[after].at(refusal.node.index));
        told_.maxDifference = told_.relativeDifference = infinity;
        told_.reason = fmt::format("The earlier graph runs, but {} now raises: {}.", told_.node, refusal.cause);
    }

    void tell(ValueId value, ValueId operand, const std::array<Reading, 2>& readings, const Mismatch& mismatch)
    {
        const auto& [a, b] = readings;
        blame(value ? change_.graphs[after].producer(value) : NodeId());
        const std::string& name = witness_.valueName = nameOf(value);
        if (mismatch.kind == Kind::Strides) {
            told_.reason = fmt::format("{} had the strides ({}) and now has ({}).", name, fmt::join(a.strides, ", "),
                                       fmt::join(b.strides, ", "));
        } else if (mismatch.kind == Kind::Aliasing) {
            told_.reason = fmt::format("{} {} storage with an input or another output, so a caller who writes to it "
                                       "sees something else.",
                                       name, b.alias < a.alias ? "now shares" : "no longer shares");
        } else if (mismatch.elements.empty()) {
            const auto described = [](const Reading& each) {
                return each.text.empty() ? toString(each.type) : each.text;
            };
            told_.maxDifference = told_.relativeDifference = infinity;
            told_.reason = described(a) == described(b)
                ? fmt::format("{} has another number of items.", name)
                : fmt::format("{} was {} and is now {}.", name, described(a), described(b));
        } else {
            addRows(operand, readings, mismatch);
            tellOfElement(a.isState, mismatch.kind);
        }
    }

    void tellOfElement(bool isState, Kind kind)
    {
        const Witness::Row& row = witness_.rows.front();
        told_.cell = row.element;
        told_.expected = row.before;
        told_.actual = row.after;
        if (!std::isfinite(row.before - row.after))
            told_.maxDifference = told_.relativeDifference = infinity;
        const auto [was, is] = spelled(row.before, row.after);
        const std::string element = row.element.empty() ? "" : fmt::format("[{}]", fmt::join(row.element, ","));
        told_.reason = row.operand ? fmt::format("For {} = {:.6g}, {} was {} and is now {}.", witness_.operandName,
                                                 *row.operand, witness_.valueName, was, is)
                                   : fmt::format("{}{}{} was {} and is now {}.", isState ? "After the call, " : "",
                                                 witness_.valueName, element, was, is);
        if (told_.sqnr)
            told_.reason += fmt::format(" That is a loss of precision, which leaves {:.1f} dB.", *told_.sqnr);
        else if (kind == Kind::Rounding)
            told_.reason += " The later graph leaves out a rounding.";
        else if (kind == Kind::Precision)
            told_.reason += " The later graph computes the same function less accurately.";
    }

    void addRows(ValueId operand, const std::array<Reading, 2>& readings, const Mismatch& mismatch)
    {
        constexpr std::size_t mostRows = 4;
        const ops::Reals &a = readings[before].elements, &b = readings[after].elements;
        std::vector<std::size_t> elements = mismatch.elements;
        elements.resize(std::min(elements.size(), mostRows));
        const std::size_t differing = elements.size();
        for (std::size_t i = 0; i < a.size() && elements.size() == differing; ++i) {
            if (a[i] == b[i])
                elements.push_back(i);
        }
        const ops::Ints extents = extentsOf(readings[before].type);
        for (const std::size_t i : elements)
            witness_.rows.push_back({indexesOf(i, extents), {}, a[i], b[i], witness_.rows.size() < differing});
        witness_.shareDiffering = static_cast<double>(mismatch.count) / static_cast<double>(a.size());

        const auto record = [&](std::size_t side, NodeId node, ValueId value, const Tensor* tensor) {
            if (tensor == nullptr || !std::ranges::equal(tensor->shape(), extents))
                return;
            const ops::Reals cells = ops::cellsOf(*tensor);
            if (const NodeId original = excerpt_.originalNodes[side][node.index])
                witness_.atNodes[side][original] = cells[elements.front()];
            if (side != before || !operand || excerpt_.originalValues[side][value.index] != operand)
                return;
            witness_.operandName = nameOf(operand);
            for (std::size_t row = 0; row < elements.size(); ++row)
                witness_.rows[row].operand = cells[elements[row]];
        };
        for (const std::size_t side : sides) {
            for (std::size_t input = 0; input < values_.size(); ++input) {
                if (values_[input].isTensor() && values_[input].type().shape == readings[before].type.shape)
                    record(side, excerpt_.graphs[side].producer(ValueId(input)), ValueId(input),
                           values_[input].toAttribute().asTensor());
            }
            runner_.run(side, values_, {}, [&](NodeId node, ValueId value, const Attribute& content) {
                record(side, node, value, content.asTensor());
            });
        }
    }

    std::string whatShowsIt() const
    {
        if (sighting_.combination)
            return "It was found by trying every input.";
        std::vector<std::string> sizes;
        for (const auto& [symbol, size] : sighting_.sizes) {
            if (sighting_.trial.sizes != Trial::Sizes::Given)
                sizes.push_back(fmt::format("{} = {}", symbol, size));
        }
        return fmt::format("It shows on {}{}.", sighting_.trial.label,
                           sizes.empty() ? "" : " (" + listed(sizes, 4) + ")");
    }

    void addInputs()
    {
        witness_.isShrunk = excerpt_.isShrunk;
        witness_.isForWholeGraph = excerpt_.needsNoStandIns() && !excerpt_.isShrunk;
        witness_.inputs = {.seed = change_.inputs.seed, .memoryLimit = change_.inputs.memoryLimit};
        if (witness_.isForWholeGraph)
            witness_.inputs.tensors = change_.inputs.tensors;
        for (const std::size_t side : sides)
            witness_.graphs[side] = std::make_shared<const Graph>(excerpt_.graphs[side]);
        for (std::size_t input = 0; input < values_.size(); ++input) {
            if (values_[input].isTensor() || values_[input].isNumber())
                witness_.inputs.tensors.insert_or_assign(excerpt_.inputs[input].name,
                                                         values_[input].array().toTensor());
        }
    }

    const Change& change_;
    const Excerpt& excerpt_;
    const Sighting& sighting_;
    Runner runner_;
    ops::Data values_;
    eval::Comparison told_;
    Witness witness_;
};

} // namespace

Focus focusOf(const Excerpt& excerpt, const Outcome& outcome)
{
    Focus focus;
    if (!outcome.differing.empty())
        focus.values = excerpt.probes[*outcome.differing.begin()].values;
    const auto isOperand = [](const Excerpt::Input& input) { return input.origin != Origin::Weight; };
    if (excerpt.isElementwise() && excerpt.inputs.size() == 1 && isOperand(excerpt.inputs.front()))
        focus.operand = excerpt.originalValues[before].front();
    return focus;
}

eval::Comparison explain(const Change& change, const Excerpt& excerpt, const Sighting& sighting, const Focus& focus,
                         bool* showsFocus)
{
    eval::Comparison told;
    bool shows = false;
    eval::refusing([&] { told = Explainer(change, excerpt, sighting).explain(focus, shows); });
    if (showsFocus != nullptr)
        *showsFocus = shows;
    return told;
}

std::string likenessOf(const Change& change, const std::vector<NodeId>& touched)
{
    std::array<std::string, 2> words;
    for (const std::size_t side : sides) {
        std::vector<std::string> names;
        for (const NodeId id : touched) {
            const Graph& graph = change.graphs[side];
            if (!graph.contains(id) || graph.node(id).kind != NodeKind::Call || change.isShared(id))
                continue;
            const std::string_view known = ops::bind(graph, id).name();
            const std::string name(known.empty() ? std::string_view(graph.node(id).op.str()) : known);
            if (std::ranges::count(names, name) == 0)
                names.push_back(name);
        }
        std::ranges::sort(names);
        words[side] = names.empty() ? "nothing" : fmt::format("{}", fmt::join(names, " + "));
    }
    return words[before] + " → " + words[after];
}

} // namespace fuselens::judge
