#include "core/base/wording.h"
#include "core/ops/array/cellwise.h"
#include "core/ops/array/layout.h"
#include "core/ops/array/product.h"
#include "core/ops/array/reduce.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <limits>

namespace fuselens::ops {

namespace {

/// A label for each axis. An ellipsis is first one '.', and then the codes 1, 2, ... counted from its end.
using Labels = std::string;
constexpr char ellipsis = '.';
constexpr int longestEllipsis = 40;

struct Equation {
    std::vector<Labels> operands;
    std::optional<Labels> result;
};

struct Term {
    Array array;
    Labels labels;
};

/// How many of the remaining terms, and the result, have each label.
using Occurrences = std::array<int, 128>;

[[noreturn]] void equationFault(std::string cause)
{
    throw Fault{"einsum-equation", std::move(cause)};
}

bool has(const Labels& labels, char label)
{
    return labels.find(label) != Labels::npos;
}

Labels readLabels(std::string_view text)
{
    Labels labels;
    for (std::size_t i = 0; i < text.size(); ++i) {
        if (text.substr(i).starts_with("...") && !has(labels, ellipsis)) {
            labels += ellipsis;
            i += 2;
        } else if ((text[i] >= 'a' && text[i] <= 'z') || (text[i] >= 'A' && text[i] <= 'Z')) {
            labels += text[i];
        } else if (text[i] != ' ') {
            equationFault(fmt::format("'{}' holds something other than letters and one ellipsis", text));
        }
    }
    return labels;
}

Equation readEquation(std::string_view text)
{
    Equation equation;
    if (const std::size_t arrow = text.find("->"); arrow != std::string_view::npos) {
        equation.result = readLabels(text.substr(arrow + 2));
        text = text.substr(0, arrow);
    }
    for (std::size_t start = 0; start <= text.size();) {
        const std::size_t end = std::min(text.find(',', start), text.size());
        equation.operands.push_back(readLabels(text.substr(start, end - start)));
        start = end + 1;
    }
    return equation;
}

/// The result's labels, with its ellipsis still one '.'.
Labels resultLabels(const Equation& equation)
{
    Labels all;
    for (const Labels& labels : equation.operands)
        all += labels;
    if (equation.result) {
        for (const char label : *equation.result) {
            if (label != ellipsis && !has(all, label))
                equationFault(fmt::format("the result's label '{}' is in no operand", label));
            if (std::ranges::count(*equation.result, label) > 1)
                equationFault(fmt::format("the result has the label '{}' twice", label));
        }
        return *equation.result;
    }
    Labels result(1, ellipsis);
    for (char label = 'A'; label <= 'z'; ++label) {
        if (std::ranges::count(all, label) == 1)
            result += label;
    }
    return result;
}

void expandEllipsis(Labels& labels, int length)
{
    const std::size_t at = labels.find(ellipsis);
    if (at == Labels::npos)
        return;
    labels.erase(at, 1);
    for (int code = 1; code <= length; ++code)
        labels.insert(at, 1, static_cast<char>(code));
}

/// Gives each axis a label, and returns the length of the ellipsis.
int fitRank(Term& term)
{
    const bool open = has(term.labels, ellipsis);
    const int letters = static_cast<int>(term.labels.size()) - (open ? 1 : 0);
    if (!open && !term.array.isRanked())
        term.array = Array::typed(term.array.dtype(), Dims(term.labels.size()));
    const int spare = term.array.rank() - letters;
    if (spare < 0 || (spare > 0 && !open))
        equationFault(fmt::format("an operand of rank {} has {}", term.array.rank(), counted(letters, "label")));
    if (spare > longestEllipsis)
        unsupported("so long an ellipsis");
    expandEllipsis(term.labels, spare);
    return spare;
}

void takeDiagonals(Term& term)
{
    for (std::size_t axis = 0; axis < term.labels.size();) {
        const char label = term.labels[axis];
        const std::size_t twin = term.labels.find(label, axis + 1);
        if (twin == Labels::npos) {
            ++axis;
            continue;
        }
        requireEqual(term.array.dim(axis), term.array.dim(twin), fmt::format("under '{}', the extents", label));
        term.array = diagonal(term.array, 0, axis, twin);
        term.labels.erase(twin, 1).erase(axis, 1) += label;
    }
}

/// The term with its axes in the order of `labels`, which are all of its own.
Array arranged(const Term& term, const Labels& labels)
{
    Ints order;
    for (const char label : labels)
        order.push_back(static_cast<std::int64_t>(term.labels.find(label)));
    return permute(term.array, order);
}

class Contraction {
public:
    Contraction(std::vector<Term> terms, Labels result) : terms_(std::move(terms)), result_(std::move(result))
    {
        extents_.fill(1);
        for (const char label : result_)
            ++occurrences_[label];
        for (Term& term : terms_) {
            takeDiagonals(term);
            noteExtents(term);
        }
        for (Term& term : terms_)
            dropBroadcastAxes(term);
    }

