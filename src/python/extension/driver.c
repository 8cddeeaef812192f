/* The few calls of the CUDA driver that the library has no use for. */
#include "core.h"

#include <cuda.h>
#include <dlfcn.h>

/* cuda.h renames some of these to their current versions, and so do these macros. */
#define DRIVER_FUNCTIONS(X)                                                                        \
    X(cuInit)                                                                                      \
    X(cuDeviceGet)                                                                                 \
    X(cuDevicePrimaryCtxRetain)                                                                    \
    X(cuDevicePrimaryCtxRelease)                                                                   \
    X(cuCtxPushCurrent)                                                                            \
    X(cuCtxPopCurrent)                                                                             \
    X(cuCtxSynchronize)                                                                            \
    X(cuStreamSynchronize)                                                                         \
    X(cuPointerGetAttribute)
#define SPELLING(name) #name
#define DECLARE(name) __typeof__(name) *name;
#define LOAD(name) &&(driver.name = dlsym(library, SPELLING(name)))

static struct {
    DRIVER_FUNCTIONS(DECLARE)
    bool is_loaded;
} driver;

static bool load_driver(void) {
    if (driver.is_loaded)
        return true;
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    driver.is_loaded = library DRIVER_FUNCTIONS(LOAD);
    if (driver.is_loaded) {
        driver.cuInit(0); /* a failure shows in the next call */
        return true;
    }
    char message[512];
    snprintf(message, sizeof message, "an array is on a GPU, but there is no driver: %s",
             dlerror());
    return raise_failure(JP_ERROR_NO_DRIVER, message);
}

/* For the stream, or with NULL for all. The thread may have no context, or another GPU's. */
static CUresult wait_in_primary_context(int ordinal, const CUstream *stream) {
    CUdevice device;
    CUcontext context;
    CUresult result = driver.cuDeviceGet(&device, ordinal);
    if (result == CUDA_SUCCESS)
        result = driver.cuDevicePrimaryCtxRetain(&context, device);
    if (result != CUDA_SUCCESS)
        return result;
    result = driver.cuCtxPushCurrent(context);
    if (result == CUDA_SUCCESS) {
        result = stream ? driver.cuStreamSynchronize(*stream) : driver.cuCtxSynchronize();
        driver.cuCtxPopCurrent(&context);
    }
    driver.cuDevicePrimaryCtxRelease(device);
    return result;
}

static PyObject *wait_for(PyObject *Py_UNUSED(module), PyObject *args) {
    int ordinal;
    CUstream stream = NULL;
    if (!PyArg_ParseTuple(args, "i|O&", &ordinal, to_address, &stream) || !load_driver())
        return NULL;
    const CUstream *which = PyTuple_Size(args) > 1 ? &stream : NULL;
    CUresult result;
    WITHOUT_GIL(result = wait_in_primary_context(ordinal, which));
    if (result == CUDA_SUCCESS)
        return Py_NewRef(Py_None);
    char message[128];
    snprintf(message, sizeof message, "waiting for GPU %d failed with CUDA error %d", ordinal,
             result);
    return raise_failure(JP_ERROR_DEVICE, message);
}

static PyObject *locate(PyObject *Py_UNUSED(module), PyObject *number) {
    void *address;
    if (!to_address(number, &address) || !load_driver())
        return NULL;
    int ordinal = 0, is_managed = 0;
    CUdeviceptr pointer = (uintptr_t)address;
    if (driver.cuPointerGetAttribute(&ordinal, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, pointer))
        return Py_BuildValue("OO", Py_None, Py_False);
    driver.cuPointerGetAttribute(&is_managed, CU_POINTER_ATTRIBUTE_IS_MANAGED, pointer);
    return Py_BuildValue("iO", ordinal, is_managed ? Py_True : Py_False);
}

bool add_driver(PyObject *module) {
    static PyMethodDef functions[] = {
        {"wait_for", wait_for, METH_VARARGS},
        {"locate", locate, METH_O},
        {0},
    };
    return PyModule_AddFunctions(module, functions) == 0;
}
