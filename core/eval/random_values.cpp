#include "core/eval/random_values.h"

#include "core/ir/traversal.h"
#include "core/ops/array/complex.h"
#include "core/ops/array/layout.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace fuselens::eval {

using ops::Array;
using ops::Call;
using ops::Role;

namespace {

struct Reading {
    Call call;
    std::string_view argument;
};

std::string_view argumentAt(const Call& call, std::uint32_t slot)
{
    for (std::size_t i = 0; i < call.argumentCount(); ++i) {
        std::vector<std::uint32_t> slots;
        if (const Attribute* argument = call.argumentAt(i))
            argument->collectSlots(slots);
        if (std::ranges::count(slots, slot) > 0)
            return call.argumentName(i);
    }
    return {};
}

/// The nearest calls that compute with `value`, found through views, casts, lists and fused bodies.
/// With `forShape`, it looks through elementwise calls as well.
std::vector<Reading> readingsOf(const Graph& graph, ValueId value, bool forShape = false)
{
    constexpr int mostVisits = 48;
    int visits = 0;
    std::vector<Reading> readings;
    std::vector<ValueId> values{value};
    for (std::size_t i = 0; i < values.size(); ++i) {
        for (const Use use : graph.uses(values[i])) {
            if (++visits > mostVisits)
                return readings;
            Call call = ops::bind(graph, use.user);
            const Node& node = call.node();
            const std::string_view argument = argumentAt(call, use.slot);
            if (node.callsBody() && !node.bodies.empty()) {
                if (const std::vector<NodeId> inputs = inputsOf(graph, node.bodies.front()); use.slot < inputs.size())
                    values.push_back(graph.node(inputs[use.slot]).result());
            } else if (const NodeId owner = graph.parent(use.user);
                       forShape && owner && node.kind == NodeKind::Output) {
                values.insert(values.end(), graph.node(owner).results.begin(), graph.node(owner).results.end());
            } else if (call.has(ops::Container) || (forShape && call.has(ops::Elementwise))
                       || ((call.has(ops::MayAlias) || call.is("clone")) && argument == "input")) {
                values.insert(values.end(), node.results.begin(), node.results.end());
            } else {
                readings.push_back({std::move(call), argument});
            }
        }
    }
    return readings;
}

/// How many things an index chooses among; 0 if the reading is no index.
std::int64_t indexRange(const Reading& reading, const analysis::Types& types)
{
    const Call& call = reading.call;
    if (const auto rows = call.integer("num_embeddings"))
        return *rows;
    const std::string_view name = reading.argument;
    if (name != "index" && name != "indices" && name != "target")
        return 0;
    const ValueId table = call.is("embedding") ? call.operand("weight") : call.operand("input");
    const auto shape = types.of(table).staticShape();
    if (!shape || shape->empty())
        return 2;
    const auto rank = std::ssize(*shape);
    if (const auto axis = call.is("embedding") ? 0 : call.integer("dim"); axis && *axis >= -rank && *axis < rank)
        return (*shape)[(*axis + rank) % rank];
    return *std::ranges::min_element(*shape);
}

std::optional<Role> roleIn(const Reading& reading, bool isParameter)
{
    const Call& call = reading.call;
    const std::string_view name = reading.argument;
    const bool needsPositive = call.is("sqrt") || call.is("rsqrt") || call.name().starts_with("log")
        || call.is("reciprocal") || (call.is("pow") && name == "input" && !call.integer("other"))
        || (call.is("div") && name == "other");
    if (name == "running_var")
        return Role::Variance;
    if (needsPositive || name == "scale" || (name == "weight" && call.family() == ops::Family::Normalization))
        return Role::Scale;
    if (name == "bias" || name == "running_mean")
        return Role::Bias;
    if (isParameter && (call.family() == ops::Family::Matrix || call.family() == ops::Family::Convolution))
        return Role::Weight;
    return std::nullopt;
}

Recipe integerRecipe(Recipe recipe, const Type& declared, const std::vector<Reading>& readings,
                     const analysis::Types& types)
{
    recipe.law = Recipe::Law::Integers;
    if (recipe.type.dtype() == DType::Bool)
        return recipe;
    std::int64_t range = 0;
    const bool isNamedMask = recipe.name.find("mask") != std::string::npos;
    recipe.purpose = isNamedMask ? Recipe::Purpose::Mask : Recipe::Purpose::Data;
    bool isCount = false;
    for (const Reading& reading : readings) {
        if (reading.argument == "condition" || reading.argument.ends_with("mask"))
            recipe.purpose = Recipe::Purpose::Mask;
        isCount = isCount
            || (reading.argument == "other" && (reading.call.is("pow") || reading.call.name().ends_with("shift")));
        if (const std::int64_t own = indexRange(reading, types); own > 0)
            range = range > 0 ? std::min(range, own) : own;
        if (reading.argument == "other" && !declared.encrypted)
            recipe.lowest = 1; // It may be a divisor.
    }
    if (range > 0) {
        recipe.purpose = Recipe::Purpose::Index;
        recipe.lowest = 0;
        recipe.highest = range - 1;
    } else if (declared.bits > 0) {
        // Concrete prints 1 as the width of what it has not yet measured.
        const std::int64_t count = std::int64_t{1} << (declared.bits == 1 ? 3 : std::min<int>(declared.bits, 16));
        recipe.lowest = declared.unsignedBits ? 0 : -count / 2;
        recipe.highest = recipe.lowest + count - 1;
        recipe.purpose = Recipe::Purpose::Bounded;
    } else if (recipe.lowest == 1 || infoOf(recipe.type.dtype()).bits < 32) {
        // Wider integers stay 0 or 1, since they may become indices further on.
        recipe.highest = 7;
        recipe.purpose = isCount ? Recipe::Purpose::Bounded : recipe.purpose;
    }
    return recipe;
}

/// The length of each spatial dimension of an assumed image.
constexpr std::int64_t side = 8;

std::optional<ops::Dims> shapeToFitWeight(const Call& call, const analysis::Types& types)
{
    const bool isProduct = call.is("matmul");
    const auto weight = types.of(call.operand(isProduct ? "other" : "weight")).staticShape();
    if (!weight || weight->empty())
        return std::nullopt;
    if (call.is("linear") || (isProduct && weight->size() == 2))
        return ops::Dims{3, isProduct || call.flag("transB") == false ? weight->front() : weight->back()};
    if (call.is("batch_norm") || call.is("group_norm") || call.is("instance_norm"))
        return ops::Dims{2, weight->front(), side, side};
    if (call.family() != ops::Family::Convolution || weight->size() < 3)
        return std::nullopt;
    ops::Dims dims{1,
                   call.flag("transposed") == true ? weight->front()
                                                   : ops::Dim((*weight)[1]) * call.integer("groups").value_or(1)};
    for (std::size_t axis = 2; axis < weight->size(); ++axis)
        dims.emplace_back(std::max(side, (*weight)[axis]));
    return dims;
}

std::optional<ops::Dims> shapeWantedBy(const Reading& reading, const analysis::Types& types)
{
    const Call& call = reading.call;
    if (reading.argument != "input")
        return std::nullopt;
    if (std::optional<ops::Dims> dims = shapeToFitWeight(call, types))
        return dims;
    if (const auto features = call.integer("in_features"))
        return ops::Dims{3, *features};
    if (const auto shape = call.integers("normalized_shape"); shape)
        return ops::unsqueeze(Array::typed(DType::F32, ops::dimsOf(*shape)), 0).dims();
    const auto channels = call.integer("in_channels") ? call.integer("in_channels") : call.integer("num_features");
    if (!channels)
        return std::nullopt;
    ops::Dims dims{1, *channels};
    const std::string& name = call.node().module->className.str();
    dims.resize(name.ends_with("1d") ? 3 : (name.ends_with("3d") ? 5 : 4), side);
    return dims;
}

double cellFrom(double uniform, const Recipe& recipe, bool faint)
{
    constexpr double faintness = 1e-3;
    switch (recipe.law) {
    case Recipe::Law::Centred:
        return (2 * uniform - 1) * std::numbers::sqrt3 * recipe.spread * (faint && recipe.spread == 1 ? faintness : 1);
    case Recipe::Law::Positive:
    case Recipe::Law::Variance:
        return (0.5 + uniform) * (faint ? faintness : 1);
    case Recipe::Law::Integers:
        break;
    }
    return static_cast<double>(recipe.lowest)
        + std::floor(uniform * static_cast<double>(recipe.highest - recipe.lowest + 1));
}

} // namespace

