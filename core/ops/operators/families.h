#pragma once

#include <array>

namespace fuselens::ops {

class Table;

// Each is the last function of the file of its name.
void enterArithmetic(Table& table);
void enterMath(Table& table);
void enterActivations(Table& table);
void enterReductions(Table& table);
void enterMatrices(Table& table);
void enterConvolutions(Table& table);
void enterNormalizations(Table& table);
void enterViews(Table& table);
void enterJoining(Table& table);
void enterStructure(Table& table);

inline constexpr std::array families{enterArithmetic, enterMath,         enterActivations,    enterReductions,
                                     enterMatrices,   enterConvolutions, enterNormalizations, enterViews,
                                     enterJoining,    enterStructure};

} // namespace fuselens::ops
