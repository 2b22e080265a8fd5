#pragma once

#include "core/ir/graph.h"

#include <onnx/onnx_pb.h>

#include <string>
#include <string_view>
#include <vector>

/// How a model survives a save. The reader takes out of each message what the IR can hold, and keeps the rest, unknown
/// fields included, as the record's *remainder*. The writer starts from the remainder and fills it in again.
namespace fuselens::formats {

using Message = google::protobuf::Message;

/// Adds nothing if the message is empty.
void keepRemainder(const Message& message, Arguments& declared);
void restoreRemainder(const Arguments& declared, Message& message);
/// Allows the nesting that the limits do. On failure `message` holds what came before the fault.
bool parseMessage(std::string_view bytes, Message& message);

/// The key in Value::declared of a result that stands for an optional output left out.
inline constexpr std::string_view omittedKey = "omitted";

/// The body of a local function keeps its listing as it was read, which tells whether it is still as the model defines
/// it.
inline constexpr std::string_view listingKey = "as-read";
std::string listingOf(const Graph& graph, BlockId body);
/// A `.flg` file of release 0.1 keeps only a hash of that.
inline constexpr std::string_view fingerprintKey = "fingerprint";
std::int64_t fingerprint(const Graph& graph, BlockId body);

inline constexpr std::string_view defaultDomain = "ai.onnx";

/// Numbers of fields that are newer than the message classes.
enum class NewField { NodeOverload = 8, NodeMetadata = 9, FunctionDefaults = 11, FunctionOverload = 13 };
std::vector<std::string_view> newFields(const Message& message, NewField field);
void eraseNewField(Message& message, NewField field);

Type typeOf(const onnx::TypeProto& proto);
/// Empty for a type that ONNX cannot express.
onnx::TypeProto protoOf(const Type& type);

} // namespace fuselens::formats
