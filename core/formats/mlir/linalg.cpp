// Gives each of linalg's named operations the maps and the body that a linalg.generic would print.

#include "core/formats/mlir/statement.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

namespace fuselens::formats::mlir {

namespace {

struct NamedOperation {
    std::string_view name;
    /// Of each operand: a letter for each index. "oa" and "pb" slide a window along the first and the second axis.
    std::string_view indices;
    std::string_view combiner; ///< Without the letter for floats or integers.
};

constexpr NamedOperation namedOperations[] = {
    {"matmul", "m k,k n,m n", "mul"},
    {"matmul_transpose_a", "k m,k n,m n", "mul"},
    {"matmul_transpose_b", "m k,n k,m n", "mul"},
    {"batch_matmul", "c m k,c k n,c m n", "mul"},
    {"batch_matmul_transpose_b", "c m k,c n k,c m n", "mul"},
    {"matvec", "m k,k,m", "mul"},
    {"vecmat", "k,k n,n", "mul"},
    {"dot", "k,k,", "mul"},
    {"contract", "", "mul"},
    {"conv_2d", "oa pb,a b,o p", "mul"},
    {"conv_1d_nwc_wcf", "n oa c,a c f,n o f", "mul"},
    {"conv_1d_ncw_fcw", "n c oa,f c a,n f o", "mul"},
    {"conv_2d_nhwc_hwcf", "n oa pb c,a b c f,n o p f", "mul"},
    {"conv_2d_nhwc_fhwc", "n oa pb c,f a b c,n o p f", "mul"},
    {"conv_2d_nchw_fchw", "n c oa pb,f c a b,n f o p", "mul"},
    {"depthwise_conv_2d_nhwc_hwc", "n oa pb c,a b c,n o p c", "mul"},
    {"depthwise_conv_2d_nhwc_hwcm", "n oa pb c,a b c m,n o p c m", "mul"},
    {"depthwise_conv_2d_nchw_chw", "n c oa pb,c a b,n c o p", "mul"},
    {"pooling_nhwc_max", "n oa pb c,a b,n o p c", "max"},
    {"pooling_nhwc_min", "n oa pb c,a b,n o p c", "min"},
    {"pooling_nhwc_sum", "n oa pb c,a b,n o p c", "add"},
    {"pooling_nchw_max", "n c oa pb,a b,n c o p", "max"},
    {"pooling_nchw_sum", "n c oa pb,a b,n c o p", "add"},
};

using Numbers = std::vector<std::int64_t>;

Attribute mapText(std::size_t loops, std::string_view results)
{
    std::string dimensions;
    for (std::size_t loop = 0; loop < loops; ++loop)
        appendItem(dimensions, fmt::format("d{}", loop));
    return Attribute::word(fmt::format("({}) -> ({})", dimensions, results));
}

Attribute projection(std::size_t loops, const Numbers& kept)
{
    return mapText(loops, kept.empty() ? "" : fmt::format("d{}", fmt::join(kept, ", d")));
}

/// The result's loops come first, and then those that are summed over, in the order of the second operand.
std::vector<Attribute> mapsOf(const NamedOperation& named, Statement& statement)
{
    const Tokens operands = split(named.indices, ',');
    std::string loops;
    for (const char letter : fmt::format("{}{}", operands.back(), after(named.indices, ","))) {
        if (isNameCharacter(letter) && loops.find(letter) == nowhere)
            loops += letter;
    }
    std::array steps{statement.take("strides").asIntegers().value_or(Numbers()),
                     statement.take("dilations").asIntegers().value_or(Numbers())};
    std::vector<Attribute> maps;
    for (const std::string_view operand : operands) {
        std::string results;
        for (const std::string_view index : operand.empty() ? Tokens() : split(operand, ' ')) {
            const auto term = [&](std::size_t part) {
                const std::size_t axis = index[0] == 'o' ? 0 : 1;
                return fmt::format("d{} * {}", loops.find(index[part]),
                                   axis < steps[part].size() ? steps[part][axis] : 1);
            };
            appendItem(results,
                       index.size() == 1 ? fmt::format("d{}", loops.find(index[0])) : term(0) + " + " + term(1));
        }
        maps.push_back(mapText(loops.size(), results));
    }
    return maps;
}

/// For the operations that keep, drop or reorder whole dimensions.
std::vector<Attribute> plainMapsOf(Statement& statement)
{
    std::vector<std::size_t> ranks;
    for (const std::string& type : statement.operandTypes)
        ranks.push_back(typeOf(type, statement.module).shape.value_or(Shape()).size());
    const std::size_t loops = std::ranges::max(ranks);
    const Numbers dropped = statement.take("dimensions").asIntegers().value_or(Numbers());
    const std::optional<Numbers> permutation = statement.take("permutation").asIntegers();
    Numbers all(loops);
    std::iota(all.begin(), all.end(), 0);
    Numbers kept = all;
    std::erase_if(kept, [&](std::int64_t loop) { return std::ranges::count(dropped, loop) > 0; });
    std::vector<Attribute> maps;
    for (const std::size_t rank : ranks)
        maps.push_back(projection(loops,
                                  permutation && !maps.empty() ? *permutation
                                      : rank == 0              ? Numbers()
                                      : rank < loops           ? kept
                                                               : all));
    return maps;
}

/// Builds the text of a body whose arguments are %x0, %x1 and so on.
class Body {
public:
    explicit Body(const Statement& statement)
        : statement_(statement), type_(elementTypeOf(statement.operandTypes.back()))
    {
        for (std::size_t index = 0; index < statement.operandTypes.size(); ++index)
            appendItem(text_, fmt::format("%x{}: {}", index, elementTypeOf(statement.operandTypes[index])));
        text_ = fmt::format("^bb0({}):\n", text_);
    }