    Array run() &&
    {
        for (Term& term : terms_)
            sumLoneLabels(term);
        while (terms_.size() > 1) {
            const auto [first, second] = cheapestPair();
            terms_[first] = contract(terms_[first], terms_[second]);
            terms_.erase(terms_.begin() + static_cast<std::ptrdiff_t>(second));
        }
        return arranged(terms_.front(), result_);
    }

private:
    void noteExtents(const Term& term)
    {
        for (std::size_t axis = 0; axis < term.labels.size(); ++axis) {
            const char label = term.labels[axis];
            const Dim own = term.array.dims()[axis];
            Dim& extent = extents_[label];
            if (!extent.is(1) && !own.is(1) && differ(extent, own)) {
                const std::string name = label > longestEllipsis ? std::string(1, label) : "...";
                shapeFault(fmt::format("'{}' stands for both {} and {}", name, extent.code(), own.code()));
            }
            if (!own.is(1))
                extent = extent.is(1) ? own : surer(extent, own);
        }
    }

    void dropBroadcastAxes(Term& term)
    {
        for (std::size_t axis = term.labels.size(); axis-- > 0;) {
            if (term.array.dims()[axis].is(1) && !extents_[term.labels[axis]].is(1)) {
                term.array = select(term.array, static_cast<std::int64_t>(axis), 0);
                term.labels.erase(axis, 1);
            } else {
                ++occurrences_[term.labels[axis]];
            }
        }
    }

    void sumLoneLabels(Term& term)
    {
        Ints axes;
        for (std::size_t axis = term.labels.size(); axis-- > 0;) {
            if (occurrences_[term.labels[axis]] == 1) {
                axes.push_back(static_cast<std::int64_t>(axis));
                term.labels.erase(axis, 1);
            }
        }
        if (!axes.empty())
            term.array = sum(term.array, axes, false);
    }

    Dims dimsOf(const Labels& labels) const
    {
        Dims dims;
        for (const char label : labels)
            dims.push_back(extents_[label]);
        return dims;
    }

    double extentOf(char label) const
    {
        constexpr double typical = 32;
        return extents_[label].isNumber() ? static_cast<double>(extents_[label].code()) : typical;
    }

    /// The pair that shrinks the cells in hand most, and of those the one that takes the least work.
    std::pair<std::size_t, std::size_t> cheapestPair() const
    {
        constexpr std::size_t mostConsidered = 64;
        const std::size_t first = terms_.size() - std::min(terms_.size(), mostConsidered);
        std::pair<std::size_t, std::size_t> best{first, first + 1};
        std::pair<double, double> lowest{std::numeric_limits<double>::infinity(), 0};
        for (std::size_t i = first; i < terms_.size(); ++i) {
            for (std::size_t j = i + 1; j < terms_.size(); ++j) {
                if (const auto score = scoreOf(terms_[i].labels, terms_[j].labels); score < lowest) {
                    lowest = score;
                    best = {i, j};
                }
            }
        }
        return best;
    }

    std::pair<double, double> scoreOf(const Labels& a, const Labels& b) const
    {
        double left = 1, right = 1, shared = 1, summed = 1;
        for (const char label : a)
            left *= extentOf(label);
        for (const char label : b) {
            right *= extentOf(label);
            if (has(a, label)) {
                shared *= extentOf(label);
                summed *= occurrences_[label] == 2 ? extentOf(label) : 1;
            }
        }
        const double work = left * right / shared;
        return {work / summed - left - right, work};
    }

    Term contract(const Term& a, const Term& b)
    {
        Labels batch, summed, ofA, ofB;
        for (const char label : a.labels) {
            if (has(b.labels, label))
                (--occurrences_[label] == 1 ? summed : batch) += label;
            else
                ofA += label;
        }
        std::ranges::copy_if(b.labels, std::back_inserter(ofB), [&](char label) { return !has(a.labels, label); });
        const auto size = [&](const Labels& labels) { return product(dimsOf(labels)); };
        const Array left = reshape(arranged(a, batch + ofA + summed), {size(batch), size(ofA), size(summed)});
        const Array right = reshape(arranged(b, batch + summed + ofB), {size(batch), size(summed), size(ofB)});
        const Labels labels = batch + ofA + ofB;
        if (size(summed).is(1))
            return {reshape(left * right, dimsOf(labels)), labels};
        return {reshape(matmul(left, right), dimsOf(labels)), labels};
    }

    std::vector<Term> terms_;
    Labels result_;
    Occurrences occurrences_{};
    std::array<Dim, 128> extents_;
};

} // namespace

Array einsum(std::string_view text, const Arrays& operands)
{
    const Equation equation = readEquation(text);
    if (equation.operands.size() != operands.size()) {
        equationFault(fmt::format("the equation is for {} but the call has {}",
                                  counted(equation.operands.size(), "operand"), operands.size()));
    }
    Labels result = resultLabels(equation);
    std::vector<Term> terms;
    int spare = 0;
    for (std::size_t i = 0; i < operands.size(); ++i) {
        terms.push_back({operands[i].asWeak(false), equation.operands[i]});
        spare = std::max(spare, fitRank(terms.back()));
    }
    expandEllipsis(result, spare);
    return Contraction(std::move(terms), std::move(result)).run();
}

} // namespace fuselens::ops
