#pragma once

#include "core/formats/safe_names.h"

#include <set>

namespace fuselens::formats::fx {

/// Whether a value or function may have this name in the Python that we write.
bool isFreeName(std::string_view name);

/// Writes nodes and literals as Python expressions. Whatever of a file's text is not a plain name ends up in a string.
class ExpressionWriter {
public:
    ExpressionWriter(const Graph& graph, SafeNames& names) : graph_(graph), names_(names) {}

    /// Of a node that has no body.
    std::string call(const Node& node);
    /// The node's arguments, separated by commas.
    std::string arguments(const Node& node, std::size_t first = 0);
    /// `node` holds the operands that it may mention.
    std::string literal(const Attribute& value, const Node& node = {});
    /// self.a.b, or getattr(self.a, '0').
    static std::string attribute(std::string_view path);

    /// The imports and definitions that the expressions so far need.
    std::string prelude() const;
    void requireAttach() { helpers_.insert("attach"); }

private:
    std::optional<std::string> special(const Attribute& value, const Node& node);
    std::optional<std::string> operatorSyntax(const Node& node);
    std::string callByName(std::string_view function, const std::string& arguments);
    std::string tensor(const Tensor& value);

    const Graph& graph_;
    SafeNames& names_;
    std::set<std::string_view> helpers_;
    std::set<std::string> aliases_;
};

} // namespace fuselens::formats::fx