    /// An argument, converted to the type of the result.
    std::string input(std::size_t index)
    {
        const std::string_view from =
            elementTypeOf(statement_.operandTypes[std::min(index, statement_.operandTypes.size() - 1)]);
        const DType a = typeOf(from, statement_.module).dtype, b = typeOf(type_, statement_.module).dtype;
        if (from == type_)
            return fmt::format("%x{}", index);
        const bool widens = infoOf(a).bits < infoOf(b).bits;
        const char* const cast = isFloat(a) && isFloat(b) ? (widens ? "extf" : "truncf")
            : isFloat(a)                                  ? "fptosi"
            : isFloat(b)                                  ? "sitofp"
            : widens                                      ? "extsi"
                                                          : "trunci";
        return line(fmt::format("arith.{} %x{} : {} to", cast, index, from));
    }

    /// `stem` is a whole name, or one such as "add" or "exp" that leaves open the dialect and the kind of number.
    std::string apply(std::string_view stem, const std::vector<std::string>& operands)
    {
        const bool isReal = isFloat(typeOf(type_, statement_.module).dtype);
        std::string name = contains(stem, ".")
            ? std::string(stem)
            : fmt::format("{}.{}", isOneOf(stem, "add sub mul div max min negf") ? "arith" : "math", stem);
        if (isOneOf(stem, "max min"))
            name += isReal ? "imumf" : "si";
        else if (isOneOf(stem, "add sub mul div abs"))
            name += isReal ? "f" : stem == "div" ? "si" : "i";
        return line(fmt::format("{} {} :", name, fmt::join(operands, ", ")));
    }

    std::string yielding(const std::string& value) const
    {
        return fmt::format("{}linalg.yield {} : {}", text_, value, type_);
    }

private:
    std::string line(const std::string& operation)
    {
        text_ += fmt::format("%y{} = {} {}\n", ++count_, operation, type_);
        return fmt::format("%y{}", count_);
    }

    const Statement& statement_;
    std::string_view type_;
    std::string text_;
    int count_ = 0;
};

std::string bodyOf(const Statement& statement, const NamedOperation* named)
{
    Body body(statement);
    const std::size_t last = statement.operandTypes.size() - 1;
    if (named != nullptr) {
        const bool multiplies = named->combiner == "mul";
        const std::string term = multiplies ? body.apply("mul", {body.input(0), body.input(1)}) : body.input(0);
        return body.yielding(body.apply(multiplies ? "add" : named->combiner, {body.input(last), term}));
    }
    if (statement.is("linalg.fill linalg.copy linalg.transpose linalg.broadcast"))
        return body.yielding(body.input(0));
    std::vector<std::string> operands;
    if (statement.is("linalg.reduce"))
        operands.push_back(body.input(last));
    for (std::size_t index = 0; index < last; ++index)
        operands.push_back(body.input(index));
    const Tokens shorthand =
        statement.is("linalg.reduce linalg.map") ? tokensOf(inside(statement.tokens.front())) : Tokens();
    return body.yielding(
        body.apply(shorthand.empty() ? after(statement.operation.name, ".") : shorthand.front(), operands));
}

} // namespace

void readLinalg(Statement& statement)
{
    const Operation& operation = statement.operation;
    if (statement.is("linalg.index") && !operation.isGeneric && !statement.tokens.empty())
        statement.set("dim", attributeOf(statement.tokens.front(), statement.module));
    if (operation.uses.empty() || statement.is("linalg.yield"))
        return;
    const bool hasBody =
        !operation.regions.empty() && !operation.regions[0].empty() && !operation.regions[0].back().operations.empty();
    statement.outputs =
        std::min(hasBody ? operation.regions[0].back().operations.back().uses.size() : 1, operation.uses.size());
    if (operation.results.empty())
        statement.set("on_buffers", Attribute::boolean(true));
    else if (statement.resultTypes.empty())
        statement.resultTypes.assign(statement.operandTypes.end() - static_cast<std::ptrdiff_t>(statement.outputs),
                                     statement.operandTypes.end());

    const auto* named = std::ranges::find(namedOperations, after(operation.name, "."), &NamedOperation::name);
    named = named != std::end(namedOperations) ? named : nullptr;
    if (findArgument(statement.attributes, "indexing_maps") == nullptr)
        statement.set("indexing_maps",
                      Attribute::list(named != nullptr && !named->indices.empty() ? mapsOf(*named, statement)
                                                                                  : plainMapsOf(statement)));
    if (operation.regions.empty() && std::ranges::none_of(statement.operandTypes, &std::string::empty))
        statement.impliedRegion = bodyOf(statement, named);
}

} // namespace fuselens::formats::mlir
