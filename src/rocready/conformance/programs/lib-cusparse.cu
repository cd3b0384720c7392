// cuSPARSE's generic products: CSR, CSC and COO, both index bases, and dense matrices in both orders.
#include <cusparse.h>

#include <cstdio>
#include <cstdlib>
#include <initializer_list>

#define OK(call)                                      \
  if (const int status = (call)) {                    \
    printf("line %d: status %d\n", __LINE__, status); \
    exit(1);                                          \
  }

template <class T>
T* managed(std::initializer_list<T> values) {
  T* data;
  OK(cudaMallocManaged(&data, values.size() * sizeof(T)));
  for (size_t i = 0; i < values.size(); ++i) data[i] = values.begin()[i];
  return data;
}

void show(const char* name, const float* data, int count) {
  OK(cudaDeviceSynchronize());
  printf("%s:", name);
  for (int i = 0; i < count; ++i) printf(" %g", data[i] + 0.f);
  printf("\n");
}

cusparseHandle_t handle;
const float alpha = 2, beta = -1;
constexpr auto N = CUSPARSE_OPERATION_NON_TRANSPOSE, T = CUSPARSE_OPERATION_TRANSPOSE;

void times_vector(const char* name, cusparseOperation_t op, cusparseSpMatDescr_t a) {
  const int rows = op == N ? 3 : 4;
  float *x = managed<float>({1, -2, 3, 5}), *y = managed<float>({1, 1, 2, 3});
  cusparseDnVecDescr_t in, out;
  OK(cusparseCreateDnVec(&in, 7 - rows, x, CUDA_R_32F));
  OK(cusparseCreateDnVec(&out, rows, y, CUDA_R_32F));
  size_t size;
  void* buffer;
  OK(cusparseSpMV_bufferSize(handle, op, &alpha, a, in, &beta, out, CUDA_R_32F, CUSPARSE_SPMV_ALG_DEFAULT, &size));
  OK(cudaMalloc(&buffer, size));
  OK(cusparseSpMV(handle, op, &alpha, a, in, &beta, out, CUDA_R_32F, CUSPARSE_SPMV_ALG_DEFAULT, buffer));
  show(name, y, 4);
  OK(cusparseDestroyDnVec(in));
}

void times_matrix(const char* name, cusparseOrder_t order, cusparseSpMatDescr_t a) {
  const bool by_rows = order == CUSPARSE_ORDER_ROW;
  float *b = managed<float>({1, 2, 3, 4, 5, 6, 7, 8}), *c = managed<float>({1, 0, 1, 0, 2, 0, 9, 9});
  cusparseDnMatDescr_t in, out;
  OK(cusparseCreateDnMat(&in, 4, 2, by_rows ? 2 : 4, b, CUDA_R_32F, order));
  OK(cusparseCreateDnMat(&out, 3, 2, by_rows ? 2 : 4, c, CUDA_R_32F, order));
  size_t size;
  void* buffer;
  OK(cusparseSpMM_bufferSize(handle, N, N, &alpha, a, in, &beta, out, CUDA_R_32F, CUSPARSE_SPMM_ALG_DEFAULT, &size));
  OK(cudaMalloc(&buffer, size));
  OK(cusparseSpMM(handle, N, N, &alpha, a, in, &beta, out, CUDA_R_32F, CUSPARSE_SPMM_ALG_DEFAULT, buffer));
  show(name, c, 8);
}

int main() {
  OK(cusparseCreate(&handle));
  constexpr auto kInt = CUSPARSE_INDEX_32I;
  float* values = managed<float>({1, 2, 3, 4, 5});
  cusparseSpMatDescr_t csr, csc, coo;
  OK(cusparseCreateCsr(&csr, 3, 4, 5, managed({0, 2, 3, 5}), managed({0, 3, 1, 0, 2}), values, kInt, kInt,
                       CUSPARSE_INDEX_BASE_ZERO, CUDA_R_32F));
  OK(cusparseCreateCsc(&csc, 3, 4, 5, managed({1, 3, 4, 5, 6}), managed({1, 3, 2, 3, 1}), values, kInt, kInt,
                       CUSPARSE_INDEX_BASE_ONE, CUDA_R_32F));
  OK(cusparseCreateCoo(&coo, 3, 4, 5, managed<int64_t>({0, 0, 1, 2, 2}), managed<int64_t>({1, 2, 2, 0, 3}), values,
                       CUSPARSE_INDEX_64I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_32F));
  times_vector("CSR", N, csr);
  times_vector("CSR transposed", T, csr);
  times_vector("CSC", N, csc);
  times_vector("COO", N, coo);
  times_matrix("by columns", CUSPARSE_ORDER_COL, csr);
  times_matrix("by rows", CUSPARSE_ORDER_ROW, csr);
  OK(cusparseDestroySpMat(csr));
  OK(cusparseDestroy(handle));
}
