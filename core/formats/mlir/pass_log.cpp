#include "core/formats/mlir/pass_log.h"

#include "core/base/error.h"
#include "core/formats/mlir/builder.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <set>

namespace fuselens::formats::mlir {

namespace {

constexpr std::string_view opening = "// -----// IR Dump ";

/// "CSE (cse)" and "CSEPass: cse{…}" both give "cse".
std::string passOf(std::string_view words)
{
    const std::string_view name = before(words, " ");
    const std::string_view rest = words.substr(std::min(words.find_first_of(":("), words.size()));
    const std::string_view argument = rest.empty() || rest.starts_with("('") ? "" : Scanner(rest, 1).name("-.");
    return std::string(argument.empty() ? name : argument);
}

/// The name of the function that a dump holds in place of a module; else empty.
std::string functionPrintedIn(std::string_view text)
{
    Scanner scanner(text);
    for (scanner.skipSpace(); seesAlias(scanner) || scanner.sees("//"); scanner.skipSpace())
        scanner.nextLine();
    Operation heading;
    heading.isGeneric = scanner.sees("\"");
    heading.text = scanner.line();
    return scanner.eatWord("module") || scanner.sees("\"builtin.module\"") ? "" : symbolOf(heading);
}

/// What an operation holds, apart from the names of its values and its locations.
std::string outlineOf(const Operation& operation)
{
    std::string outline = operation.text;
    for (const Region& region : operation.regions) {
        for (const BasicBlock& block : region) {
            for (const Operation& inner : block.operations)
                outline += outlineOf(inner);
        }
    }
    return outline;
}

void findNamed(const Operation& operation, std::string_view name, std::vector<const Operation*>& found)
{
    for (const Region& region : operation.regions) {
        for (const BasicBlock& block : region) {
            for (const Operation& inner : block.operations) {
                if (inner.name == name)
                    found.push_back(&inner);
                findNamed(inner, name, found);
            }
        }
    }
}

/// `above` is the text ahead of the banner of a failed pass. Its error goes on the operation that its note prints.
Diagnostic diagnosticIn(std::string_view above, std::string_view pass, const std::vector<Member>& members)
{
    const std::string_view message = before(after(above, "error: "), "\n");
    Diagnostic diagnostic{nullptr,
                          message.empty() ? fmt::format("MLIR says that {} failed.", pass)
                                          : fmt::format("MLIR says: {}", message)};
    Region noted;
    try {
        const std::string_view note = after(after(above, "error: "), "see current operation: ");
        noted = parseRegion(note.starts_with('\n')
                                ? note.substr(0, std::min(note.find('\n', note.find("\n})") + 1), note.size()))
                                : before(note, "\n"));
    } catch (const SyntaxError&) {
        return diagnostic;
    }
    if (noted.empty() || noted.front().operations.empty())
        return diagnostic;
    const Operation& wanted = noted.front().operations.front();
    std::vector<const Operation*> candidates;
    for (const Member& member : members)
        findNamed(*member.operation, wanted.name, candidates);
    const std::string outline = outlineOf(wanted);
    const auto same =
        std::ranges::find_if(candidates, [&](const Operation* each) { return outlineOf(*each) == outline; });
    diagnostic.operation = same != candidates.end() ? *same : candidates.size() == 1 ? candidates.front() : nullptr;
    return diagnostic;
}

} // namespace

bool looksLikePassLog(std::string_view text)
{
    return contains(text, opening);
}

std::string bannerAfter(std::string_view pass)
{
    return fmt::format("{}After {} //----- //\n", opening, oneLine(pass));
}

PassLog::PassLog(std::string text) : text_(std::move(text))
{
    for (std::size_t at = 0; (at = text_.find(opening, at)) != nowhere; ++at)
        addSection(at);
    for (Section& section : sections_)
        section.printed = functionPrintedIn(std::string_view(text_).substr(section.begin, section.end - section.begin));
    namePasses();
}

void PassLog::addSection(std::size_t start)
{
    const std::string_view text = text_, banner = before(before(text.substr(start + opening.size()), "\n"), "//--");
    const std::size_t counted = sections_.empty() ? 0 : std::min(sections_.back().begin, start);
    const auto line = static_cast<int>(std::ranges::count(text.substr(counted, start - counted), '\n'));
    if (!sections_.empty())
        sections_.back().end = std::max(start, sections_.back().begin);
    sections_.push_back({passOf(after(banner, " ")), std::min(text.find('\n', start), text.size()), text.size(),
                         banner.starts_with("Before"), contains(before(banner, "{"), " Failed")});
    const std::string_view scope = after(banner, "operation: @");
    dumps_.push_back(
        {{}, std::string(scope.substr(0, scope.rfind(')'))), (dumps_.empty() ? 1 : dumps_.back().line) + line});
}

void PassLog::namePasses()
{
    const bool isBeforeOnly =
        std::ranges::all_of(sections_, [](const Section& each) { return each.isBefore || each.failed; });
    std::map<std::string, std::size_t> lastOn; // By function, with "" for the module.
    std::string previousFunction;
    for (std::size_t index = 0; index < sections_.size(); ++index) {
        const Section& section = sections_[index];
        Dump& dump = dumps_[index];
        dump.function = section.printed.empty() ? dump.function : section.printed;
        const std::string ranOn = dump.function;
        dump.pass = section.isBefore ? "before " + section.banner : section.banner;
        if (section.isBefore && isBeforeOnly) {
            const auto last = lastOn.contains(section.printed) ? lastOn.find(section.printed) : lastOn.find("");
            const bool showsAll = section.printed.empty() && index > 0;
            dump.pass = showsAll       ? sections_[index - 1].banner
                : last != lastOn.end() ? sections_[last->second].banner
                                       : "input";
            dump.function = showsAll ? previousFunction : dump.function;
        }
        if (ranOn.empty())
            lastOn.clear();
        lastOn[ranOn] = index;
        previousFunction = ranOn;
    }
}

/// The dumps that make up the module at a dump. Where several have a symbol, the first of them counts.
std::vector<std::size_t> PassLog::sectionsFor(std::size_t index) const
{
    std::vector<std::size_t> found;
    std::set<std::string_view> functions;
    const auto take = [&](std::size_t each) {
        if (functions.insert(sections_[each].printed).second)
            found.push_back(each);
    };
    std::size_t first = index, next = index;
    for (take(first); !sections_[first].printed.empty() && first > 0;)
        take(--first);
    if (first == index && sections_[index].printed.empty())
        return found;
    // What no earlier dump shows, or shows only as it was before the last pass on the module, is taken from a later
    // one.
    const bool hasModule = sections_[first].printed.empty();
    if (hasModule && !sections_[first].isBefore)
        return found;
    if (hasModule) {
        found.pop_back();
        functions.erase("");
    }
    while (++next < sections_.size() && !sections_[next].printed.empty())
        take(next);
    if (hasModule)
        found.push_back(first);
    if (next < sections_.size())
        found.push_back(next);
    return found;
}

Graph PassLog::graphAt(std::size_t index, const Progress& progress) const
{
    std::deque<Module> modules;
    std::vector<Member> members;
    std::set<std::string> symbols;
    const Module* outer = nullptr;
    for (const std::size_t each : sectionsFor(index)) {
        const Section& section = sections_[each];
        Scanner scanner(std::string_view(text_).substr(0, section.end), section.begin);
        try {
            modules.push_back(parseModule(scanner, true, progress));
        } catch (const SyntaxError& error) {
            const auto lines =
                std::ranges::count(std::string_view(text_).substr(section.begin, error.offset - section.begin), '\n');
            if (each <= index)
                throw Error({{}, dumps_[each].line + static_cast<int>(lines)}, error.what());
            continue;
        }
        if (each > index && modules.back().isCutShort)
            continue;
        outer = outer == nullptr || (section.printed.empty() && each <= index) ? &modules.back() : outer;
        for (const Member& member : membersOf(modules.back())) {
            // A later module may have been lowered, so it only lends globals, and functions that are still of their
            // kind.
            const std::string symbol = symbolOf(*member.operation);
            const bool isLent = each > index && section.printed.empty();
            if ((!isLent || member.operation->name == "memref.global"
                 || (!members.empty() && member.operation->name == members.front().operation->name))
                && (symbol.empty() || symbols.insert(symbol).second))
                members.push_back(member);
        }
    }
    std::ranges::stable_sort(members, {}, [](const Member& member) { return symbolOf(*member.operation); });
    const std::size_t above = index > 0 ? sections_[index - 1].begin : 0;
    const Diagnostic diagnostic = sections_[index].failed
        ? diagnosticIn(std::string_view(text_).substr(above, sections_[index].begin - above), sections_[index].banner,
                       members)
        : Diagnostic();
    try {
        return buildGraph(*outer, members, diagnostic, progress);
    } catch (const SyntaxError& error) {
        throw Error({{}, dumps_[index].line}, error.what());
    }
}

std::vector<std::string> PassLog::notices() const
{
    if (!sections_.front().isBefore)
        return {fmt::format("The log lacks the input of its first pass, {}, which is therefore not checked. Add "
                            "--mlir-print-ir-before-all to have it.",
                            sections_.front().banner)};
    if (sections_.back().isBefore)
        return {fmt::format("The log lacks the result of its last pass, {}.", sections_.back().banner)};
    return {};
}

} // namespace fuselens::formats::mlir
