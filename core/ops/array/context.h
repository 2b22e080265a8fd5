#pragma once

#include "core/base/progress.h"
#include "core/ir/node.h"

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

/// An operator has one rule, written over Arrays. Given arrays with cells it is the kernel; given arrays that have only
/// a dtype and a shape it is the type rule, and counts the arithmetic that it would have done.
namespace fuselens::ops {

/// Thrown by a rule whose arguments cannot be right.
struct Fault {
    std::string_view rule;
    std::string cause;
};

[[noreturn]] void shapeFault(std::string cause);
[[noreturn]] void dtypeFault(std::string cause);
[[noreturn]] void conventionFault(std::string cause);

/// Thrown by a rule that needs something that inference does not know.
struct Undecided {};

/// Throws Unevaluable, for a case that is legal but has no kernel here. `what` is a noun phrase.
[[noreturn]] void unsupported(const std::string& what);

/// The bytes that the arrays of one evaluation may hold.
struct MemoryBudget {
    std::size_t limit = 0;
    std::size_t used = 0;
};

/// The circumstances in which rules run on this thread, for as long as the object lives.
class Context {
public:
    /// For inference.
    explicit Context(Dialect graphDialect);
    /// For evaluation.
    Context(Dialect graphDialect, std::size_t memoryLimit, Progress jobProgress);
    Context(const Context&) = delete;
    Context& operator=(const Context&) = delete;
    ~Context();

    const Dialect dialect;
    const std::shared_ptr<MemoryBudget> budget; ///< Null in inference.
    const Progress progress;

    double flops = 0;
    double matrixFlops = 0;
    bool counted = true;

    bool evaluating() const { return budget != nullptr; }
    /// Inference keeps the cells of arrays up to this size, where the dialect computes shapes with tensors.
    std::int64_t foldedCells() const;

private:
    Context* outer_;
};

Context& context();

} // namespace fuselens::ops
