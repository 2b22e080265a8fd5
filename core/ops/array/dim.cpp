#include "core/ops/array/dim.h"

#include "core/ops/array/context.h"
#include "core/ops/array/symbols.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <unordered_map>

namespace fuselens::ops {

namespace {

/// Sorted factors. A factor is a symbol, or the text of something that is no polynomial: "(s0//2)".
using Monomial = std::vector<std::string>;
/// The coefficient of each monomial; none is zero.
using Polynomial = std::map<Monomial, std::int64_t>;

// Expressions past these sizes help nobody, and would grow without bound along a chain.
constexpr std::size_t mostTerms = 12;
constexpr std::size_t longestText = 160;

std::string textOf(const Polynomial& polynomial)
{
    std::string text;
    const auto append = [&](const Monomial& factors, std::int64_t coefficient) {
        if (coefficient < 0)
            text += text.empty() ? "-" : " - ";
        else if (!text.empty())
            text += " + ";
        std::string term = std::to_string(coefficient).substr(coefficient < 0 ? 1 : 0);
        if (term == "1" && !factors.empty())
            term.clear();
        for (const std::string& factor : factors)
            term += (term.empty() ? "" : "*") + factor;
        text += term;
    };
    std::vector<std::pair<Monomial, std::int64_t>> terms(polynomial.begin(), polynomial.end());
    std::ranges::stable_sort(terms, std::greater(), [](const auto& term) { return term.first.size(); });
    for (const auto& [factors, coefficient] : terms)
        append(factors, coefficient);
    return text;
}

} // namespace

/// Gives each polynomial one code for the life of the program.
class SymbolTable {
public:
    struct Entry {
        Polynomial polynomial;
        Symbol text;
    };

    static Dim intern(Polynomial polynomial)
    {
        std::erase_if(polynomial, [](const auto& term) { return term.second == 0; });
        if (polynomial.empty())
            return 0;
        if (polynomial.size() == 1 && polynomial.begin()->first.empty())
            return polynomial.begin()->second;
        const std::string text = textOf(polynomial);
        if (polynomial.size() > mostTerms || text.size() > longestText)
            return {};
        const Symbol symbol(text);
        SymbolTable& table = instance();
        const std::lock_guard lock(table.mutex_);
        const auto next = Dim::unknownCode + 1 + std::ssize(table.entries_);
        const auto [found, isNew] = table.codes_.emplace(symbol, next);
        if (isNew)
            table.entries_.push_back({std::move(polynomial), symbol});
        return found->second;
    }

    static const Entry& entry(Dim dim)
    {
        SymbolTable& table = instance();
        const std::lock_guard lock(table.mutex_);
        const auto index = static_cast<std::size_t>(dim.code() - Dim::unknownCode - 1);
        if (index >= table.entries_.size())
            throw Undecided{};
        return table.entries_[index];
    }

private:
    static SymbolTable& instance()
    {
        static SymbolTable table;
        return table;
    }

    std::mutex mutex_;
    std::deque<Entry> entries_;
    std::unordered_map<Symbol, std::int64_t> codes_;
};

namespace {

Polynomial polynomialOf(Dim dim)
{
    return dim.isNumber() ? Polynomial{{{}, dim.code()}} : SymbolTable::entry(dim).polynomial;
}

Dim atom(std::string text)
{
    return SymbolTable::intern({{{std::move(text)}, 1}});
}

std::string bracketed(Dim dim)
{
    const std::string text = toString(dim);
    return text.find_first_of(" *") == std::string::npos ? text : "(" + text + ")";
}

/// a / b where that leaves no remainder, else unknown.
Dim exactQuotient(Dim a, Dim b)
{
    const Polynomial divisor = polynomialOf(b);
    const auto byDegree = [](const auto& x, const auto& y) {
        return x.first.size() != y.first.size() ? x.first.size() < y.first.size() : x.first > y.first;
    };
    const auto lead = *std::ranges::max_element(divisor, byDegree);
    Dim quotient = 0;
    for (std::size_t step = 0; step <= mostTerms && !a.isUnknown(); ++step) {
        if (a.is(0))
            return quotient;
        const Polynomial rest = polynomialOf(a);
        const auto top = *std::ranges::max_element(rest, byDegree);
        if (top.second == std::numeric_limits<std::int64_t>::min() || top.second % lead.second != 0
            || !std::ranges::includes(top.first, lead.first))
            break;
        Monomial factors;
        std::ranges::set_difference(top.first, lead.first, std::back_inserter(factors));
        const Dim term = SymbolTable::intern({{factors, top.second / lead.second}});
        quotient = quotient + term;
        a = a - term * b;
    }
    return {};
}

/// Reads SymPy's printing of sums, products, powers and floor divisions.
class ExpressionReader {
public:
    ExpressionReader(std::string_view text, std::function<Dim(std::string)> symbol)
        : rest_(text), symbol_(std::move(symbol))
    {
    }

