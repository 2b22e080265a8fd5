#pragma once

#include "core/ir/graph.h"

#include <map>
#include <string>
#include <vector>

namespace fuselens::formats {

/// What Inductor wrote about one graph. Any part may be missing.
struct ScheduleTexts {
    std::string fusionLog{};  ///< The messages of TORCH_LOGS=fusion, without the logger's prefix.
    std::string irBefore{};   ///< ir_pre_fusion.txt
    std::string irAfter{};    ///< ir_post_fusion.txt
    std::string code{};       ///< output_code.py
    std::string provenance{}; ///< inductor_provenance_tracking_node_mappings.json

    bool empty() const { return fusionLog.empty() && irBefore.empty() && irAfter.empty() && code.empty(); }
};

/// How Inductor lowered a graph to operations, merged those into kernels, and generated code for them.
struct Schedule {
    struct Access {
        std::string buffer;
        std::optional<double> elements{}; ///< How many the loops go over, if that is a number.
    };
    struct Operation {
        std::string name;                   ///< "op3"
        std::string kind{};                 ///< "pointwise", "reduction", "template", "extern", "result" or "nop"
        std::vector<std::string> origins{}; ///< FX nodes.
        std::string ranges{}, body{}, callee{};
        std::vector<Access> reads{}, writes{};

        bool isGenerated() const { return kind != "extern" && kind != "result" && kind != "nop"; }
    };
    struct Buffer {
        Type type{};
        std::vector<std::string> users{}; ///< Operations, and "OUTPUT".
    };
    /// Its sides go by the scheduler's names, such as "op3_op4".
    struct Pair {
        std::string a, b;
        std::string reason{};        ///< Of a refusal.
        std::size_t mergesAhead = 0; ///< How many merges had been made by then.
    };
    /// One call in the generated wrapper.
    struct Call {
        std::string name, code;
        std::vector<std::string> buffers{}, nodes{};
    };

    /// Throws Error if no operation can be found.
    explicit Schedule(ScheduleTexts given);

    ScheduleTexts texts;
    std::vector<Operation> operations; ///< In the order of lowering.
    std::map<std::string, Buffer> buffers;
    std::vector<Pair> merges, refusals;
    std::vector<std::vector<std::size_t>> groups; ///< The operations of each kernel.
    std::vector<Call> calls;

    /// The operations in a name such as "op3_op4".
    std::vector<std::size_t> operationsIn(std::string_view name) const;
    std::string nameOf(const std::vector<std::size_t>& group) const;
    /// The call that runs a group, or null.
    const Call* callOf(const std::vector<std::size_t>& group) const;
    bool hasOrigins() const;
    /// A sentence for each thing that the files lack, with the setting that would record it.
    std::vector<std::string> gaps() const;

    /// A node for each operation, and an edge for each buffer.
    Graph graph() const;

private:
    friend class ScheduleReader;

    std::map<std::string, std::size_t, std::less<>> places_; ///< Of operations.
    std::map<std::string, std::size_t> firstCalls_;          ///< By buffer.
};

/// What Inductor's reason for not fusing means, and a short name for it.
struct Explanation {
    std::string_view guard, text;
};
Explanation explainRefusal(std::string_view reason);

} // namespace fuselens::formats
