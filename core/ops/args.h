#pragma once

#include "core/ops/datum.h"
#include "core/ops/table.h"

namespace fuselens::ops {

/// What a tensor is for, which decides the random values that stand in for it.
enum class Role : std::uint8_t { Data, Weight, Bias, Scale, Variance };

/// Whatever is running the graph: inference or the interpreter.
class Machine {
public:
    virtual ~Machine() = default;

    /// Runs a nested graph, and returns the arguments of its Output. Inference also visits a branch that is not
    /// `taken`, and ignores its faults.
    virtual Data run(BlockId body, Data inputs, bool taken = true) = 0;
    /// A module's weight, or one of its buffers. `type` has no cells.
    virtual Array state(const std::string& path, const Array& type, Role role) = 0;
    /// In evaluation, what a value holds now, for a rule that runs its bodies itself.
    virtual Datum valueOf(ValueId /*value*/) { return {}; }
    /// What such a rule makes of a float that it has computed, while ExactFloats are on.
    virtual double rounded(DType /*dtype*/, double exact) { return exact; }
};

/// The arguments of a call, as a rule reads them. One that the spelling does not have is None.
class Args {
public:
    Args(const Call& call, Data arguments, Machine& machine);

    const Datum& operator[](std::string_view name) const;
    const Data& all() const { return arguments_; }
    bool given(std::string_view name) const { return !(*this)[name].isNone(); }

    Array input() const { return tensor("input"); }
    Array tensor(std::string_view name) const;
    std::optional<Array> optionalTensor(std::string_view name) const;
    Arrays tensors(std::string_view name) const { return (*this)[name].arrays(); }
    Dim size(std::string_view name) const { return (*this)[name].size(); }
    std::optional<Dim> optionalSize(std::string_view name) const;
    Dims sizes(std::string_view name) const { return (*this)[name].sizes(); }
    std::int64_t integer(std::string_view name) const { return size(name).number(); }
    Ints integers(std::string_view name) const { return numbersOf(sizes(name)); }
    /// One for each of `count` axes. A lone number serves for all, and None or [] gives `fallback`.
    Ints perAxis(std::string_view name, int count, std::int64_t fallback) const;
    double number(std::string_view name) const { return (*this)[name].number(); }
    bool flag(std::string_view name) const { return (*this)[name].truth(); }
    /// Empty for None.
    std::string_view text(std::string_view name) const;
    /// The dtype that the argument names or has, else `fallback`.
    DType dtype(std::string_view name, DType fallback) const;

    /// A module's own tensor, which is no operand.
    Array state(std::string_view name, Dims dims, Role role, std::optional<DType> dtype = {}) const;

    const Call& call() const { return call_; }
    Machine& machine() const { return machine_; }
    const CellRule& cells() const { return *call_.signature()->cells; }
    bool isOnnx() const { return call_.signature()->space == "onnx"; }
    bool isModule() const { return call_.node().form == Form::Module; }
    std::size_t resultCount() const { return call_.node().results.size(); }

private:
    const Call& call_;
    Data arguments_;
    Machine& machine_;
};

/// Runs a Call node, fused or not, within the current Context, and returns a Datum for each of its results.
/// A Fault comes out as a whole sentence. In evaluation, what cannot be computed throws Unevaluable; in inference it
/// is left unknown.
Data apply(const Call& call, const std::function<Datum(ValueId)>& datumOf, Machine& machine);

/// The content that a Constant, Parameter or Input carries, if any.
std::optional<Datum> storedDatum(const Graph& graph, const Node& node);

/// The leaves of nested lists and the values of dictionaries, in order.
Data flattened(const Data& data);

} // namespace fuselens::ops
