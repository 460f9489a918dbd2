// Sparse products, and a conversion for which cuSPARSE reads a count back by itself.
#include "turns.cuh"

#include <cusparse.h>

constexpr int n = 256, steps = 60;
constexpr auto algorithm = CUSPARSE_SPMV_CSR_ALG2; // the one that repeats bit for bit

static std::vector<float> sparse_column()
{
    std::vector<float> values = fresh_values(n);
    for (float &value : values)
        value = value < 0.1f ? value : 0;
    return values;
}

static cusparseSpMatDescr_t compress(cusparseHandle_t handle, cusparseDnMatDescr_t dense, int *rows,
                                     int *columns, float *values)
{
    constexpr auto conversion = CUSPARSE_DENSETOSPARSE_ALG_DEFAULT;
    cusparseSpMatDescr_t sparse;
    CHECK(cusparseCreateCsr(&sparse, n, n, 0, rows, nullptr, nullptr, CUSPARSE_INDEX_32I,
                            CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_32F));
    size_t bytes;
    void *scratch;
    CHECK(cusparseDenseToSparse_bufferSize(handle, dense, sparse, conversion, &bytes));
    CHECK(cudaMalloc(&scratch, bytes));
    CHECK(cusparseDenseToSparse_analysis(handle, dense, sparse, conversion, scratch));
    CHECK(cusparseCsrSetPointers(sparse, rows, columns, values));
    CHECK(cusparseDenseToSparse_convert(handle, dense, sparse, conversion, scratch));
    CHECK(cudaFree(scratch));
    return sparse;
}

static void multiply(cusparseHandle_t handle, cusparseSpMatDescr_t a, cusparseDnVecDescr_t x,
                     cusparseDnVecDescr_t y)
{
    constexpr auto plain = CUSPARSE_OPERATION_NON_TRANSPOSE;
    const float one = 1, zero = 0;
    size_t bytes;
    void *scratch;
    CHECK(cusparseSpMV_bufferSize(handle, plain, &one, a, x, &zero, y, CUDA_R_32F, algorithm,
                                  &bytes));
    CHECK(cudaMalloc(&scratch, bytes));
    CHECK(cusparseSpMV(handle, plain, &one, a, x, &zero, y, CUDA_R_32F, algorithm, scratch));
    CHECK(cudaFree(scratch));
}

int main()
{
    float *matrix = on_device(std::vector<float>(n * n)), *values = on_device(fresh_values(n * n));
    int *rows = on_device(std::vector<int>(n + 1)), *columns = on_device(std::vector<int>(n * n));
    float *input = on_device(fresh_values(n)), *output = on_device(fresh_values(n));
    cusparseHandle_t handle;
    cusparseDnMatDescr_t dense;
    cusparseDnVecDescr_t x, y;
    CHECK(cusparseCreate(&handle));
    CHECK(cusparseCreateDnMat(&dense, n, n, n, matrix, CUDA_R_32F, CUSPARSE_ORDER_COL));
    CHECK(cusparseCreateDnVec(&x, n, input, CUDA_R_32F));
    CHECK(cusparseCreateDnVec(&y, n, output, CUDA_R_32F));
    return serve(steps, [=] {
        Results results;
        for (int step = 0; step < steps; step++) {
            upload(matrix + step % n * n, sparse_column());
            cusparseSpMatDescr_t sparse = compress(handle, dense, rows, columns, values);
            int64_t height, width, entries;
            CHECK(cusparseSpMatGetSize(sparse, &height, &width, &entries));
            results.push_back(entries);
            upload(input, fresh_values(n));
            multiply(handle, sparse, x, y);
            collect(results, output, n);
            CHECK(cusparseDestroySpMat(sparse));
        }
        return results;
    });
}
