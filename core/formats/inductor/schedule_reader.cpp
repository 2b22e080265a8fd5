#include "core/base/error.h"
#include "core/formats/fx/annotations.h"
#include "core/formats/inductor/schedule.h"
#include "core/formats/inductor/wrapper_code.h"
#include "core/formats/text/strings.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <set>

namespace fuselens::formats {

namespace {

using Operation = Schedule::Operation;

std::string_view between(std::string_view text, std::string_view opening, std::string_view closing)
{
    return before(after(text, opening), closing);
}

/// Of "[MemoryDep('buf0', c0, {c0: 24}), StarDep(name='buf5', mode=None)]". A WeakDep only orders two operations.
void addAccesses(std::string_view list, std::vector<Schedule::Access>& accesses)
{
    for (const std::string_view item : splitItems(after(list.substr(0, list.rfind(']')), "["))) {
        if (item.starts_with("WeakDep"))
            continue;
        Schedule::Access access{std::string(between(item, "'", "'"))};
        if (item.starts_with("MemoryDep")) {
            const std::string_view index = between(item, "', ", ", {");
            access.elements = 1;
            for (const std::string_view range : splitItems(between(item, "{", "}"))) {
                const std::optional<double> length = parseReal(trimmed(after(range, ":")));
                if (access.elements && (contains(index, before(range, ":")) || contains(index, "tmp")))
                    access.elements = length ? std::optional(*access.elements * *length) : std::nullopt;
            }
        }
        accesses.push_back(std::move(access));
    }
}

/// Of "FixedLayout('cpu', torch.float32, size=[4, 6], stride=[6, 1])".
Type typeOfLayout(std::string_view layout)
{
    if (!contains(layout, "size=["))
        return {};
    const std::string_view torchName = between(layout, "torch.", ",");
    Shape shape;
    std::ranges::transform(splitItems(between(layout, "size=[", "], stride")), std::back_inserter(shape), fx::extentOf);
    return Type::tensor(dtypeNamed(torchName).value_or(DType::Unknown), std::move(shape));
}

std::string kindOfClass(std::string_view text)
{
    return contains(text, "MultiOutput)")                                                    ? "result"
        : text.starts_with("Extern")                                                         ? "extern"
        : text.starts_with("Nop")                                                            ? "nop"
        : contains(text, "Template")                                                         ? "template"
        : contains(text, "Reduction(") || contains(text, "Scan(") || contains(text, "Sort(") ? "reduction"
                                                                                             : "pointwise";
}

} // namespace

class ScheduleReader {
public:
    explicit ScheduleReader(Schedule& schedule) : schedule_(schedule) {}

    void read()
    {
        const ScheduleTexts& texts = schedule_.texts;
        readIr(texts.irBefore.empty() ? texts.irAfter : texts.irBefore);
        readLog();
        schedule_.calls = callsOfWrapper(texts.code, texts.provenance);
        if (schedule_.operations.empty())
            takeCallsAsOperations();
        if (schedule_.operations.empty())
            throw Error("Inductor's files name no operation");
        for (std::size_t index = 0; index < schedule_.calls.size(); ++index) {
            for (const std::string& buffer : schedule_.calls[index].buffers)
                schedule_.firstCalls_.try_emplace(buffer, index);
        }
        findGroups();
    }

private:
    Operation& operation(std::string_view name)
    {
        const auto [entry, isNew] = schedule_.places_.try_emplace(std::string(name), schedule_.operations.size());
        if (isNew)
            schedule_.operations.push_back({entry->first});
        return schedule_.operations[entry->second];
    }

    void readIr(std::string_view text)
    {
        const std::vector<std::string_view> lines = split(text, '\n');
        std::string name;
        for (std::size_t index = 0; index < lines.size(); ++index) {
            const std::string_view line = lines[index], head = before(line, ": ");
            if (isIdentifier(head) && contains(after(line, ": "), "SchedulerNode(")) {
                name = isFusedClass(after(line, ": ")) ? "" : head;
                if (!name.empty())
                    operation(name).kind = kindOfClass(after(line, ": "));
                continue;
            }
            if (name.empty() || line.empty() || isBlank(line.front()) || line == "]")
                continue;
            std::string statement(line);
            while (index + 1 < lines.size() && !lines[index + 1].empty() && isBlank(lines[index + 1].front()))
                statement.append("\n").append(lines[++index]);
            readStatement(operation(name), statement);
        }
    }

    static bool isFusedClass(std::string_view text)
    {
        return contains(before(text, "("), "Fused") || text.starts_with("Foreach") || text.starts_with("Grouped");
    }

    void readStatement(Operation& operation, std::string_view statement)
    {
        const std::string_view key = before(statement, " = "), value = after(statement, " = ");
        if (statement.starts_with("class ")) {
            for (const std::string_view line : split(after(statement, "\n"), '\n'))
                operation.body.append(line.substr(std::min<std::size_t>(4, line.size()))).append("\n");
            if (operation.kind == "pointwise" && contains(statement, "ops.reduction("))
                operation.kind = "reduction";
        } else if (key.ends_with(".writes")) {
            addAccesses(value, operation.writes);
        } else if (key.ends_with("met_dependencies")) {
            addAccesses(value, operation.reads);
        } else if (key.ends_with(".sizes")) {
            const std::vector<std::string_view> parts =
                splitItems(value.substr(0, value.rfind(')')).substr(value.empty() ? 0 : 1));
            if (parts.size() == 2)
                operation.ranges =
                    parts[1] == "[]" ? std::string(parts[0]) : fmt::format("{}, reducing {}", parts[0], parts[1]);
        } else if (key.ends_with(".node.kernel") && value != "None") {
            operation.callee = value;
        } else if (key.ends_with("_layout")) {
            schedule_.buffers[std::string(key.substr(0, key.rfind('_')))].type = typeOfLayout(value);
        } else if (key.ends_with(".outputs")) {
            readOutputs(value);
        }
    }

