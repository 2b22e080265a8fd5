#include "core/ops/args.h"

#include "core/ir/dialect.h"

#include <fmt/core.h>

namespace fuselens::ops {

Args::Args(const Call& call, Data arguments, Machine& machine)
    : call_(call), arguments_(std::move(arguments)), machine_(machine)
{
}

const Datum& Args::operator[](std::string_view name) const
{
    static const Datum none = Datum::none();
    const std::size_t index = call_.signature()->indexOf(name);
    return index < arguments_.size() ? arguments_[index] : none;
}

Array Args::tensor(std::string_view name) const
{
    const Datum& datum = (*this)[name];
    if (datum.isNone())
        conventionFault(fmt::format("'{}' must be a tensor, not None", name));
    if (datum.isUnknown() && context().evaluating())
        throw Undecided{};
    return datum.array();
}

std::optional<Array> Args::optionalTensor(std::string_view name) const
{
    return given(name) ? std::optional(tensor(name)) : std::nullopt;
}

std::optional<Dim> Args::optionalSize(std::string_view name) const
{
    return given(name) ? std::optional(size(name)) : std::nullopt;
}

Ints Args::perAxis(std::string_view name, int count, std::int64_t fallback) const
{
    Ints values = given(name) ? integers(name) : Ints();
    if (values.size() <= 1)
        values.resize(static_cast<std::size_t>(count), values.empty() ? fallback : values.front());
    if (std::ssize(values) != count)
        shapeFault(fmt::format("'{}' has {} entries where {} are needed", name, values.size(), count));
    return values;
}

std::string_view Args::text(std::string_view name) const
{
    return given(name) ? (*this)[name].string() : std::string_view();
}

DType Args::dtype(std::string_view name, DType fallback) const
{
    const Datum& datum = (*this)[name];
    if (datum.isTensor())
        return datum.tensor().dtype();
    if (datum.isText()) {
        // Any other word in this place is a device or a layout.
        const std::optional<DType> named = dtypeSpelled(datum.string(), context().dialect);
        for (const char* stem : {"torch.float", "torch.int", "torch.uint", "torch.bits", "torch.q", "as_scalar_type"}) {
            if (!named && datum.string().starts_with(stem))
                unsupported("the dtype " + datum.string());
        }
        return named.value_or(fallback);
    }
    if (datum.kind() == Datum::Kind::Int && datum.size().isNumber()) {
        const bool isDevice = traitsOf(context().dialect).dtypeSpelling == DTypeSpelling::TorchWord;
        return dtypeCoded(datum.size().code(), call_).value_or(isDevice ? fallback : DType::Unknown);
    }
    return datum.isNone() ? fallback : DType::Unknown;
}

Array Args::state(std::string_view name, Dims dims, Role role, std::optional<DType> dtype) const
{
    const Attribute* stored = findArgument(call_.node().module->settings, name);
    if (stored != nullptr && stored->asTensor() != nullptr && stored->asTensor()->hasData() && context().evaluating())
        return Array::from(*stored->asTensor());
    const Array type = Array::typed(dtype ? *dtype : input().dtype(), std::move(dims));
    return machine_.state(call_.node().op.str() + "." + std::string(name), type, role);
}

} // namespace fuselens::ops
