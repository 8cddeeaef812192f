/* The cpu back end: device memory is host memory, and all work is done when its call returns. */
#include "backend/cpu/compiler.h"
#include "backend/cpu/grid.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysinfo.h>

/* The limits are those of a GPU, so that what runs here runs there. */
enum { MAX_PARAMETER_BYTES = 32764, MAX_BLOCK_DEPTH = 64, MAX_GRID_HEIGHT = 65535 };
enum { MEMORY_ALIGNMENT = 256 };

typedef struct cpu_device {
    jpi_device base;
    jpi_host_compiler compiler;
    const jpi_logger *logger;
    pthread_mutex_t launching; /* guards the rest, and the variables of the loaded kernels */
    jpi_grid *grid;            /* made by the first launch */
    uint64_t seed;
} cpu_device;

static void close_device(jpi_device *device) {
    cpu_device *cpu = (cpu_device *)device;
    jpi_grid_destroy(cpu->grid);
    jpi_host_compiler_close(&cpu->compiler);
    pthread_mutex_destroy(&cpu->launching);
    free(cpu);
}

static jp_status compile(jpi_device *device, const jpi_program *program, jpi_compilation *result) {
    return jpi_host_compile(&((cpu_device *)device)->compiler, program, result);
}

static jp_status enter(jpi_device *device, void **previous) {
    (void)device;
    *previous = NULL;
    return JP_OK;
}

static void leave(jpi_device *device, void *previous) {
    (void)device, (void)previous;
}

static jp_status load(jpi_device *device, const jpi_image *image, const char *entry,
                      jpi_function **function) {
    jpi_module *module;
    JPI_TRY(jpi_module_load(image, entry, ((cpu_device *)device)->compiler.debug_info, &module));
    *function = (jpi_function *)module;
    return JP_OK;
}

static void unload(jpi_device *device, jpi_function *function) {
    (void)device;
    jpi_module_unload((jpi_module *)function);
}

static bool fits(const uint32_t size[3], uint32_t x, uint32_t y, uint32_t z) {
    return size[0] && size[0] <= x && size[1] && size[1] <= y && size[2] && size[2] <= z;
}

static jp_status check_shape(const jpi_module *module, const jpi_launch *launch) {
    const uint32_t *block = launch->block;
    const uint32_t *grid = launch->grid;
    if (!fits(block, JPI_CPU_MAX_BLOCK_THREADS, JPI_CPU_MAX_BLOCK_THREADS, MAX_BLOCK_DEPTH) ||
        block[0] * block[1] * block[2] > JPI_CPU_MAX_BLOCK_THREADS)
        return jpi_fail(JP_ERROR_LIMIT,
                        "kernel %s: a block of %u x %u x %u; it holds 1 to %d threads, %d in z",
                        module->entry, block[0], block[1], block[2], JPI_CPU_MAX_BLOCK_THREADS,
                        MAX_BLOCK_DEPTH);
    if (!fits(grid, INT32_MAX, MAX_GRID_HEIGHT, MAX_GRID_HEIGHT))
        return jpi_fail(JP_ERROR_LIMIT,
                        "kernel %s: a grid of %u x %u x %u; x is 1 to %d, y and z are 1 to %d",
                        module->entry, grid[0], grid[1], grid[2], INT32_MAX, MAX_GRID_HEIGHT);
    if (launch->shared_bytes > JPI_CPU_MAX_SHARED_BYTES)
        return jpi_fail(JP_ERROR_LIMIT, "kernel %s: %u bytes of shared memory; the limit is %d",
                        module->entry, launch->shared_bytes, JPI_CPU_MAX_SHARED_BYTES);
    return JP_OK;
}

static jp_status launch_kernel(jpi_device *device, void *stream, jpi_function *function,
                               const jpi_launch *launch) {
    (void)stream;
    cpu_device *cpu = (cpu_device *)device;
    const jpi_module *module = (const jpi_module *)function;
    JPI_TRY(check_shape(module, launch));
    pthread_mutex_lock(&cpu->launching);
    if (!cpu->grid)
        cpu->grid = jpi_grid_create(cpu->logger);
    jp_status status =
        cpu->grid ? jpi_grid_run(cpu->grid, module, launch, &cpu->seed) : jpi_no_memory();
    pthread_mutex_unlock(&cpu->launching);
    return status;
}

