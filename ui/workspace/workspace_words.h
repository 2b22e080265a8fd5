#pragma once

#include <array>

/// Words of the workspace format that its reader and its writer share.
namespace fuselens::ui {

inline constexpr const char* versionKey = "fuselens_workspace";
/// In the order of trace::Stage::Kind.
inline constexpr std::array stageKinds{"pass", "dump", "external", "edit"};
/// In the order of Sides.
inline constexpr std::array sideNames{"both", "before", "after"};

} // namespace fuselens::ui
