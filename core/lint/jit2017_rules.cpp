#include "core/lint/rules.h"

namespace fuselens::lint {

void checkJit2017(const Subject&, NodeId, std::vector<Finding>&) {}

} // namespace fuselens::lint
