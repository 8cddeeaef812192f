#include "test.h"

#include <cuda.h>
#include <dlfcn.h>

/* cuda.h maps some names to versioned symbols, and the indirection lets that happen first. */
#define QUOTE(name) #name
#define SYMBOL(name) QUOTE(name)
#define DRIVER(name, ...) check(#name, ((__typeof__(&(name)))find(SYMBOL(name)))(__VA_ARGS__))

struct Graph {
    CUgraph graph;
    CUgraphExec executable;
};

static void *library;
static bool capturing;

static void *find(const char *symbol) {
    void *function = library ? dlsym(library, symbol) : NULL;
    if (!function)
        FAIL("%s is not loaded; does the test lack NEEDS_GPU?", symbol);
    return function;
}

static void check(const char *name, CUresult result) {
    if (result != CUDA_SUCCESS)
        FAIL("%s gave CUDA error %d", name, (int)result);
}

/* The primary context is retained for good, so that it is not set up anew for each test. */
void open_driver(void) {
    library = dlopen("libcuda.so.1", RTLD_NOW);
    CUdevice device;
    CUcontext context;
    DRIVER(cuDeviceGet, &device, 0);
    DRIVER(cuDevicePrimaryCtxRetain, &context, device);
    DRIVER(cuCtxSetCurrent, context);
}

static void close_stream(void *stream) {
    DRIVER(cuStreamSynchronize, stream);
    DRIVER(cuStreamDestroy, stream);
}

void *open_stream(void) {
    CUstream stream;
    DRIVER(cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING);
    at_scope_end(close_stream, stream);
    return stream;
}

/* The global mode is the strictest: it refuses any call that could wait for the device. */
void begin_capture(void) {
    DRIVER(cuStreamBeginCapture, test_stream(), CU_STREAM_CAPTURE_MODE_GLOBAL);
    capturing = true;
}

static void close_graph(void *resource) {
    Graph graph = *(Graph *)resource;
    free(resource);
    DRIVER(cuStreamSynchronize, test_stream());
    DRIVER(cuGraphExecDestroy, graph.executable);
    DRIVER(cuGraphDestroy, graph.graph);
}

Graph *end_capture(void) {
    Graph captured;
    capturing = false;
    DRIVER(cuStreamEndCapture, test_stream(), &captured.graph);
    DRIVER(cuGraphInstantiateWithFlags, &captured.executable, captured.graph, 0);
    Graph *graph = malloc(sizeof *graph);
    if (!graph)
        FAIL("no host memory");
    *graph = captured;
    at_scope_end(close_graph, graph);
    return graph;
}

void abandon_capture(void) {
    if (capturing)
        end_capture();
}

void replay(const Graph *graph) {
    DRIVER(cuGraphLaunch, graph->executable, test_stream());
}

int kernels_in(const Graph *graph) {
    CUgraphNode nodes[256];
    size_t count = LENGTH(nodes);
    DRIVER(cuGraphGetNodes, graph->graph, nodes, &count);
    int kernels = 0;
    for (size_t k = 0; k < count; k++) {
        CUgraphNodeType type;
        DRIVER(cuGraphNodeGetType, nodes[k], &type);
        kernels += type == CU_GRAPH_NODE_TYPE_KERNEL;
    }
    return kernels;
}
