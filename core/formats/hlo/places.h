#pragma once

#include "core/formats/text/scanner.h"
#include "core/ir/node.h"

#include <map>

namespace fuselens::formats::hlo {

/// "jit(main)/transpose(jvp(block_0))/attention/dot_general" lies in transpose(jvp(block_0)).attention.
Symbol scopeOf(std::string_view path);

/// Scopes and source lines, from an instruction's metadata and the tables at the top of a module.
class Places {
public:
    /// Reads the tables that come next, if any do, and returns their text.
    std::string_view readTables(Scanner& scanner);
    void place(std::string_view metadata, Node& node);

private:
    struct Stack {
        Symbol innermost;
        Attribute trace;
    };
    const Stack& stackOf(std::int64_t frame);
    std::string_view entry(std::string_view table, std::int64_t number) const;

    std::map<std::pair<std::string_view, std::int64_t>, std::string_view> entries_;
    std::map<std::int64_t, Stack> stacks_;
};

} // namespace fuselens::formats::hlo
