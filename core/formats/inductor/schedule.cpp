#include "core/formats/inductor/schedule.h"

#include "core/formats/text/strings.h"
#include "core/ir/graph_builder.h"
#include "core/ops/conventions.h"

#include <algorithm>

namespace fuselens::formats {

std::vector<std::size_t> Schedule::operationsIn(std::string_view name) const
{
    std::vector<std::size_t> found;
    for (const std::string_view part : split(name, '_')) {
        if (const auto place = places_.find(part); place != places_.end())
            found.push_back(place->second);
    }
    return found;
}

std::string Schedule::nameOf(const std::vector<std::size_t>& group) const
{
    std::string name;
    for (const std::size_t member : group)
        appendItem(name, operations[member].name, "_");
    return name;
}

const Schedule::Call* Schedule::callOf(const std::vector<std::size_t>& group) const
{
    for (const std::size_t member : group) {
        const Operation& operation = operations[member];
        // An operation and its buffer have one number, and the first call that names a buffer is what fills it.
        const std::string buffer = !operation.writes.empty() ? operation.writes.front().buffer
            : operation.name.starts_with("op")               ? "buf" + operation.name.substr(2)
                                                             : operation.name;
        const auto first = firstCalls_.find(buffer);
        if (first != firstCalls_.end() && operation.kind != "nop" && operation.kind != "result"
            && operation.isGenerated() != contains(calls[first->second].name, "."))
            return &calls[first->second];
    }
    return nullptr;
}

bool Schedule::hasOrigins() const
{
    return std::ranges::any_of(operations, [](const Operation& operation) { return !operation.origins.empty(); });
}

std::vector<std::string> Schedule::gaps() const
{
    std::vector<std::string> found;
    if (texts.fusionLog.empty())
        found.emplace_back("TORCH_LOGS=fusion would record the order of the merges, the reasons for not fusing, and "
                           "each operation's FX nodes.");
    if (texts.irBefore.empty() && texts.irAfter.empty())
        found.emplace_back("TORCH_LOGS=ir_pre_fusion would record the loop bodies and buffers.");
    if (texts.fusionLog.empty() && texts.irAfter.empty() && !texts.irBefore.empty())
        found.emplace_back("TORCH_LOGS=ir_post_fusion would record what was merged.");
    if (texts.code.empty())
        found.emplace_back("TORCH_LOGS=output_code would record the generated code.");
    return found;
}

Graph Schedule::graph() const
{
    GraphBuilder builder;
    std::map<std::string, ValueId> values;
    const auto define = [&](const std::string& name) {
        const auto buffer = buffers.find(name);
        return values[name] = builder.addValue({name, buffer != buffers.end() ? buffer->second.type : Type()});
    };
    NodeId lastInput;
    Node output{.kind = NodeKind::Output};
    for (const Operation& operation : operations) {
        const std::string_view callee = std::string_view(operation.callee).substr(0, operation.callee.find(".default"));
        Node node{.name = operation.name,
                  .op = Symbol("inductor."
                               + (callee.empty() ? operation.kind : std::string(callee.substr(callee.rfind('.') + 1)))),
                  .declared = {{Symbol(ops::placeholderKey), Attribute::boolean(true)}}};
        for (const Access& read : operation.reads) {
            if (!values.contains(read.buffer))
                lastInput = builder.insert({.kind = NodeKind::Input, .results = {define(read.buffer)}},
                                           {Graph::root, lastInput});
            if (std::ranges::count(node.operands, values[read.buffer]) == 0)
                node.addPositional(values[read.buffer]);
        }
        for (const Access& write : operation.writes) {
            if (values.contains(write.buffer))
                continue;
            node.results.push_back(define(write.buffer));
            if (buffers.contains(write.buffer) && std::ranges::count(buffers.at(write.buffer).users, "OUTPUT") > 0)
                output.addPositional(node.results.back());
        }
        if (node.results.empty())
            node.results = {define(operation.name + "_result")};
        builder.append(std::move(node));
    }
    builder.append(std::move(output));
    return std::move(builder).finish();
}

Explanation explainRefusal(std::string_view reason)
{
    static constexpr std::pair<std::string_view, Explanation> known[] = {
        {"no shared data",
         {"no-shared-data", "They read and write no buffer in the same order, so one loop would save no traffic."}},
        {"intermediate nodes", {"node-between", "Another operation has to run after the first and before the second."}},
        {"memory deps did not match",
         {"other-index", "The second reads the first's result at another index than the one just written."}},
        {"extern or nop",
         {"library-call", "One of them is a call into a library, whose loops Inductor does not write."}},
        {"must go before", {"order", "The first of the two depends on the second."}},
        {"numel", {"other-size", "Their loops go over different numbers of elements, or reduce different ones."}},
        {"tiling", {"other-tiling", "They would be cut into different tiles."}},
        {"exceeds max fusion", {"too-large", "The kernel would have more operations than max_fusion_size allows."}},
        {"peak memory", {"peak-memory", "They are far apart, and joining them would keep more buffers alive."}},
        {"too far", {"peak-memory", "They are far apart, and joining them would keep more buffers alive."}},
        {"score_fusion_memory_threshold", {"small-saving", "They share too few bytes for it to be worth it."}},
        {"device mismatch", {"other-device", "They run on different devices."}},
        {"prologue", {"prologue", "The work would have to go ahead of a product's template, which does not allow it."}},
        {"epilogue", {"epilogue", "The work would have to go after a product's template, which does not allow it."}},
        {"foreach", {"foreach", "A foreach kernel fuses only with one whose list pairs off with its own."}},
        {"register spilling", {"spills", "When it was tried, a kernel ran out of registers."}},
        {"will create cycle", {"would-cycle", "The fused kernel would have to wait for its own result."}},
        {"explicit disabled", {"switched-off", "Fusion was switched off for this buffer."}}};
    const auto* const found =
        std::ranges::find_if(known, [&](const auto& entry) { return contains(reason, entry.first); });
    return found != std::end(known) ? found->second : Explanation{"other", ""};
}

} // namespace fuselens::formats
