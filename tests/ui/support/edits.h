#pragma once

#include "tests/ui/support/shown_window.h"

/// What the tests of editing and of workspaces both do.
namespace fuselens::testing {

/// `.flg` lines: two runs of pointwise operators with a matrix product between.
inline const std::string chain =
    "%x: f32[4,4] = input\n%a = torch.sin(%x)\n%b = torch.cos(%a)\n%m = torch.matmul(%b, %x)\n"
    "%c = torch.tanh(%m)\n%d = torch.abs(%c)\nreturn %d";

/// Presses a key, and waits for what follows.
void act(const ShownWindow& shown, Qt::Key key, Qt::KeyboardModifiers modifiers = {});
void bypass(const ShownWindow& shown, std::string_view name);

} // namespace fuselens::testing
