#include "core/ops/einsum_algebra.h"

#include "core/base/error.h"
#include "core/base/wording.h"

#include <fmt/core.h>

#include <algorithm>

namespace fuselens::ops {

namespace {

constexpr std::string_view letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
constexpr char ellipsis = '.';

bool isLetter(char label)
{
    return (label >= 'a' && label <= 'z') || (label >= 'A' && label <= 'Z');
}

std::string parseTerm(std::string_view text)
{
    std::string labels;
    for (std::size_t at = 0; at < text.size(); ++at) {
        if (isLetter(text[at])) {
            labels += text[at];
        } else if (text.substr(at, 3) == "..." && labels.find(ellipsis) == std::string::npos) {
            labels += ellipsis;
            at += 2;
        } else {
            throw Error(fmt::format("'{}' is not a run of letters with at most one ellipsis", text));
        }
    }
    return labels;
}

std::array<std::size_t, 128> countLabels(const std::vector<std::string>& terms)
{
    std::array<std::size_t, 128> counts{};
    for (const std::string& term : terms) {
        for (const char label : term)
            ++counts.at(static_cast<std::size_t>(label));
    }
    return counts;
}

std::string implicitResult(const std::vector<std::string>& operands)
{
    const auto counts = countLabels(operands);
    std::string result(counts[ellipsis] > 0 ? 1 : 0, ellipsis);
    for (std::size_t label = 'A'; label <= 'z'; ++label) {
        if (counts.at(label) == 1)
            result += static_cast<char>(label);
    }
    return result;
}

void checkResult(const Equation& equation)
{
    const auto counts = countLabels(equation.operands);
    for (const char label : equation.result) {
        if (label != ellipsis && counts.at(static_cast<std::size_t>(label)) == 0)
            throw Error(fmt::format("the result's label '{}' is in no operand", label));
        if (std::ranges::count(equation.result, label) > 1)
            throw Error(fmt::format("the result has the label '{}' twice", label));
    }
}

std::string withEllipsisAs(std::string term, std::string_view labels)
{
    if (const std::size_t at = term.find(ellipsis); at != std::string::npos)
        term.replace(at, 1, labels);
    return term;
}

/// How many dimensions the term's ellipsis stands for.
std::size_t ellipsisRank(const std::string& term, std::size_t rank, std::size_t operand)
{
    const bool open = term.find(ellipsis) != std::string::npos;
    const std::size_t named = term.size() - (open ? 1 : 0);
    if (open ? rank < named : rank != named) {
        throw Error(fmt::format("operand {} has {}, but '{}' has {}", operand, counted(rank, "dimension"),
                                withEllipsisAs(term, "..."), counted(named, "label")));
    }
    return rank - named;
}

} // namespace

bool Equation::hasEllipsis() const
{
    return countLabels(operands)[ellipsis] > 0 || result.find(ellipsis) != std::string::npos;
}

bool Equation::isPrintable() const
{
    const auto printable = [](char label) { return isLetter(label) || label == ellipsis; };
    return std::ranges::all_of(operands, [&](const std::string& term) { return std::ranges::all_of(term, printable); });
}

std::string Equation::freeLetters() const
{
    const auto counts = countLabels(operands);
    std::string free(letters);
    std::erase_if(free, [&](char label) { return counts.at(static_cast<std::size_t>(label)) > 0; });
    return free;
}

Equation parseEquation(std::string_view text)
{
    std::string compact(text);
    std::erase_if(compact, [](char c) { return c == ' ' || c == '\t'; });
    const std::size_t arrow = compact.find("->");
    const std::string_view left = std::string_view(compact).substr(0, arrow);

    Equation equation;
    for (std::size_t from = 0; from <= left.size();) {
        const std::size_t to = std::min(left.find(',', from), left.size());
        equation.operands.push_back(parseTerm(left.substr(from, to - from)));
        from = to + 1;
    }
    equation.result =
        arrow == std::string::npos ? implicitResult(equation.operands) : parseTerm(compact.substr(arrow + 2));
    checkResult(equation);
    return equation;
}

std::string toString(const Equation& equation)
{
    std::string text;
    for (std::size_t i = 0; i < equation.operands.size(); ++i)
        text += (i == 0 ? "" : ",") + withEllipsisAs(equation.operands[i], "...");
    return text + "->" + withEllipsisAs(equation.result, "...");
}

Equation expandEllipsis(Equation equation, const std::vector<std::size_t>& ranks)
{
    if (ranks.size() != equation.operands.size()) {
        throw Error(fmt::format("the equation is for {}, but the call has {}",
                                counted(equation.operands.size(), "operand"), ranks.size()));
    }
    std::vector<std::size_t> widths;
    std::size_t widest = 0;
    for (std::size_t i = 0; i < ranks.size(); ++i) {
        widths.push_back(ellipsisRank(equation.operands[i], ranks[i], i));
        widest = std::max(widest, widths.back());
    }

    std::string labels = equation.freeLetters();
    for (char unprintable = 1; unprintable < ' '; ++unprintable)
        labels += unprintable;
    if (widest > labels.size())
        throw Error(fmt::format("an ellipsis over {} is too wide", counted(widest, "dimension")));
    labels.resize(widest);

    for (std::size_t i = 0; i < ranks.size(); ++i)
        equation.operands[i] = withEllipsisAs(equation.operands[i], labels.substr(widest - widths[i]));
    equation.result = withEllipsisAs(equation.result, labels);
    return equation;
}

} // namespace fuselens::ops