Recipe recipeFor(std::string name, const Array& type, Role role)
{
    Recipe recipe{std::move(name), type};
    if (role == Role::Variance)
        recipe.law = Recipe::Law::Variance;
    else if (role == Role::Scale)
        recipe.law = Recipe::Law::Positive;
    else if (role == Role::Bias || (role == Role::Weight && type.rank() < 2))
        recipe.spread = 0.1;
    else if (role == Role::Weight)
        recipe.spread =
            1 / std::sqrt(static_cast<double>(std::max<std::int64_t>(ops::product(type.dims(), 1).number(), 2)));
    return recipe;
}

Recipe recipeFor(std::string name, const Array& type, const Graph& graph, const analysis::Types& types, ValueId value)
{
    const std::vector<Reading> readings = readingsOf(graph, value);
    if (!isFloat(ops::partOf(type.dtype())))
        return integerRecipe({std::move(name), type}, graph.value(value).type, readings, types);
    // Where batch norm is decomposed, only the name tells a variance.
    if (name.ends_with("running_var"))
        return recipeFor(std::move(name), type, Role::Variance);
    // A graph of gradients takes its weights as plain inputs.
    const bool isParameter = ops::isParameter(graph, value) || name.starts_with("primals");
    for (const Reading& reading : readings) {
        if (const std::optional<Role> role = roleIn(reading, isParameter))
            return recipeFor(std::move(name), type, *role);
    }
    const bool isGain = isParameter && type.rank() == 1 && name.ends_with("weight");
    return recipeFor(std::move(name), type, isGain ? Role::Scale : Role::Data);
}

