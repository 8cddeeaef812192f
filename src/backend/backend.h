/* What the library needs of a device: to compile, to load, to hold memory and to launch. */
#ifndef JPI_BACKEND_H
#define JPI_BACKEND_H

#include "base/image.h"
#include "base/log.h"

typedef struct jpi_backend jpi_backend;
typedef struct jpi_function jpi_function; /* a loaded kernel */
typedef struct jpi_event jpi_event;

/* The handle that means a different stream on each thread. */
enum { JPI_STREAM_PER_THREAD = 2 };

/* Another target whose kernels the device runs, where a cache has none for its own. */
typedef struct jpi_stand_in {
    char target[16];
    /* PTX can give slower code than a compile would, so it counts only in a read-only folder. */
    bool only_shipped;
} jpi_stand_in;

enum { JPI_MAX_STAND_INS = 32 };

/* Each back end's own device struct begins with this one. */
typedef struct jpi_device {
    const jpi_backend *backend;
    char name[256];
    char target[32];             /* "sm_90", "cpu" */
    char builds_for[32];         /* the same, but "compute_90" for PTX */
    const char *options;         /* all else that changes the machine code, for cache keys */
    const char *pinned_compiler; /* the only compiler whose images may be used, or NULL */
    int arch;                    /* JP_ARCH in kernels: 900 for sm_90, 0 on the host */
    int multiprocessors;
    uint32_t max_shared_bytes; /* of one block: the target's, or the GPU's if that is less */
    uint32_t max_parameter_bytes;
    int stand_in_count;
    jpi_stand_in stand_ins[JPI_MAX_STAND_INS]; /* the best first */
} jpi_device;

typedef struct jpi_source_file {
    const char *name; /* as an #include spells it: "jitprim/block/scan.cuh" */
    const char *text;
    /* Only the files that the build embeds have these. */
    const char *digest;  /* of the text */
    const int *includes; /* the places in its array of those that it includes, and then -1 */
} jpi_source_file;

/* One translation unit. It can include `files`, and the toolkit's headers if it says so. */
typedef struct jpi_program {
    const char *source;
    const char *entry; /* its extern "C" __global__ function */
    const jpi_source_file *files;
    size_t file_count;
    bool uses_toolkit;
} jpi_program;

/* The caller frees `image.bytes` and `log`, which is also set when the program has errors. */
typedef struct jpi_compilation {
    jpi_image image;
    char *log;
    char compiler[64]; /* "nvrtc 13.0" */
} jpi_compilation;

typedef struct jpi_launch {
    uint32_t grid[3], block[3];
    uint32_t shared_bytes; /* dynamic */
    void **parameters;     /* the address of each */
    /* The kernel calls wait_for_previous_grid() before it touches memory, so it may start early. */
    bool dependent_launch;
} jpi_launch;

struct jpi_backend {
    const char *name;
    void (*close)(jpi_device *device);

    /* Any number of threads may compile at once. Errors in the program give JP_ERROR_COMPILE. */
    jp_status (*compile)(jpi_device *device, const jpi_program *program, jpi_compilation *result);

    /* Makes the device current on this thread. All that follows is called between the two. */
    jp_status (*enter)(jpi_device *device, void **previous);
    void (*leave)(jpi_device *device, void *previous);

    /* With no device to load on, these succeed and the function is NULL. `unload` may be called
     * while launches of the function are still queued. */
    jp_status (*load)(jpi_device *device, const jpi_image *image, const char *entry,
                      jpi_function **function);
    void (*unload)(jpi_device *device, jpi_function *function);

    /* The rest is NULL in a back end that only compiles. It works in the order of `stream`. */
    jp_status (*launch)(jpi_device *device, void *stream, jpi_function *function,
                        const jpi_launch *launch);
    jp_status (*allocate)(jpi_device *device, void *stream, uint64_t bytes, void **memory);
    jp_status (*deallocate)(jpi_device *device, void *stream, void *memory);
    jp_status (*zero)(jpi_device *device, void *stream, void *memory, uint64_t bytes);
    jp_status (*upload)(jpi_device *device, void *stream, void *to, const void *from,
                        uint64_t bytes);
    jp_status (*download)(jpi_device *device, void *stream, void *to, const void *from,
                          uint64_t bytes);
    jp_status (*wait)(jpi_device *device, void *stream);

    /* NULL where kernels have no preconditions to check; see kernels_src/arch/checks.cuh. */
    jp_status (*check)(jpi_device *device, jpi_function *function, const jpi_launch *launch);

    /* The rest is NULL in a back end without streams. */
    /* Lets kernels reach whole pages of host memory at *address. Unmapping waits for them. */
    jp_status (*map)(jpi_device *device, void *pages, uint64_t bytes, void **address);
    void (*unmap)(jpi_device *device, void *pages);
    jp_status (*is_capturing)(jpi_device *device, void *stream, bool *capturing);
    /* Memory that lives as long as the graph being captured; `zeroed` once, not at each replay. */
    jp_status (*allocate_for_graph)(jpi_device *device, void *stream, uint64_t bytes, bool zeroed,
                                    void **memory);
    /* Memory from no pool, which other processes can open by CUDA IPC. Freeing it waits. */
    jp_status (*allocate_for_ipc)(jpi_device *device, uint64_t bytes, void **memory);
    jp_status (*free_for_ipc)(jpi_device *device, void *stream, void *memory);
    /* Creates *event if it is NULL. */
    jp_status (*record)(jpi_device *device, void *stream, jpi_event **event);
    jp_status (*await)(jpi_device *device, void *stream, jpi_event *event);
    void (*destroy_event)(jpi_device *device, jpi_event *event);
    /* A number that no other stream ever has. Not for a stream that is being captured. */
    jp_status (*identify)(jpi_device *device, void *stream, uint64_t *id);
    jp_status (*wait_for_all)(jpi_device *device);
};

typedef struct jpi_device_options {
    const int32_t *ordinal;
    const char *target; /* NULL: the device's own */
    const char *nvrtc;  /* NULL: look for one */
    bool fused_multiply_add, fast_math, line_info;
    uint32_t max_shared_bytes; /* with no device: that of the GPU to plan for; 0 for the target's */
    const jpi_logger *logger;  /* outlives the device */
} jpi_device_options;

jp_status jpi_open_cuda(const jpi_device_options *options, jpi_device **device);
jp_status jpi_open_compile_only(const jpi_device_options *options, jpi_device **device);
jp_status jpi_open_cpu(const jpi_device_options *options, jpi_device **device);

#endif
