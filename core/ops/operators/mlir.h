#pragma once

#include "core/ops/operators/rules.h"

/// What the rules of MLIR's operations share. Their signatures have '_' for the dot of a name.
namespace fuselens::ops::mlir {

/// An operation states its result's type, which its operands often do not settle.
Array declaredResult(const Args& args);
/// The results as a rule returns them.
Datum packed(Data results);
/// Likewise, with the declared types of all results.
Datum declaredResults(const Args& args);

/// "mlir:memref_load|affine_load(…)" for "memref.load affine.load". Any operation may say which writes it comes after.
std::string signatureOf(std::string_view spellings, std::string_view operands, std::string_view attributes = {});

} // namespace fuselens::ops::mlir
