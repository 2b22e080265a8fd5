#pragma once

namespace fuselens::ops {

class Table;

// Each is the last function in the file of its name.
void enterArithmetic(Table& table);
void enterMath(Table& table);
void enterActivations(Table& table);
void enterReductions(Table& table);
void enterMatrices(Table& table);
void enterConvolutions(Table& table);
void enterPooling(Table& table);
void enterNormalizations(Table& table);
void enterViews(Table& table);
void enterJoining(Table& table);
void enterIndexing(Table& table);
void enterCreation(Table& table);
void enterStructure(Table& table);
void enterControl(Table& table);
void enterAttention(Table& table);
void enterLosses(Table& table);
void enterResizing(Table& table);
void enterQuantization(Table& table);
void enterRecurrent(Table& table);
void enterSequences(Table& table);
void enterGradients(Table& table);

} // namespace fuselens::ops