    Dim whole()
    {
        const Dim value = sum();
        return rest_.empty() ? value : Dim();
    }

private:
    bool take(std::string_view token)
    {
        while (rest_.starts_with(' '))
            rest_.remove_prefix(1);
        const bool found = rest_.starts_with(token);
        if (found)
            rest_.remove_prefix(token.size());
        return found;
    }

    Dim sum()
    {
        Dim value = take("-") ? Dim(0) - term() : term();
        while (true) {
            if (take("+"))
                value = value + term();
            else if (take("-"))
                value = value - term();
            else
                return value;
        }
    }

    Dim term()
    {
        Dim value = power();
        while (true) {
            if (take("*"))
                value = value * power();
            else if (take("//"))
                value = floorDivide(value, power());
            else
                return value;
        }
    }

    Dim power()
    {
        const Dim base = primary();
        if (!take("**"))
            return base;
        const Dim exponent = primary();
        if (!exponent.isNumber() || exponent.code() < 0 || exponent.code() > 8)
            return {};
        return product(Dims(static_cast<std::size_t>(exponent.code()), base));
    }

    Dim primary()
    {
        if (take("(")) {
            const Dim value = sum();
            return take(")") ? value : Dim();
        }
        const auto isWord = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
        const std::string_view word(rest_.begin(), std::ranges::find_if_not(rest_, isWord));
        rest_.remove_prefix(word.size());
        std::int64_t number = 0;
        if (word.empty())
            return {};
        const auto parsed = std::from_chars(word.begin(), word.end(), number);
        return parsed.ec == std::errc() && parsed.ptr == word.end() ? Dim(number) : symbol_(std::string(word));
    }

