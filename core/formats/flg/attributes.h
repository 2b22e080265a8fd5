#pragma once

#include "core/formats/flg/tokens.h"
#include "core/ir/attribute.h"

#include <functional>

namespace fuselens::formats::flg {

struct AttributeReader {
    Line& line;
    /// Reads what follows '%'. Without it, operands are refused.
    std::function<Attribute()> operand{};
    const std::vector<Tensor>* held = nullptr;

    Attribute attribute(int depth = 0) const;
    Argument argument(int depth = 0) const;
    /// Arguments up to and with `closer`.
    Arguments arguments(char closer, int depth = 0) const;
};

struct AttributeWriter {
    std::string& text;
    /// Appends a reference to the operand in a slot.
    std::function<void(std::uint32_t slot)> operand{};
    std::vector<Tensor>* held = nullptr;

    void attribute(const Attribute& value) const;
    /// Separated by commas, with no brackets around them.
    void arguments(const Arguments& list) const;
};

} // namespace fuselens::formats::flg
