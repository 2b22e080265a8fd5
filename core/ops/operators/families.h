#pragma once

namespace fuselens::ops {

class Table;

/// Enters every family. Where two share a spelling, the earlier is tried first.
void enterOperators(Table& table);

} // namespace fuselens::ops
