// arith and math, on scalars and on whole tensors.

#include "core/ops/mlir/scalars.h"
#include "core/ops/operators/hlo.h"
#include "core/ops/operators/mlir.h"

namespace fuselens::ops {

namespace {

Datum applyToElements(const Args& args)
{
    const mlir::ScalarOperation& operation = *mlir::findScalarOperation(args.call().node().op.view());
    const DType dtype = mlir::declaredResult(args).dtype();
    Arrays operands;
    for (std::size_t index = 0; index < operation.operands.size(); ++index) {
        const Array& operand = operands.emplace_back(args.all()[index].array());
        const char wanted = operation.operands[index];
        if (operand.dtype() != DType::Unknown && wanted != 'a' && isFloat(operand.dtype()) != (wanted == 'f'))
            dtypeFault(fmt::format("it takes {}, not {}", wanted == 'f' ? "floats" : "integers",
                                   infoOf(operand.dtype()).name));
        if (index > 0 && wanted == operation.operands[index - 1]) {
            requireSameDType(operands[index - 1], operand);
            hlo::requireSameShape(operands[index - 1], operand);
        }
    }
    const Dims dims = operands.back().dims();
    if (!context().evaluating()) {
        countFlops(args.call().is("cast") ? 0 : product(dims));
        return Array::typed(dtype, dims);
    }
    if (!hasKernels(dtype))
        unsupported("numbers of this type");
    std::vector<std::vector<mlir::Scalar>> elements;
    for (const Array& operand : operands)
        elements.push_back(mlir::scalarsOf(expand(operand, dims)));
    const mlir::Scalar predicate{.integer = args.given("predicate") ? args.integer("predicate") : 0};
    elements.resize(3, std::vector(elements.front().size(), predicate));
    const int bits = operands.front().dtype() == DType::Bool ? 1 : infoOf(operands.front().dtype()).bits;
    for (std::size_t index = 0; index < elements[0].size(); ++index)
        elements[0][index] = operation.function(elements[0][index], elements[1][index], elements[2][index], bits);
    return mlir::arrayOf(dtype, dims, elements[0]);
}

Datum reinterpret(const Args& args)
{
    const DType dtype = mlir::declaredResult(args).dtype();
    requireEqual(infoOf(dtype).bits, infoOf(args.input().dtype()).bits, "the widths");
    return hlo::reinterpreted(args.input(), dtype, args.input().dims());
}

} // namespace

void enterMlirScalars(Table& table)
{
    for (const mlir::ScalarOperation& operation : mlir::scalarOperations()) {
        constexpr std::array operands{"self", "self, other", "self, other, third"};
        const std::string_view names =
            operation.name == "where" ? "condition, self, other" : operands.at(operation.operands.size() - 1);
        table.add(operation.name, Family::Elementwise, Elementwise,
                  mlir::signatureOf(operation.spelling, names, operation.name == "compare" ? "predicate" : ""),
                  applyToElements);
    }
    table.add("reinterpret", Family::Layout, Plain, mlir::signatureOf("arith.bitcast", "self"), reinterpret);
}

} // namespace fuselens::ops
