#pragma once

#include "core/ir/node.h"

#include <array>
#include <string_view>

namespace fuselens::formats::flg {

/// The word that starts a node other than a plain function call.
struct Keyword {
    std::string_view word;
    NodeKind kind;
    Form form = Form::Function;
};

inline constexpr auto keywords = std::to_array<Keyword>({
    {"input", NodeKind::Input},
    {"parameter", NodeKind::Parameter},
    {"constant", NodeKind::Constant},
    {"return", NodeKind::Output},
    {"method", NodeKind::Call, Form::Method},
    {"module", NodeKind::Call, Form::Module},
    {"group", NodeKind::Call, Form::Group},
    {"pattern", NodeKind::Call, Form::Pattern},
    {"lookup", NodeKind::Call, Form::Lookup},
    {"subroutine", NodeKind::Call, Form::Subroutine},
});

/// Starts the line that describes a value with no producer.
inline constexpr std::string_view danglingKeyword = "dangling";

} // namespace fuselens::formats::flg
