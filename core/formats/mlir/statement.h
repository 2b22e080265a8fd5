#pragma once

#include "core/formats/mlir/attributes.h"
#include "core/formats/mlir/tokens.h"

/// What an operation's text says, the same for its generic and its custom form.
namespace fuselens::formats::mlir {

struct Statement {
    /// `types` are those of the uses, as they are spelled.
    Statement(const Operation& parsed, const Module& within, std::vector<std::string> types);

    const Operation& operation;
    const Module& module;
    const Tokens tokens; ///< After the name.
    const std::vector<std::string> operandTypes;

    /// Under the names that the operator's signature has. An Operand's slot is the number of a use.
    Arguments attributes;
    std::vector<std::size_t> operandOrder, parameterOrder; ///< Empty where the text has them in order.
    std::vector<std::string> resultTypes;                  ///< Empty strings where they cannot be told.
    std::vector<std::string> parameterTypes;
    std::string impliedRegion;   ///< The text of a body that is not printed.
    std::size_t outputs = 0;     ///< Of a linalg operation: how many of its operands, the last, it writes.
    std::string_view constant{}; ///< The text of its value, if it is a constant.

    bool is(std::string_view names) const { return isOneOf(operation.name, names); }
    /// The token `distance` after the first that is `word`; empty if there is none.
    std::string_view following(std::string_view word, std::size_t distance = 1) const;
    /// The groups in square brackets ahead of the types.
    Tokens lists() const;
    /// Removes an attribute and returns it; None if it is not there.
    Attribute take(std::string_view name);
    void set(std::string_view name, Attribute value) { setArgument(attributes, name, std::move(value)); }
    void rename(std::string_view from, std::string_view to);
};

// Each of these knows the operations of some dialects.
void readStableHlo(Statement& statement);
void readLinalg(Statement& statement);
void readMemoryAndLoops(Statement& statement);

} // namespace fuselens::formats::mlir
