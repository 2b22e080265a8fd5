#pragma once

#include "core/ops/args.h"

#include <initializer_list>
#include <utility>

/// For operators that are computed by the rule of another.
namespace fuselens::ops {

/// The same call with some arguments replaced. A name that its signature lacks is passed over.
Args withArguments(const Args& args, std::initializer_list<std::pair<std::string_view, Datum>> replacements);

/// The first signature of a name in ATen, which must have been entered.
const Signature& torchSignature(std::string_view name, const Table& table = Table::instance());

/// Gives the operator that ATen calls `name` more spellings, with the same rule.
void addSpellings(Table& table, std::string_view name, std::string_view signatures);

} // namespace fuselens::ops
