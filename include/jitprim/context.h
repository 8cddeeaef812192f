/* The context: one device, the compiler and the kernel cache. Any thread may use it at any time.
 *
 * Settings that the options leave zero come from the environment:
 *
 *     JITPRIM_BACKEND          cuda (the default), cpu or compile-only
 *     JITPRIM_TARGET           as `target` below
 *     JITPRIM_CACHE_DIR        else $XDG_CACHE_HOME/jitprim, else ~/.cache/jitprim
 *     JITPRIM_CACHE_MAX_BYTES  1 GiB by default; 0 is as `no_disk_cache`
 *     JITPRIM_READ_ONLY_CACHE_DIRS  folders, with : between them; compile-only ignores it
 *     JITPRIM_INCLUDE_PATH     folders, with : between them, as `include_dirs` below
 *     JITPRIM_NVRTC            as `nvrtc` below
 *     JITPRIM_LOG              1 prints warnings, and each compile, on stderr
 *     JITPRIM_TRACE            a file that gets a line for each kernel that is launched
 *     JITPRIM_RECORD           a file that gets the calls, for `jitprim cache build`
 *     JITPRIM_CXX              the cpu back end's compiler; c++ by default
 *     JITPRIM_CXXFLAGS         further flags for it, such as -g -O0 -fsanitize=address
 *     JITPRIM_SEED             the seed of the order in which the cpu back end runs threads
 */
#ifndef JITPRIM_CONTEXT_H
#define JITPRIM_CONTEXT_H

#include "base.h"

JP_BEGIN_DECLS

typedef struct jp_context jp_context;

enum {
    JP_BACKEND_DEFAULT = 0,
    JP_BACKEND_CUDA = 1,
    /* Runs the same kernels on the host, slowly, to develop and test with no GPU. Device memory is
     * host memory. Streams and the options `device`, `target` and `nvrtc` are ignored. The library
     * never falls back to it unasked. */
    JP_BACKEND_CPU = 2,
    /* Has no device and no queues: jp_prepare fills the cache for `target`. */
    JP_BACKEND_COMPILE_ONLY = 3
};

enum { JP_LOG_WARNING = 1, JP_LOG_INFO = 2 };

/* Text that code can reach with #include "name". */
typedef struct jp_header {
    const char *name;
    const char *source;
    uint64_t reserved[2];
} jp_header;

/* The context copies all that these point to, except `user`. Callbacks run on the calling thread,
 * and must not call the library. */
typedef struct jp_context_options {
    uint32_t size;         /* sizeof(jp_context_options) */
    uint32_t backend;      /* JP_BACKEND_ */
    const int32_t *device; /* use this GPU's primary context; NULL: the current one, else GPU 0's */
    const char *target;    /* "sm_90", or "compute_90" for PTX: the GPU's own (default), or older */
    const char *nvrtc;     /* pins a libnvrtc file: only kernels that its version built are used */

    const char *cache_dir;
    const char *const *read_only_cache_dirs; /* searched too, such as one that ships with you */
    uint64_t read_only_cache_dir_count;
    uint64_t cache_max_bytes; /* past this, the least recently used kernels go */
    uint32_t no_disk_cache;   /* non-zero: neither read nor write `cache_dir` */

    uint32_t fused_multiply_add; /* non-zero: a * b + c may round once, not always the same way */
    uint32_t fast_math;          /* non-zero: approximate division and functions; no denormals */
    uint32_t line_info;          /* non-zero: profilers and sanitizers can show source lines */
    const jp_header *headers;
    uint64_t header_count;

    /* Device memory for use in the order of `stream`, aligned to 256 bytes, or NULL to refuse. Give
     * both or neither. The default is a memory pool of the context's own. */
    void *(*allocate)(void *user, uint64_t bytes, void *stream);
    void (*deallocate)(void *user, void *memory, void *stream);
    void (*log)(void *user, int32_t level, const char *message);
    void *user;

    const char *const *include_dirs; /* searched in order for what code includes */
    uint64_t include_dir_count;
} jp_context_options;

/* jp_context_create(JP_OPTIONS(.backend = JP_BACKEND_CPU), &context) */
#define JP_OPTIONS(...) JP_NEW_(jp_context_options, .size = sizeof(jp_context_options), __VA_ARGS__)

/* `options` may be NULL. On failure *context is NULL. */
JP_API jp_status jp_context_create(const jp_context_options *options, jp_context **context);

/* Destroy its queues, and the graphs that captured its calls, first. NULL is ignored. */
JP_API void jp_context_destroy(jp_context *context);

typedef struct jp_context_info {
    uint32_t size;    /* set this to sizeof(jp_context_info) */
    uint32_t backend; /* JP_BACKEND_, never the default */
    /* The strings live as long as the context. */
    const char *backend_name; /* "cuda", "cpu" or "compile-only" */
    const char *device_name;
    const char *target;
    const char *cache_dir; /* "" when there is none */
    /* How each request for a kernel was met. */
    uint64_t memory_hits;
    uint64_t disk_hits;
    uint64_t compiles;
    double compile_seconds;
} jp_context_info;

JP_API jp_status jp_context_get_info(jp_context *context, jp_context_info *info);

typedef struct jp_prepare_info {
    uint32_t size;          /* set this to sizeof(jp_prepare_info) */
    uint32_t compiles;      /* kernels that were in no cache */
    uint64_t scratch_bytes; /* what jp_queue_set_scratch needs for these calls */
} jp_prepare_info;

/* Compiles and loads all that a call needs, and launches nothing. `args` is the args struct of any
 * primitive; its data pointers are not used and may be NULL. The kernels and the scratch size also
 * cover every smaller `n`, extent or number of bins, and every alignment. `info` may be NULL.
 * Loading a kernel is a step of a call at which the driver may wait for queued work. */
JP_API jp_status jp_prepare(jp_context *context, const void *args, jp_prepare_info *info);

JP_END_DECLS
#endif
