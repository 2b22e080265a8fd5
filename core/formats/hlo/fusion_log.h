#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace fuselens::formats::hlo {

/// What TF_CPP_VMODULE=instruction_fusion=2 logs. Instructions go by the names that they had before the pass.
struct FusionLog {
    struct Refusal {
        std::string producer, consumer, guard, sentence;
    };

    explicit FusionLog(std::string_view text);

    /// For the instruction that became a fusion's root, those that went in after it, in order.
    std::map<std::string, std::vector<std::string>> merges;
    std::vector<Refusal> refusals;
};

bool looksLikeFusionLog(std::string_view text);

} // namespace fuselens::formats::hlo