static jp_status check_launch(jpi_device *device, jpi_function *function,
                              const jpi_launch *launch) {
    cpu_device *cpu = (cpu_device *)device;
    pthread_mutex_lock(&cpu->launching);
    jp_status status = jpi_module_set_launch((const jpi_module *)function, launch);
    pthread_mutex_unlock(&cpu->launching);
    return status;
}

/* Memory starts dirty, so that nothing comes to rely on zeros. Filling more than the host has would
 * get the process killed, even where malloc grants it. */
static jp_status allocate(jpi_device *device, void *stream, uint64_t bytes, void **memory) {
    (void)device, (void)stream;
    struct sysinfo host;
    if ((sysinfo(&host) == 0 && bytes / host.mem_unit > host.totalram) ||
        posix_memalign(memory, MEMORY_ALIGNMENT, bytes) != 0)
        return jpi_fail(JP_ERROR_OUT_OF_MEMORY, "cannot allocate %" PRIu64 " bytes of host memory",
                        bytes);
    memset(*memory, 0xFF, bytes);
    return JP_OK;
}

static jp_status deallocate(jpi_device *device, void *stream, void *memory) {
    (void)device, (void)stream;
    free(memory);
    return JP_OK;
}

static jp_status zero(jpi_device *device, void *stream, void *memory, uint64_t bytes) {
    (void)device, (void)stream;
    if (bytes > 0)
        memset(memory, 0, bytes);
    return JP_OK;
}

static jp_status copy(jpi_device *device, void *stream, void *to, const void *from,
                      uint64_t bytes) {
    (void)device, (void)stream;
    if (bytes > 0)
        memmove(to, from, bytes);
    return JP_OK;
}

static jp_status wait_for_stream(jpi_device *device, void *stream) {
    (void)device, (void)stream;
    return JP_OK;
}

static const jpi_backend cpu_backend = {
    .name = "cpu",
    .close = close_device,
    .compile = compile,
    .enter = enter,
    .leave = leave,
    .load = load,
    .unload = unload,
    .launch = launch_kernel,
    .allocate = allocate,
    .deallocate = deallocate,
    .zero = zero,
    .upload = copy,
    .download = copy,
    .wait = wait_for_stream,
    .check = check_launch,
};

static jp_status read_seed(uint64_t *seed) {
    const char *text = getenv("JITPRIM_SEED");
    if (!text)
        return JP_OK;
    char *end;
    errno = 0;
    *seed = strtoull(text, &end, strpbrk(text, "xX") ? 16 : 10);
    while (isspace((unsigned char)*end))
        end++;
    if (*end || errno == ERANGE)
        return jpi_fail(JP_ERROR_INVALID, "JITPRIM_SEED is \"%s\", not a whole number of 64 bits",
                        text);
    return JP_OK;
}

jp_status jpi_open_cpu(const jpi_device_options *options, jpi_device **device) {
    *device = NULL;
    cpu_device *cpu = calloc(1, sizeof *cpu);
    if (!cpu)
        return jpi_no_memory();
    pthread_mutex_init(&cpu->launching, NULL);
    cpu->logger = options->logger;
    jp_status status = jpi_host_compiler_open(&cpu->compiler, options);
    if (status == JP_OK)
        status = read_seed(&cpu->seed);
    if (status != JP_OK) {
        close_device(&cpu->base);
        return status;
    }
    cpu->base = (jpi_device){.backend = &cpu_backend,
                             .name = "host processor",
                             .target = "cpu",
                             .builds_for = "cpu",
                             .options = cpu->compiler.options,
                             .multiprocessors = JPI_CPU_MULTIPROCESSORS,
                             .max_shared_bytes = JPI_CPU_MAX_SHARED_BYTES,
                             .max_parameter_bytes = MAX_PARAMETER_BYTES};
    *device = &cpu->base;
    return JP_OK;
}