Array assumedType(const Graph& graph, const analysis::Types& types, ValueId value, const Array& known)
{
    constexpr std::int64_t extent = 3;
    DType dtype = known.dtype();
    std::optional<ops::Dims> dims = known.isRanked() ? std::optional(known.dims()) : std::nullopt;
    for (const Reading& reading : readingsOf(graph, value)) {
        const Call& call = reading.call;
        if (dtype == DType::Unknown && (reading.argument == "condition" || reading.argument == "mask"))
            dtype = DType::Bool;
        if (dtype == DType::Unknown
            && (reading.argument.starts_with("ind") || call.argument("num_embeddings") != nullptr))
            dtype = DType::I64;

        if (const auto equation = call.text("equation"); equation && !dims) {
            const std::vector<ValueId> operands = call.operands("tensors");
            const auto position = static_cast<std::size_t>(std::ranges::find(operands, value) - operands.begin());
            std::size_t operand = 0;
            dims.emplace();
            for (const char letter : equation->substr(0, equation->find('-'))) {
                operand += letter == ',' ? 1 : 0;
                if (operand == position && std::isalpha(static_cast<unsigned char>(letter)) != 0)
                    dims->emplace_back(extent);
            }
        }
    }
    for (const Reading& reading : dims ? std::vector<Reading>() : readingsOf(graph, value, true))
        dims = dims ? dims : shapeWantedBy(reading, types);
    return Array::typed(dtype == DType::Unknown ? DType::F32 : dtype, dims.value_or(ops::Dims{extent, extent}));
}

Array randomArray(const Recipe& recipe, std::uint64_t seed, bool faint)
{
    if (ops::isComplex(recipe.type.dtype())) {
        Recipe ofParts = recipe;
        ofParts.type = ops::asPairs(recipe.type.withoutCells());
        return ops::fromPairs(randomArray(ofParts, seed, faint));
    }
    Array array = Array::blank(recipe.type.dtype(), recipe.type.dims());
    Generator generator(seed, recipe.name);
    ops::forEachRun({&array}, [&](const ops::Run& run) {
        double cells[ops::Run::longest];
        for (std::int64_t i = 0; i < run.count; ++i)
            cells[i] = cellFrom(generator.next(), recipe, faint);
        array.storage().store(run.first[0], run.stride[0], run.count, cells);
    });
    return array;
}

} // namespace fuselens::eval
