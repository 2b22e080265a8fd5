#include "core/judge/trials.h"

#include "core/base/error.h"
#include "core/eval/sizes.h"
#include "core/ir/dialect.h"
#include "core/ir/traversal.h"
#include "core/ops/array/layout.h"
#include "core/ops/cells.h"
#include "core/ops/strides.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>

namespace fuselens::judge {

namespace {

using Floats = Trial::Floats;
using Integers = Trial::Integers;
using Masks = Trial::Masks;
using Sizes = Trial::Sizes;
using Origin = Excerpt::Input::Origin;
using Purpose = eval::Recipe::Purpose;

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr std::int64_t mostCombinations = 65'536;

bool isFixed(const Excerpt::Input& input)
{
    return input.given && input.origin == Origin::Weight;
}

void addNumbers(const Attribute& attribute, std::vector<double>& found)
{
    constexpr std::int64_t mostElements = 4;
    constexpr double largest = 1e5; // Beyond lie the values that masks are filled with.
    const Tensor* tensor = attribute.asTensor();
    std::vector<double> numbers;
    if (tensor != nullptr && tensor->hasData() && tensor->cellCount() <= mostElements
        && (isFloat(tensor->dtype()) || isInteger(tensor->dtype())))
        numbers = ops::cellsOf(*tensor);
    else if (attribute.asNumber() && attribute.kind() != Attribute::Kind::Bool)
        numbers = {*attribute.asNumber()};
    std::ranges::copy_if(numbers, std::back_inserter(found),
                         [&](double number) { return std::abs(number) <= largest; });
}

std::vector<double> constantsOf(const Excerpt& excerpt)
{
    std::vector<double> found;
    for (const Graph& graph : excerpt.graphs) {
        for (const NodeId id : allNodes(graph)) {
            const Node& node = graph.node(id);
            if (node.kind == NodeKind::Call && !ops::bind(graph, id).has(ops::Elementwise))
                continue;
            for (const Argument& argument : node.arguments)
                addNumbers(argument.value, found);
            for (const Argument& setting : node.module ? node.module->settings : Arguments())
                addNumbers(setting.value, found);
        }
    }
    std::ranges::sort(found);
    found.erase(std::unique(found.begin(), found.end()), found.end());
    return found;
}

std::pair<std::int64_t, std::int64_t> rangeOf(DType dtype)
{
    const DTypeInfo& info = infoOf(dtype);
    if (dtype == DType::Bool)
        return {0, 1};
    const int bits = std::min(info.bits - (info.category == DTypeClass::Signed ? 1 : 0), 62);
    return {info.category == DTypeClass::Signed ? -(std::int64_t{1} << bits) : 0, (std::int64_t{1} << bits) - 1};
}

std::int64_t between(std::int64_t lowest, std::int64_t highest, eval::Generator& random)
{
    return lowest + static_cast<std::int64_t>(random.next() * static_cast<double>(highest - lowest + 1));
}

template <typename Items> auto oneOf(const Items& items, eval::Generator& random)
{
    return items[static_cast<std::size_t>(random.next() * static_cast<double>(std::size(items)))];
}

ops::Dims dimsUnder(const Type& type, const ops::SymbolValues& sizes)
{
    ops::Dims dims;
    for (const Extent& extent : type.shape.value_or(Shape()))
        dims.emplace_back(ops::substitute(ops::Dim(extent), sizes, 3));
    return dims;
}

/// `element` is given the number of the row that the element lies in.
template <typename Element> ops::Array filled(DType dtype, const ops::Dims& dims, Element element)
{
    ops::Array array = ops::Array::blank(dtype, dims);
    const std::int64_t width = dims.empty() ? 1 : dims.back().number();
    std::int64_t row = 0, column = 0;
    ops::forEachRun({&array}, [&](const ops::Run& run) {
        decltype(element(row)) elements[ops::Run::longest];
        for (std::int64_t i = 0; i < run.count; ++i) {
            elements[i] = element(row);
            if (++column == width) {
                column = 0;
                ++row;
            }
        }
        array.storage().store(run.first[0], run.stride[0], run.count, elements);
    });
    return array;
}

/// A tokenizer's mask: each row has some ones and then zeros. Fused attention kernels take it that there are no holes.
ops::Array paddingMask(DType dtype, const ops::Dims& dims, eval::Generator& random)
{
    std::int64_t lastRow = -1, left = 0;
    return filled(dtype, dims, [&](std::int64_t row) -> std::int64_t {
        if (std::exchange(lastRow, row) != row)
            left = between(1, std::max<std::int64_t>(dims.back().number() - (row == 0 ? 1 : 0), 1), random);
        return left-- > 0 ? 1 : 0;
    });
}

} // namespace

TrialMaker::TrialMaker(const Excerpt& excerpt, std::uint64_t seed)
    : excerpt_(excerpt), seed_(seed), symbols_(eval::openSizesOf(excerpt.graphs[before])),
      constants_(constantsOf(excerpt)), givenRanges_(excerpt.inputs.size())
{
    for (const Graph& graph : symbols_.empty() ? std::span<const Graph>() : std::span(excerpt.graphs))
        std::ranges::copy(eval::sizeConstantsOf(graph), std::back_inserter(sizeConstants_));
    std::ranges::sort(sizeConstants_, std::greater());
    sizeConstants_.erase(std::unique(sizeConstants_.begin(), sizeConstants_.end()), sizeConstants_.end());
    for (std::size_t index = 0; index < excerpt.inputs.size(); ++index) {
        const Excerpt::Input& input = excerpt.inputs[index];
        const Type& type = excerpt.typeOf(index);
        if (isFixed(input)
            || (type.kind == Type::Kind::Scalar && type.dtype == DType::I64
                && !ops::Datum::of(type).size().isUnknown()))
            continue;
        const bool isMask = type.dtype == DType::Bool || input.recipe.purpose == Purpose::Mask;
        hasGiven_ = hasGiven_ || (input.given && !excerpt.isShrunk);
        hasFloats_ = hasFloats_ || isFloat(type.dtype) || !type.elements.empty();
        hasWeights_ = hasWeights_ || (isFloat(type.dtype) && input.origin == Origin::Weight);
        hasActivations_ = hasActivations_ || input.origin != Origin::Weight;
        hasMasks_ = hasMasks_ || isMask;
        hasIntegers_ = hasIntegers_ || isInteger(type.dtype);
        hasIndices_ = hasIndices_ || input.recipe.purpose == Purpose::Index;
        if (input.given && isInteger(input.given->dtype()) && input.given->cellCount() > 0) {
            const ops::Ints elements = ops::Array::from(*input.given).integers();
            givenRanges_[index] = {std::ranges::min(elements), std::ranges::max(elements)};
        }
    }
}

std::vector<Trial> TrialMaker::trials() const
{
    const bool hasSizes = !symbols_.empty();
    const bool isFree = hasFloats_ || hasIntegers_ || hasMasks_ || hasSizes;
    const bool allowsEmpty = hasSizes && !traitsOf(excerpt_.graphs[before]).symbolsExceedOne;
    const std::pair<bool, Trial> all[]{
        {hasGiven_, {"the given inputs", Floats::Given, Integers::Given, Masks::Random, Sizes::Given}},
        {true, {"ordinary inputs", Floats::Usual, Integers::Few}},
        {isFree, {"ordinary inputs of size 10", Floats::Large, Integers::Wide, Masks::Random, Sizes::Second}},
        {hasFloats_, {"ordinary inputs of size 0.001", Floats::Small, Integers::Few}},
        {isFree, {"ordinary inputs of both signs", Floats::Signed, Integers::Wide, Masks::Random, Sizes::Second}},
        {hasFloats_, {"negative inputs", Floats::Negative}},
        {(hasFloats_ || hasIntegers_) && !constants_.empty(),
         {"inputs near the graph's constants", Floats::NearConstants, Integers::NearConstants}},
        {hasFloats_, {"positive inputs", Floats::Positive, Integers::Few}},
        {hasFloats_, {"inputs of mixed sizes", Floats::Mixed}},
        {hasFloats_, {"positive inputs of size 10", Floats::LargePositive, Integers::Few}},
        {hasWeights_, {"ordinary inputs with larger weights", Floats::LargeWeights, Integers::Few}},
        {hasSizes && !sizeConstants_.empty(),
         {"sizes past the graph's constants", Floats::Usual, Integers::Few, Masks::Random, Sizes::PastConstants}},
        {hasFloats_, {"ties, halves and zeros", Floats::Ties, Integers::Few, Masks::Random, Sizes::First, "ties"}},
        {hasFloats_, {"NaN", Floats::Nan, Integers::Few, Masks::Random, Sizes::First, "nan"}},
        {hasFloats_, {"infinities", Floats::Infinite, Integers::Few, Masks::Random, Sizes::First, "infinity"}},
        {hasFloats_, {"rows of zeros", Floats::ZeroRows, Integers::Few, Masks::Random, Sizes::First, "zeros"}},
        {hasFloats_,
         {"inputs in the hundreds", Floats::Hundreds, Integers::Few, Masks::Random, Sizes::First, "overflow"}},
        {hasFloats_,
         {"inputs large enough to overflow", Floats::Huge, Integers::Few, Masks::Random, Sizes::First, "overflow"}},
        {hasIntegers_,
         {"very large integers", Floats::Usual, Integers::Huge, Masks::Random, Sizes::First, "large-integers"}},
        {hasIndices_,
         {"negative indices", Floats::Usual, Integers::NegativeIndices, Masks::Random, Sizes::First,
          "negative-indices"}},
        {hasMasks_, {"masks with holes", Floats::Usual, Integers::Few, Masks::Holes, Sizes::First, "mask"}},
        {hasMasks_, {"masks with whole rows set", Floats::Usual, Integers::Few, Masks::Rows, Sizes::First, "mask"}},
        {hasMasks_, {"masks that are all false", Floats::Usual, Integers::Few, Masks::AllFalse, Sizes::First, "mask"}},
        {hasMasks_, {"masks that are all true", Floats::Usual, Integers::Few, Masks::AllTrue, Sizes::First, "mask"}},
        {hasSizes, {"sizes of 1", Floats::Usual, Integers::Few, Masks::Random, Sizes::One, "size-one"}},
        {allowsEmpty, {"sizes of 0", Floats::Usual, Integers::Few, Masks::Random, Sizes::Zero, "size-zero"}},
    };
    std::vector<Trial> chosen;
    for (const auto& [matters, trial] : all) {
        if (matters)
            chosen.push_back(trial);
    }
    return chosen;
}

std::pair<ops::SymbolValues, std::set<std::string>> TrialMaker::sizesFor(const Trial& trial) const
{
    ops::SymbolValues sizes;
    std::set<std::string> fixed;
    for (std::size_t index = 0; index < symbols_.size(); ++index)
        sizes[symbols_[index]] = trial.sizes == Sizes::Second ? 7 - static_cast<std::int64_t>(index % 6)
                                                              : 3 + static_cast<std::int64_t>(index % 6);
    const auto fix = [&](const std::string& symbol, std::int64_t size) {
        if (sizes.contains(symbol))
            sizes[*fixed.insert(symbol).first] = size;
    };
    if (trial.sizes == Sizes::Given) {
        for (std::size_t index = 0; index < excerpt_.inputs.size(); ++index) {
            const std::optional<Tensor>& given = excerpt_.inputs[index].given;
            const Type& type = excerpt_.typeOf(index);
            for (std::size_t axis = 0;
                 given && type.shape && axis < std::min(type.shape->size(), given->shape().size()); ++axis)
                fix((*type.shape)[axis].expression().str(), given->shape()[axis]);
        }
    } else if (trial.sizes >= Sizes::PastConstants && !symbols_.empty()) {
        // Each round tries another symbol, and then another constant.
        const std::int64_t edge = trial.sizes == Sizes::One ? 1 : 0;
        fix(symbols_[trial.round % symbols_.size()],
            trial.sizes == Sizes::PastConstants
                ? sizeConstants_[trial.round / symbols_.size() % sizeConstants_.size()] + 1
                : edge);
    }
    return {sizes, fixed};
}

ops::Data TrialMaker::valuesFor(const Trial& trial, const ops::SymbolValues& sizes, Restraint restraint) const
{
    ops::Data values;
    for (std::size_t index = 0; index < excerpt_.inputs.size(); ++index) {
        eval::Generator random(seed_, fmt::format("{} {} {}", trial.label, trial.round, index));
        values.push_back(valueFor(index, excerpt_.typeOf(index), trial, sizes, restraint, random));
    }
    return values;
}

ops::Datum TrialMaker::valueFor(std::size_t index, const Type& type, const Trial& trial, const ops::SymbolValues& sizes,
                                Restraint restraint, eval::Generator& random) const
{
    const Excerpt::Input& input = excerpt_.inputs[index];
    const bool isScalar = type.kind == Type::Kind::Scalar;
    if (type.kind == Type::Kind::Tuple) {
        ops::Data items;
        for (const Type& element : type.elements)
            items.push_back(valueFor(index, element, trial, sizes, restraint, random));
        return ops::Datum::results(std::move(items));
    }
    if (type.kind == Type::Kind::Other)
        return ops::Datum::of(type);
    if (isScalar && type.dtype == DType::I64 && !ops::Datum::of(type).size().isUnknown())
        return ops::Dim(ops::substitute(ops::Datum::of(type).size(), sizes, 3));
    if (!isScalar && !type.isTensor())
        throw Unevaluable(fmt::format("there is no value for {}, which is a {}", input.name, toString(type)));

    const ops::Dims dims = dimsUnder(type, sizes);
    ops::Array array;
    // Integers that a graph refuses at random, such as shapes, may be right only as they were given.
    const bool takesGiven =
        trial.floats == Floats::Given || isFixed(input) || (restraint != Restraint::None && isInteger(type.dtype));
    if (input.given && takesGiven
        && (isScalar ? input.given->cellCount() == 1 : ops::dimsOf(input.given->shape()) == dims))
        array = ops::cast(ops::reshape(ops::Array::from(*input.given), dims), type.dtype);
    else if (isFloat(type.dtype))
        array = filled(type.dtype, dims,
                       [&](std::int64_t row) { return floatFor(input, type.dtype, trial.floats, row, random); });
    else if (input.recipe.purpose == Purpose::Mask && isInteger(type.dtype) && dims.size() == 2
             && trial.masks == Masks::Random && trial.integers != Integers::Huge)
        array = paddingMask(type.dtype, dims, random);
    else
        array = filled(type.dtype, dims,
                       [&](std::int64_t row) { return integerFor(index, type.dtype, trial, restraint, row, random); });
    return isScalar ? array.asWeak() : input.strides ? ops::laidOutLike(array, *input.strides) : array;
}

double TrialMaker::floatFor(const Excerpt::Input& input, DType dtype, Floats law, std::int64_t row,
                            eval::Generator& random) const
{
    const eval::Recipe& recipe = input.recipe;
    const double uniform = random.next();
    const double centred = (2 * uniform - 1) * std::numbers::sqrt3;
    if (recipe.purpose == Purpose::Probability)
        return uniform;
    if (recipe.law == eval::Recipe::Law::Variance)
        return (0.5 + uniform) * (law == Floats::Small ? 1e-4 : 1);
    const bool isPositive = recipe.law == eval::Recipe::Law::Positive;
    const double usual = isPositive ? 0.5 + uniform : centred * recipe.spread;
    // Weights keep the spread at which a deep model stays finite.
    if (input.origin == Origin::Weight && hasActivations_) {
        if (law == Floats::Small && recipe.spread == 0.1)
            return usual * 1e-3;
        return law == Floats::LargeWeights ? centred * recipe.spread * 4 : usual;
    }
    switch (law) {
    case Floats::Given:
    case Floats::Usual:
    case Floats::LargeWeights:
        return usual;
    case Floats::Signed:
        return centred * recipe.spread * 2;
    case Floats::Large:
        return usual * (infoOf(dtype).bits > 16 || dtype == DType::BF16 ? 10 : 5);
    case Floats::Small:
        return usual * 1e-3;
    case Floats::Negative:
        return -(0.05 + 3 * uniform) * recipe.spread;
    case Floats::Positive:
        return (0.05 + 0.9 * uniform) * recipe.spread;
    case Floats::LargePositive:
        return (1 + 9 * uniform) * recipe.spread;
    case Floats::Mixed:
        return std::copysign(std::pow(10, random.next() * (dtype == DType::F16 ? 3.9 : 4.45) - 3), usual)
            * recipe.spread;
    case Floats::NearConstants: {
        const double constant = oneOf(constants_, random);
        return constant == 0 ? centred * 0.1
                             : constant * (1 + std::copysign(std::pow(10, -1.7 * random.next()), centred))
                * (random.next() < 0.2 ? -1 : 1);
    }
    case Floats::Ties:
        return !constants_.empty() && uniform < 0.2
            ? oneOf(constants_, random)
            : oneOf(std::array{0.0, -0.0, 0.0, 0.5, -0.5, 1.0, -1.0, 1.5, -1.5, 2.0, 2.5, -2.5, 3.0}, random);
    case Floats::ZeroRows:
        return row % 2 == 0 ? 0 : usual;
    case Floats::Nan:
        return row % 2 == 0 && random.next() < 0.3 ? std::nan("") : usual;
    case Floats::Infinite:
        return row % 2 == 0 && random.next() < 0.3 ? std::copysign(infinity, centred) : usual;
    case Floats::Hundreds:
        return usual * 150;
    case Floats::Huge:
        break;
    }
    return centred * std::min(ops::largestOf(dtype) / 2, std::sqrt(ops::largestOf(dtype)) * 8);
}

std::int64_t TrialMaker::integerFor(std::size_t index, DType dtype, const Trial& trial, Restraint restraint,
                                    std::int64_t row, eval::Generator& random) const
{
    const eval::Recipe& recipe = excerpt_.inputs[index].recipe;
    if (dtype == DType::Bool || (recipe.purpose == Purpose::Mask && trial.integers != Integers::Huge)) {
        if (trial.masks == Masks::AllTrue || trial.masks == Masks::AllFalse
            || (trial.masks == Masks::Rows && row % 3 < 2))
            return trial.masks == Masks::AllTrue || (trial.masks == Masks::Rows && row % 3 == 1) ? 1 : 0;
        return random.next() < 0.5 ? 1 : 0;
    }
    if (recipe.purpose == Purpose::Index && trial.integers == Integers::NegativeIndices)
        return between(-recipe.highest - 1, -1, random);
    if (restraint >= Restraint::ZeroOrOne)
        return restraint == Restraint::Ones ? 1 : between(0, 1, random);
    if (recipe.purpose == Purpose::Index || recipe.purpose == Purpose::Bounded)
        return between(recipe.lowest,
                       restraint == Restraint::None ? recipe.highest : std::min(recipe.highest, recipe.lowest + 3),
                       random);
    if (restraint == Restraint::Small)
        return between(1, 3, random);
    if (const auto& range = givenRanges_[index];
        range && trial.integers != Integers::Huge && trial.integers != Integers::Wide)
        return between(range->first, range->second, random);

    const auto [lowest, highest] = rangeOf(dtype);
    std::int64_t value = between(-6, 6, random);
    if (trial.integers == Integers::Wide)
        value = between(std::max<std::int64_t>(lowest, -300), std::min<std::int64_t>(highest, 300), random);
    else if (trial.integers == Integers::NearConstants && !constants_.empty())
        value = static_cast<std::int64_t>(oneOf(constants_, random)) + between(-1, 1, random);
    else if (trial.integers == Integers::Huge)
        value = between(-1, 1, random)
            * between(0, std::min(highest, std::int64_t{1} << oneOf(std::array{27, 33, 41}, random)), random);
    value = std::clamp(lowest == 0 ? std::abs(value) : value, lowest, highest);
    // It may be a divisor; the trial near the constants still has zeros.
    return value == 0 && recipe.lowest == 1 && trial.integers != Integers::NearConstants ? 1 : value;
}

std::pair<std::int64_t, std::int64_t> TrialMaker::domainOf(std::size_t index) const
{
    const eval::Recipe& recipe = excerpt_.inputs[index].recipe;
    if (recipe.purpose == Purpose::Mask)
        return {0, 1};
    return recipe.purpose == Purpose::Data ? rangeOf(excerpt_.typeOf(index).dtype)
                                           : std::pair(recipe.lowest, recipe.highest);
}

std::optional<std::int64_t> TrialMaker::combinations() const
{
    std::int64_t count = 1;
    for (std::size_t index = 0; index < excerpt_.inputs.size(); ++index) {
        const Type& type = excerpt_.typeOf(index);
        if (!type.isTensor() || !(isInteger(type.dtype) || type.dtype == DType::Bool)
            || isFixed(excerpt_.inputs[index]))
            return std::nullopt;
        const auto [lowest, highest] = domainOf(index);
        if (highest - lowest >= mostCombinations || (count *= highest - lowest + 1) > mostCombinations)
            return std::nullopt;
    }
    return excerpt_.inputs.empty() ? std::nullopt : std::optional(count);
}

ops::Data TrialMaker::everyCombination() const
{
    const std::int64_t count = *combinations();
    std::size_t rank = 0;
    for (std::size_t index = 0; index < excerpt_.inputs.size(); ++index)
        rank = std::max(rank, excerpt_.typeOf(index).shape->size());
    ops::Data values;
    for (std::int64_t period = 1; values.size() < excerpt_.inputs.size();) {
        const auto domain = domainOf(values.size());
        const std::int64_t size = domain.second - domain.first + 1;
        // Leading, so that it broadcasts against any constant that the real shape does.
        ops::Dims dims(1 + rank, 1);
        dims.front() = count;
        std::int64_t at = 0;
        values.emplace_back(filled(excerpt_.typeOf(values.size()).dtype, dims,
                                   [&](std::int64_t) { return domain.first + at++ / period % size; }));
        period *= size;
    }
    return values;
}

ops::Data TrialMaker::oneCombination(std::int64_t index, const ops::SymbolValues& sizes) const
{
    ops::Data values;
    while (values.size() < excerpt_.inputs.size()) {
        const auto [lowest, highest] = domainOf(values.size());
        const Type& type = excerpt_.typeOf(values.size());
        values.emplace_back(ops::full(dimsUnder(type, sizes), lowest + index % (highest - lowest + 1), type.dtype));
        index /= highest - lowest + 1;
    }
    return values;
}

} // namespace fuselens::judge
