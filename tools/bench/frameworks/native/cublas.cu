// Matrix products between small uploads, with a norm returned to the host at each step.
#include "turns.cuh"

#include <cublas_v2.h>

constexpr int n = 256, steps = 100;

int main()
{
    cublasHandle_t blas;
    CHECK(cublasCreate(&blas));
    float *a = on_device(fresh_values(n * n)), *product = on_device(fresh_values(n * n));
    float *x = on_device(fresh_values(n)), *y = on_device(fresh_values(n));
    return serve(steps, [=] {
        const float one = 1, zero = 0;
        Results results(steps);
        for (int step = 0; step < steps; step++) {
            CHECK(cublasSetVector(n, sizeof *a, fresh_values(n).data(), 1, a + step % n * n, 1));
            CHECK(cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_T, n, n, n, &one, a, n, a, n, &zero,
                              product, n));
            upload(x, fresh_values(n));
            CHECK(cudaMemset(y, 0, n * sizeof *y));
            CHECK(cublasSgemv(blas, CUBLAS_OP_N, n, n, &one, product, n, x, 1, &one, y, 1));
            CHECK(cublasSnrm2(blas, n, y, 1, &results[step]));
        }
        collect(results, y, n);
        return results;
    });
}
