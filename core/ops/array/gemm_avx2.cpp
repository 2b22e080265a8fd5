// Compiled with AVX2 and FMA on x86-64. Only f32 products, which are nearly all of a model's work, come here.
#define Eigen EigenAvx2 // NOLINT(readability-identifier-naming)
#define FUSELENS_GEMM avx2
#include "core/ops/array/gemm_kernel.h"

namespace fuselens::ops {

void addProductByAvx2(const MatrixView<float>& a, const MatrixView<float>& b, float* result)
{
    avx2::multiply(a, b, result);
}

} // namespace fuselens::ops
