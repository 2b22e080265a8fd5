#include "core/base/internal_error.h"

namespace fuselens {

std::string messageOfCurrentException()
try {
    throw;
} catch (const std::bad_alloc&) {
    return "there is not enough memory for this input";
} catch (const std::logic_error& bug) {
    return InternalError(bug.what()).what();
} catch (const std::exception& failure) {
    return failure.what();
}

} // namespace fuselens
