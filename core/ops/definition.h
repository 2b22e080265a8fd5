#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace fuselens::ops {

/// A broad kind of operator, for colouring and for grouping lists.
enum class Family : std::uint8_t {
    Unknown,
    Elementwise,
    Activation,
    Reduction,
    Matrix,
    Convolution,
    Pooling,
    Normalization,
    Layout, ///< Views, and whatever else only moves cells about.
    Indexing,
    Creation,
    Structure, ///< Sizes, containers, attributes and assertions.
    Control,
    Fused,
};

/// "elementwise", "activation" and so on.
std::string_view nameOf(Family family);

/// What a pass may assume of a call. These combine with |.
enum Trait : std::uint16_t {
    Plain = 0,
    Elementwise = 1U << 0U,     ///< Each cell of the result needs only the same cell of each broadcast operand.
    MayAlias = 1U << 1U,        ///< The result can share storage with "input": views, cast, contiguous, dropout.
    View = 1U << 2U,            ///< Runs no kernel. Always comes with MayAlias.
    Container = 1U << 3U,       ///< The result can hold, or share storage with, any operand.
    InPlace = 1U << 4U,         ///< Writes Call::written() and returns it.
    Random = 1U << 5U,          ///< Two calls give different results.
    Effect = 1U << 6U,          ///< Asserts, raises, prints or updates state, so it stays even with no user.
    ParameterAccess = 1U << 7U, ///< Reads an attribute of a module: prim::GetAttr.
    Bookkeeping = 1U << 8U,     ///< Touches no cells: sizes, tuples, guards.
    ControlFlow = 1U << 9U,     ///< Runs nested graphs as branches or loops.
    Opaque = 1U << 10U,         ///< Nothing is known of it.
    WritesMemory = 1U << 11U,   ///< Writes buffers among its operands. Always comes with Effect.
};

constexpr Trait operator|(Trait a, Trait b)
{
    return static_cast<Trait>(static_cast<unsigned>(a) | static_cast<unsigned>(b));
}

/// One operator, however it is spelled. Definitions last as long as the program, so they compare by address.
struct Definition {
    std::string name; ///< Mostly ATen's: "add", "conv2d", "batch_norm", "permute". Every conversion is "cast".
    Family family = Family::Unknown;
    Trait traits = Plain; ///< Those of every call; Call::has() adds what the spelling and arguments say.
    std::vector<std::string> arguments{}; ///< The names that Call knows them by, in order.
    std::size_t required = 0;             ///< How many of the first `arguments` have no default.
    std::vector<std::string> spellings{}; ///< "torch.add", "operator.add", "nn.ReLU", "onnx.Add", "numpy.add"
};

/// What a node does, its arguments apart.
struct Meaning {
    /// Null for an opaque call, for a fused node and for any node that is no Call.
    const Definition* definition = nullptr;
    Family family = Family::Unknown;
    Trait traits = Plain;

    /// The definition's name, or empty.
    std::string_view name() const { return definition != nullptr ? definition->name : std::string_view(); }
    bool is(std::string_view canonical) const { return name() == canonical; }
    bool has(Trait any) const { return (traits & any) != 0; }

    bool operator==(const Meaning&) const = default;
};

/// Every operator, by name.
const std::vector<const Definition*>& definitions();

/// By canonical name or by any spelling: "relu", "ReLU", "F.relu", "aten.relu_", "Relu", "Conv2d". Null if unknown.
const Definition* findDefinition(std::string_view spelling);

/// Whether a call of `actual` is what a user means by `wanted`. Beyond equality, "convolution" (ONNX's Conv) covers
/// conv1d to conv3d, and likewise "conv_transpose", "max_pool" and "avg_pool".
bool covers(const Definition& wanted, const Definition& actual);

/// The torch.nn classes that have a definition, sorted.
std::vector<std::string> moduleClasses();

} // namespace fuselens::ops