    void readOutputs(std::string_view text)
    {
        Schedule::Buffer* buffer = nullptr;
        for (std::string_view line : split(text, '\n')) {
            line = trimmed(line);
            if (contains(line, ".layout = ")) {
                buffer = &schedule_.buffers[std::string(before(line, "."))];
                buffer->type = typeOfLayout(line);
            }
            for (; buffer != nullptr && contains(line, "NodeUser(node="); line = after(line, "NodeUser(node=")) {
                const std::string_view user = after(line, "NodeUser(node=");
                buffer->users.emplace_back(user.starts_with("OUTPUT") ? "OUTPUT" : between(user, "'", "'"));
            }
        }
    }

    void readLog()
    {
        std::set<std::tuple<std::string_view, std::string_view, std::string_view>> said;
        for (std::string_view line : split(schedule_.texts.fusionLog, '\n')) {
            line = trimmed(line);
            if (line.starts_with("fusing ")) {
                schedule_.merges.push_back({std::string(between(line, " ", " ")), std::string(after(line, " with "))});
            } else if (line.starts_with("cannot fuse ") && contains(line, " with ")) {
                const std::string_view a = between(line, "fuse ", " with "), b = between(line, " with ", ": ");
                if (said.emplace(a, b, after(line, ": ")).second)
                    schedule_.refusals.push_back(
                        {std::string(a), std::string(b), std::string(after(line, ": ")), schedule_.merges.size()});
            } else if (before(line, "(").ends_with("SchedulerNode")) {
                readCandidate(line);
            }
        }
    }

    /// "SchedulerNode(name='op0'), Reduction(['[16]', 'sum', 'origins=OrderedSet([mean, pow_1])', ...". A foreach
    /// kernel is a group from the start, and lists its members in the same way.
    void readCandidate(std::string_view line)
    {
        if (isFusedClass(line)) {
            std::string members(after(line, "snodes: "));
            std::erase(members, '\\');
            for (std::string_view rest = members; contains(rest, "SchedulerNode(name="); rest = after(rest, "(name=")) {
                const std::string_view member = rest.substr(rest.find("SchedulerNode(name="));
                if (!schedule_.places_.contains(between(member, "'", "'")))
                    readCandidate(member.substr(0, member.find("SchedulerNode(name=", 1)));
            }
            candidateGroups_.emplace_back(between(line, "nodes=", ")"));
            return;
        }
        Operation& read = operation(between(line, "name='", "'"));
        const std::string_view head = before(line, "origins=");
        if (read.kind.empty())
            read.kind = kindOfClass(head);
        if (read.ranges.empty() && contains(head, "(['["))
            read.ranges = (read.kind == "reduction" ? "reducing " : "") + std::string(between(head, "(['", "'"));
        if (!read.origins.empty())
            return;
        const std::string_view origins = after(line, "origins=");
        for (const std::string_view origin :
             splitItems(origins.starts_with('{') ? between(origins, "{", "}") : between(origins, "[", "]")))
            read.origins.emplace_back(origin);
    }

    void takeCallsAsOperations()
    {
        for (const Schedule::Call& call : schedule_.calls) {
            const bool isLibrary = contains(call.name, ".");
            Operation& made = operation(fmt::format("call{}", schedule_.operations.size()));
            made = {made.name, isLibrary ? "extern" : "generated", call.nodes, {}, {}, call.name};
            schedule_.firstCalls_[made.name] = schedule_.operations.size() - 1;
        }
    }

    /// Adds the merges that the log does not show: all of them, if there is only the IR.
    void findGroups()
    {
        std::vector<std::vector<std::size_t>> members(schedule_.operations.size());
        std::vector<std::size_t> home(members.size());
        for (std::size_t index = 0; index < members.size(); ++index)
            members[home[index] = index] = {index};
        const auto join = [&](std::size_t a, std::size_t b) {
            for (const std::size_t member : std::exchange(members[b], {}))
                members[home[member] = a].push_back(member);
        };
        std::erase_if(schedule_.merges, [&](const Schedule::Pair& merge) {
            const std::vector<std::size_t> both = schedule_.operationsIn(merge.a + "_" + merge.b);
            const std::size_t first = both.empty() ? 0 : home[both.front()];
            const bool isVoid = std::ranges::all_of(both, [&](std::size_t each) { return home[each] == first; });
            for (const std::size_t each : both) {
                if (home[each] != first)
                    join(first, home[each]);
            }
            return isVoid;
        });
        for (const std::string_view line : split(schedule_.texts.irAfter, '\n')) {
            if (isIdentifier(before(line, ": ")) && isFusedClass(after(line, ": ")))
                candidateGroups_.emplace_back(before(line, ": "));
        }
        for (const std::string& name : candidateGroups_) {
            const std::vector<std::size_t> group = schedule_.operationsIn(name);
            for (const std::size_t each : group) {
                if (const std::size_t a = home[group.front()], b = home[each]; a != b) {
                    schedule_.merges.push_back({schedule_.nameOf(members[a]), schedule_.nameOf(members[b])});
                    join(a, b);
                }
            }
        }
        std::erase(members, std::vector<std::size_t>());
        schedule_.groups = std::move(members);
    }

    Schedule& schedule_;
    std::vector<std::string> candidateGroups_;
};

Schedule::Schedule(ScheduleTexts given) : texts(std::move(given))
{
    ScheduleReader(*this).read();
}

} // namespace fuselens::formats
