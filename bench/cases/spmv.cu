// The peer here is cuSPARSE, which is loaded only when one of these cases runs.
#include "peer.cuh"

#if __has_include(<cusparse.h>)
#include <cusparse.h>
#include <dlfcn.h>
#include <string>

template <class Function, class... Arguments>
static bool call(const char *name, Arguments... arguments) {
    static void *library =
        dlopen(("libcusparse.so." + std::to_string(CUSPARSE_VER_MAJOR)).c_str(), RTLD_NOW);
    auto function = library ? reinterpret_cast<Function *>(dlsym(library, name)) : nullptr;
    return function && function(arguments...) == CUSPARSE_STATUS_SUCCESS;
}
#define CUSPARSE(name, ...) call<decltype(cusparse##name)>("cusparse" #name, __VA_ARGS__)

// The matrix is described when the scratch is asked for, and preprocessed in the first run, which
// is not timed. So cuSPARSE runs as it would inside a solver.
template <class T>
static cudaError_t spmv(const Call &c, cudaDataType type) {
    static cusparseHandle_t handle;
    static cusparseConstSpMatDescr_t a;
    static cusparseConstDnVecDescr_t x;
    static cusparseDnVecDescr_t y;
    static bool preprocessed;
    const T one = 1, zero = 0;
    const int64_t rows = c.data.count;
#define PRODUCT                                                                                    \
    handle, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, a, x, &zero, y, type, CUSPARSE_SPMV_ALG_DEFAULT
    bool done;
    if (c.scratch)
        done = (preprocessed || CUSPARSE(SpMV_preprocess, PRODUCT, c.scratch)) &&
               CUSPARSE(SpMV, PRODUCT, c.scratch);
    else
        done = (handle || CUSPARSE(Create, &handle)) && CUSPARSE(SetStream, handle, c.stream) &&
               CUSPARSE(CreateConstCsr, &a, rows, rows, c.n, c.in<int>(1), c.in<int>(2), c.in<T>(),
                        CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, type) &&
               CUSPARSE(CreateConstDnVec, &x, rows, c.in<T>(3), type) &&
               CUSPARSE(CreateDnVec, &y, rows, c.out<T>(), type) &&
               CUSPARSE(SpMV_bufferSize, PRODUCT, &c.bytes);
    preprocessed = c.scratch != nullptr;
    return done ? cudaSuccess : cudaErrorSharedObjectInitFailed;
}

PEER(spmv_f32) {
    return spmv<float>(c, CUDA_R_32F);
}
PEER(spmv_f64) {
    return spmv<double>(c, CUDA_R_64F);
}
#endif
