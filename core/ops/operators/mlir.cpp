#include "core/ops/operators/mlir.h"

#include "core/base/text.h"
#include "core/ops/array/checked.h"

namespace fuselens::ops::mlir {

Array declaredResult(const Args& args)
{
    const Type& type = args.call().graph().value(itemAt(args.call().node().results, 0, "result")).type;
    if (!type.isTensor() || !type.shape || type.dtype == DType::Unknown)
        unsupported("a result of this type");
    return Datum::of(type).tensor();
}

Datum packed(Data results)
{
    return results.size() == 1 ? results.front() : Datum::results(std::move(results));
}

Datum declaredResults(const Args& args)
{
    Data results;
    for (const ValueId result : args.call().node().results)
        results.push_back(Datum::of(args.call().graph().value(result).type));
    return packed(std::move(results));
}

std::string signatureOf(std::string_view spellings, std::string_view operands, std::string_view attributes)
{
    std::string names;
    for (const std::string_view spelling : pieces(spellings, ' '))
        names.append(names.empty() ? "mlir:" : "|mlir:").append(spelling);
    std::ranges::replace(names, '.', '_');
    return fmt::format("{}({}{}/ {}{}after=None)", names, operands, operands.empty() ? "" : " ", attributes,
                       attributes.empty() ? "" : ", ");
}

} // namespace fuselens::ops::mlir
