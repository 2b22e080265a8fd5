#include "core/lint/rules.h"

namespace fuselens::lint {

void checkDtypeTable(const Subject&, NodeId, std::vector<Finding>&) {}

} // namespace fuselens::lint
