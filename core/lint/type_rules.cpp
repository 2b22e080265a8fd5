#include "core/lint/rules.h"

namespace fuselens::lint {

void checkTypes(const Subject&, NodeId, std::vector<Finding>&) {}

} // namespace fuselens::lint
