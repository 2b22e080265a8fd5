#include "core/ops/mlir/affine_map.h"

#include "core/base/limits.h"
#include "core/ops/array/context.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

namespace fuselens::ops::mlir {

namespace {

using Kind = AffineExpression::Kind;

class Parser {
public:
    explicit Parser(std::string_view text) : whole_(text), rest_(text) {}

    void read(AffineMap& map)
    {
        expect("(");
        readNames(")");
        if (eat("["))
            readNames("]");
        map.inputs = names_.size();
        const bool isSet = eat(":");
        if (!isSet)
            expect("->");
        expect("(");
        for (; !eat(")"); eat(",")) {
            AffineExpression result = sum();
            if (isSet) {
                const bool isEquality = eat("=="), isAtMost = !isEquality && eat("<=");
                if (!isEquality && !isAtMost)
                    expect(">=");
                AffineExpression bound = sum();
                result = isAtMost ? joined(Kind::Subtract, std::move(bound), std::move(result))
                                  : joined(Kind::Subtract, std::move(result), std::move(bound));
                map.isEquality.push_back(isEquality);
            }
            map.results.push_back(std::move(result));
            operations_ = 0;
        }
    }

private:
    [[noreturn]] void fail() const { conventionFault(fmt::format("{} is no affine map", whole_)); }

    bool eat(std::string_view token)
    {
        rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\n"), rest_.size()));
        const bool seen = rest_.starts_with(token);
        rest_.remove_prefix(seen ? token.size() : 0);
        return seen;
    }

    void expect(std::string_view token)
    {
        if (!eat(token))
            fail();
    }

    std::string_view word()
    {
        eat("");
        const std::string_view found = rest_.substr(0, rest_.find_first_of(" \t\n,()[]+-*<>="));
        if (found.empty())
            fail();
        rest_.remove_prefix(found.size());
        return found;
    }

    void readNames(std::string_view closing)
    {
        for (; !eat(closing); eat(","))
            names_.push_back(word());
    }

    /// Walks over an expression recurse, so its size is bounded.
    void countOperation()
    {
        if (++operations_ > limits::nesting)
            unsupported("an affine expression of this length");
    }

    AffineExpression joined(Kind kind, AffineExpression left, AffineExpression right)
    {
        countOperation();
        AffineExpression both{kind};
        both.sides.push_back(std::move(left));
        both.sides.push_back(std::move(right));
        return both;
    }

    AffineExpression sum()
    {
        for (AffineExpression left = product();;) {
            const bool adds = eat("+");
            if (!adds && !eat("-"))
                return left;
            left = joined(adds ? Kind::Add : Kind::Subtract, std::move(left), product());
        }
    }

    AffineExpression product()
    {
        for (AffineExpression left = factor();;) {
            const Kind kind = eat("*") ? Kind::Multiply
                : eat("mod")           ? Kind::Modulo
                : eat("floordiv")      ? Kind::FloorDivide
                : eat("ceildiv")       ? Kind::CeilDivide
                                       : Kind::Number;
            if (kind == Kind::Number)
                return left;
            left = joined(kind, std::move(left), factor());
        }
    }

    AffineExpression factor()
    {
        if (const bool negates = eat("-"); negates || eat("(")) {
            countOperation();
            AffineExpression inner = negates ? joined(Kind::Subtract, {}, factor()) : sum();
            if (!negates)
                expect(")");
            return inner;
        }
        const std::string_view text = word();
        if (const auto name = std::ranges::find(names_, text); name != names_.end())
            return {Kind::Input, name - names_.begin()};
        AffineExpression constant;
        if (const auto [end, failure] = std::from_chars(text.begin(), text.end(), constant.number);
            end != text.end() || failure != std::errc())
            fail();
        return constant;
    }

    std::string_view whole_, rest_;
    std::vector<std::string_view> names_;
    int operations_ = 0;
};

} // namespace

AffineMap::AffineMap(std::string_view text)
{
    Parser(text).read(*this);
}

std::optional<std::pair<std::size_t, std::size_t>> placeOfDimension(const std::vector<AffineMap>& maps,
                                                                    std::size_t dimension)
{
    for (std::size_t map = 0; map < maps.size(); ++map) {
        for (std::size_t axis = 0; axis < maps[map].results.size(); ++axis) {
            const AffineExpression& result = maps[map].results[axis];
            if (result.kind == Kind::Input && result.number == static_cast<std::int64_t>(dimension))
                return std::pair(map, axis);
        }
    }
    return std::nullopt;
}

} // namespace fuselens::ops::mlir