    std::string_view rest_;
    std::function<Dim(std::string)> symbol_;
};

Dim parse(Symbol expression)
{
    thread_local std::unordered_map<Symbol, Dim> parsed;
    const auto [found, isNew] = parsed.try_emplace(expression);
    if (isNew && expression.view().size() <= longestText) {
        const Dim value = ExpressionReader(expression.view(), atom).whole();
        found->second = value.isUnknown() ? atom(expression.str()) : value;
    }
    return found->second;
}

} // namespace

Dim::Dim(const Extent& extent)
{
    if (extent.isNumber())
        code_ = extent.number();
    else if (extent.isSymbolic())
        *this = parse(extent.expression());
}

std::int64_t Dim::number() const
{
    if (!isNumber())
        throw Undecided{};
    return code_;
}

Extent Dim::extent() const
{
    if (isNumber())
        return code_;
    return isUnknown() ? Extent() : Extent(SymbolTable::entry(*this).text);
}

Dim operator+(Dim a, Dim b)
{
    std::int64_t number = 0;
    if (a.isNumber() && b.isNumber())
        return __builtin_add_overflow(a.code(), b.code(), &number) ? Dim() : Dim(number);
    if (a.isUnknown() || b.isUnknown())
        return {};
    if (a.is(0) || b.is(0))
        return a.is(0) ? b : a;
    Polynomial sum = polynomialOf(a);
    for (const auto& [factors, coefficient] : polynomialOf(b)) {
        if (std::int64_t& total = sum[factors]; __builtin_add_overflow(total, coefficient, &total))
            return {};
    }
    return SymbolTable::intern(std::move(sum));
}

Dim operator-(Dim a, Dim b)
{
    return a + b * -1;
}

Dim operator*(Dim a, Dim b)
{
    std::int64_t number = 0;
    if (a.isNumber() && b.isNumber())
        return __builtin_mul_overflow(a.code(), b.code(), &number) ? Dim() : Dim(number);
    if (a.is(1) || b.is(0))
        return b;
    if (b.is(1) || a.is(0))
        return a;
    if (a.isUnknown() || b.isUnknown())
        return {};
    Polynomial result;
    const Polynomial right = polynomialOf(b);
    for (const auto& [leftFactors, leftCoefficient] : polynomialOf(a)) {
        for (const auto& [rightFactors, rightCoefficient] : right) {
            Monomial factors;
            std::ranges::merge(leftFactors, rightFactors, std::back_inserter(factors));
            std::int64_t& total = result[factors];
            if (__builtin_mul_overflow(leftCoefficient, rightCoefficient, &number)
                || __builtin_add_overflow(total, number, &total))
                return {};
        }
    }
    return SymbolTable::intern(std::move(result));
}

Dim floorDivide(Dim a, Dim b)
{
    if (a.isUnknown() || b.isUnknown() || b.is(0))
        return {};
    if (b.is(1) || b.is(-1))
        return a * b;
    if (a.isNumber() && b.isNumber()) {
        const bool roundsUp = a.code() % b.code() != 0 && (a.code() < 0) != (b.code() < 0);
        return a.code() / b.code() - (roundsUp ? 1 : 0);
    }
    if (const Dim quotient = exactQuotient(a, b); !quotient.isUnknown())
        return quotient;
    if (b.isNumber()) {
        const Dim constant = polynomialOf(a)[{}];
        if (const Dim quotient = exactQuotient(a - constant, b); !quotient.isUnknown())
            return quotient + floorDivide(constant, b);
    }
    return atom("(" + bracketed(a) + "//" + bracketed(b) + ")");
}

Dim ceilDivide(Dim a, Dim b)
{
    return floorDivide(a + b - 1, b);
}

Dim modulo(Dim a, Dim b)
{
    return a - floorDivide(a, b) * b;
}

Dim least(Dim a, Dim b)
{
    if (a.isNumber() && b.isNumber())
        return std::min(a.code(), b.code());
    const Dim gap = a - b;
    if (!gap.isNumber())
        return {};
    return gap.code() < 0 ? a : b;
}

Dim greatest(Dim a, Dim b)
{
    const Dim smaller = least(a, b);
    if (smaller.isUnknown())
        return {};
    return smaller == a ? b : a;
}

Dim product(const Dims& dims, std::size_t first, std::size_t last)
{
    Dim result = 1;
    for (std::size_t i = first; i < std::min(last, dims.size()); ++i)
        result = result * dims[i];
    return result;
}

std::int64_t substitute(Dim dim, const SymbolValues& values, std::int64_t fallback)
{
    if (dim.isNumber())
        return dim.code();
    const auto valueOf = [&](const std::string& name) { return values.contains(name) ? values.at(name) : fallback; };
    const std::string text = toString(dim);
    const Dim value = ExpressionReader(text, valueOf).whole();
    return value.isNumber() ? value.code() : valueOf(text);
}

Dims dimsOf(const Ints& numbers)
{
    return {numbers.begin(), numbers.end()};
}

Ints numbersOf(const Dims& dims)
{
    Ints numbers(dims.size());
    std::ranges::transform(dims, numbers.begin(), &Dim::number);
    return numbers;
}

std::string toString(Dim dim)
{
    return dim.isNumber() ? std::to_string(dim.code()) : fuselens::toString(dim.extent());
}

std::string toString(const Dims& dims)
{
    std::string text;
    for (const Dim dim : dims)
        text += (text.empty() ? "" : ",") + toString(dim);
    return "[" + text + "]";
}

} // namespace fuselens::ops
