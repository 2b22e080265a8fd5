#include "core/ops/operators/families.h"
#include "core/ops/operators/rules.h"

namespace fuselens::ops {

// Each is the last function in the file of its name.
void enterArithmetic(Table& table);
void enterMath(Table& table);
void enterSpecialFunctions(Table& table);
void enterActivations(Table& table);
void enterReductions(Table& table);
void enterOrderStatistics(Table& table);
void enterMatrices(Table& table);
void enterAttention(Table& table);
void enterRecurrent(Table& table);
void enterConvolutions(Table& table);
void enterPooling(Table& table);
void enterResizing(Table& table);
void enterNormalizations(Table& table);
void enterNormalizationGradients(Table& table);
void enterLosses(Table& table);
void enterQuantization(Table& table);
void enterRuntimeAttention(Table& table);
void enterRuntimeQuantization(Table& table);
void enterViews(Table& table);
void enterJoining(Table& table);
void enterIndexing(Table& table);
void enterCreation(Table& table);
void enterStructure(Table& table);
void enterSequences(Table& table);
void enterControl(Table& table);
void enterComplexNumbers(Table& table);
void enterFourier(Table& table);
void enterForeach(Table& table);
void enterFlexAttention(Table& table);
void enterInductor(Table& table);
void enterDetection(Table& table);
void enterGradients(Table& table);
void enterBesselAndPolynomials(Table& table);
void enterCounting(Table& table);
void enterComposites(Table& table);
void enterLinearAlgebra(Table& table);
void enterRegions(Table& table);
void enterConcrete(Table& table);
void enterHloElementwise(Table& table);
void enterHloLayout(Table& table);
void enterHloReductions(Table& table);
void enterMlirScalars(Table& table);
void enterMlirMemory(Table& table);
void enterMlirLoops(Table& table);
void enterMlirTosa(Table& table);

void enterLikeTorch(Table& table, std::string_view name, std::string_view signature)
{
    const Signature& torch = *table.spelled("torch", name).front();
    if (torch.cells != nullptr)
        table.add(name, Family::Elementwise, *torch.cells, signature, torch.rule);
    else
        table.add(name, Family::Elementwise, Elementwise, signature, torch.rule);
}

void enterOperators(Table& table)
{
    enterArithmetic(table);
    enterMath(table);
    enterSpecialFunctions(table);
    enterActivations(table);
    enterReductions(table);
    enterOrderStatistics(table);
    enterMatrices(table);
    enterAttention(table);
    enterRecurrent(table);
    enterConvolutions(table);
    enterPooling(table);
    enterResizing(table);
    enterNormalizations(table);
    enterNormalizationGradients(table);
    enterLosses(table);
    enterQuantization(table);
    enterRuntimeAttention(table);
    enterRuntimeQuantization(table);
    enterViews(table);
    enterJoining(table);
    enterIndexing(table);
    enterCreation(table);
    enterStructure(table);
    enterSequences(table);
    enterControl(table);
    enterRegions(table);
    enterConcrete(table);
    enterComplexNumbers(table);
    enterFourier(table);
    enterForeach(table);
    enterFlexAttention(table);
    enterInductor(table);
    enterDetection(table);
    enterGradients(table);
    enterBesselAndPolynomials(table);
    enterCounting(table);
    enterComposites(table);
    enterLinearAlgebra(table);
    enterHloElementwise(table);
    enterHloLayout(table);
    enterHloReductions(table);
    enterMlirScalars(table);
    enterMlirMemory(table);
    enterMlirLoops(table);
    enterMlirTosa(table);
}

} // namespace fuselens::ops
