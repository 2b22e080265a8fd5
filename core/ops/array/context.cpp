#include "core/ops/array/context.h"

#include "core/base/error.h"
#include "core/ir/dialect.h"

#include <utility>

namespace fuselens::ops {

namespace {

thread_local Context* current = nullptr;

} // namespace

void shapeFault(std::string cause)
{
    throw Fault{"shape", std::move(cause)};
}

void dtypeFault(std::string cause)
{
    throw Fault{"dtype", std::move(cause)};
}

void conventionFault(std::string cause)
{
    throw Fault{"calling-convention", std::move(cause)};
}

void unsupported(const std::string& what)
{
    throw Unevaluable("there is no kernel for " + what);
}

Context::Context(Dialect graphDialect) : dialect(graphDialect), outer_(std::exchange(current, this)) {}

Context::Context(Dialect graphDialect, std::size_t memoryLimit, Progress jobProgress)
    : dialect(graphDialect), budget(std::make_shared<MemoryBudget>(MemoryBudget{memoryLimit})),
      progress(std::move(jobProgress)), outer_(std::exchange(current, this))
{
}

Context::~Context()
{
    current = outer_;
}

std::int64_t Context::foldedCells() const
{
    return traitsOf(dialect).foldedElements;
}

Context& context()
{
    return *current;
}

} // namespace fuselens::ops
