#include "core/base/error.h"
#include "core/ops/array/cellwise.h"
#include "core/ops/array/layout.h"
#include "core/ops/array/product.h"
#include "core/ops/array/reduce.h"
#include "core/ops/einsum_algebra.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace fuselens::ops {

namespace {

/// A label for each axis.
using Labels = std::string;

struct Term {
    Array array;
    Labels labels;
};

/// How many of the remaining terms, and the result, have each label.
using Occurrences = std::array<int, 128>;

bool has(const Labels& labels, char label)
{
    return labels.find(label) != Labels::npos;
}

/// With a label for every axis. An operand of unknown rank takes that of its labels, if they have no ellipsis.
Equation fittedEquation(std::string_view text, Arrays& operands)
{
    try {
        Equation equation = parseEquation(text);
        std::vector<std::size_t> ranks;
        for (std::size_t i = 0; i < operands.size(); ++i) {
            const Labels labels = i < equation.operands.size() ? equation.operands[i] : Labels();
            if (!operands[i].isRanked() && !has(labels, '.'))
                operands[i] = Array::typed(operands[i].dtype(), Dims(labels.size()));
            ranks.push_back(operands[i].dims().size());
        }
        return expandEllipsis(std::move(equation), ranks);
    } catch (const Error& error) {
        throw Fault{"einsum-equation", error.cause()};
    }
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

/// The terms of one einsum, on their way to being one.
class Network {
public:
    Network(std::vector<Term> terms, Labels result) : terms_(std::move(terms)), result_(std::move(result))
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
        Equation equation{{}, result_};
        LabelExtents extents{};
        for (const Term& term : terms_)
            equation.operands.push_back(term.labels);
        constexpr double typical = 32;
        std::ranges::transform(extents_, extents.begin(), [](Dim extent) {
            return extent.isNumber() ? static_cast<double>(extent.code()) : typical;
        });
        for (const Contraction& pair : contractionOrder(equation, extents).pairs) {
            const Term left = std::move(terms_[pair.left]);
            const Term right = std::move(terms_[pair.right]);
            terms_.push_back(contract(left, right));
        }
        return arranged(terms_.back(), result_);
    }

private:
    void noteExtents(const Term& term)
    {
        for (std::size_t axis = 0; axis < term.labels.size(); ++axis) {
            const char label = term.labels[axis];
            const Dim own = term.array.dims()[axis];
            Dim& extent = extents_[label];
            if (!extent.is(1) && !own.is(1) && differ(extent, own)) {
                shapeFault(fmt::format("'{}' stands for both {} and {}", label, extent.code(), own.code()));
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
    Arrays arrays = operands;
    const Equation equation = fittedEquation(text, arrays);
    std::vector<Term> terms;
    for (std::size_t i = 0; i < arrays.size(); ++i)
        terms.push_back({arrays[i].asWeak(false), equation.operands[i]});
    return Network(std::move(terms), equation.result).run();
}

} // namespace fuselens::ops
