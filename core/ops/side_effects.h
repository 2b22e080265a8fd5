#pragma once

#include "core/ops/call.h"

/// What PyTorch's calls do beyond what their operands and traits show.
namespace fuselens::ops {

enum class ModeSwitch : std::uint8_t { None, EntersAutocast, LeavesAutocast, Other };

/// Whether the node is one of Dynamo's or TorchScript's markers, which change how all later calls run: autocast,
/// no_grad, inference mode, the default dtype and so on.
ModeSwitch modeSwitchOf(const Node& node);

/// Whether the call runs its body under autocast.
bool autocastsBody(const Call& call);

/// False if writesBySchema() is certain to be empty, which spares binding the call.
bool mayWriteBySchema(const Meaning& meaning);
/// The operands that a call may write though its name does not end in '_' and it has no `out`.
std::vector<ValueId> writesBySchema(const Call& call);

/// Whether the value is a buffer that an exported program may update. One that has been functionalized writes nothing,
/// and returns the new values ahead of the user's outputs, so this goes by whether such an output has the buffer's
/// type.
bool mayBeUpdatedByOutput(const Graph& graph, ValueId value);

/// Whether it asserts only the dtype, shape or device of its one operand, as export does ahead of every `to`.
bool assertsMetadata(const Node& node);

/// Whether a constant's dump may show less than it holds, so that two which look alike need not be equal.
bool isRoundedInPrint(const Graph& graph, const Node& node);

} // namespace fuselens::ops
