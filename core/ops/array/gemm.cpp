#define FUSELENS_GEMM baseline
#include "core/ops/array/gemm_kernel.h"

namespace fuselens::ops {

void addProduct(const MatrixView<float>& a, const MatrixView<float>& b, float* result)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
        addProductByAvx2(a, b, result);
        return;
    }
#endif
    baseline::multiply(a, b, result);
}

void addProduct(const MatrixView<double>& a, const MatrixView<double>& b, double* result)
{
    baseline::multiply(a, b, result);
}

} // namespace fuselens::ops
