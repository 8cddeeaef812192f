/* Each host allocation fails in turn, libc's and cJSON's too: this program replaces malloc. */
#include "harness.h"
#include "sum.h"

#include <errno.h>
#include <link.h>
#include <sys/auxv.h>
#include <unistd.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);
void *__libc_memalign(size_t alignment, size_t size);
void __libc_free(void *block);

static struct {
    bool on;
    int64_t calls, failing_call;
    void *live[4096];
    int64_t live_count;
    uintptr_t loader_start, loader_end;
} watch;

/* The dynamic loader keeps blocks for ever, and ends the process when it gets none for a thread. */
static bool is_watched(const void *caller) {
    uintptr_t address = (uintptr_t)caller;
    return watch.on && (address < watch.loader_start || address >= watch.loader_end);
}

static bool must_fail(const void *caller) {
    if (!is_watched(caller) || watch.calls++ != watch.failing_call)
        return false;
    errno = ENOMEM;
    return true;
}

static void *note(void *block, const void *caller) {
    if (block && is_watched(caller)) {
        if (watch.live_count == LENGTH(watch.live))
            abort();
        watch.live[watch.live_count++] = block;
    }
    return block;
}

static void forget(const void *block) {
    for (int64_t k = watch.live_count; k-- > 0;)
        if (watch.live[k] == block)
            watch.live[k] = watch.live[--watch.live_count];
}

#define CALLER __builtin_return_address(0)

void *malloc(size_t size) {
    return must_fail(CALLER) ? NULL : note(__libc_malloc(size), CALLER);
}

void *calloc(size_t count, size_t size) {
    return must_fail(CALLER) ? NULL : note(__libc_calloc(count, size), CALLER);
}

void *realloc(void *block, size_t size) {
    if (must_fail(CALLER))
        return NULL;
    forget(block);
    return note(__libc_realloc(block, size), CALLER);
}

void *aligned_alloc(size_t alignment, size_t size) {
    return must_fail(CALLER) ? NULL : note(__libc_memalign(alignment, size), CALLER);
}

int posix_memalign(void **block, size_t alignment, size_t size) {
    if (must_fail(CALLER))
        return ENOMEM;
    *block = note(__libc_memalign(alignment, size), CALLER);
    return *block ? 0 : ENOMEM;
}

void free(void *block) {
    forget(block);
    __libc_free(block);
}

static int find_loader(struct dl_phdr_info *object, size_t size, void *unused) {
    (void)size, (void)unused;
    if (object->dlpi_addr != getauxval(AT_BASE))
        return 0;
    watch.loader_start = object->dlpi_addr;
    for (const Elf64_Phdr *part = object->dlpi_phdr; part < object->dlpi_phdr + object->dlpi_phnum;
         part++)
        if (part->p_type == PT_LOAD)
            watch.loader_end = object->dlpi_addr + part->p_vaddr + part->p_memsz;
    return 1;
}

/* From creating a context to destroying it. A failed call must leave both working. */
static jp_status use_library(const char *shipped, int32_t *result) {
    const jp_header header = {"add.h", "#define ADD(a, b) (a + b)"};
    const jp_code op = {.text = "ADD(a, b)", .preamble = "#include \"add.h\""};
    jp_context *context;
    jp_queue *queue = NULL;
    jp_status status = jp_context_create(JP_OPTIONS(.read_only_cache_dirs = &shipped,
                                                    .read_only_cache_dir_count = 1,
                                                    .headers = &header, .header_count = 1),
                                         &context);
    if (status == JP_OK)
        status = jp_queue_create(context, NULL, &queue);
    if (status == JP_OK) {
        status = run_sum(queue, &op, result);
        if (status != JP_OK && (run_sum(queue, &op, result) != JP_OK || *result != 6))
            status = -1;
    }
    jp_queue_destroy(queue);
    jp_context_destroy(context);
    return status;
}

static int lowest_free_descriptor(void) {
    int file = dup(STDOUT_FILENO);
    close(file);
    return file;
}

static void fail_each_allocation(bool cold) {
    char *cache = use_new_cache_and_mock(), *shipped = new_folder();
    assert_true(dl_iterate_phdr(find_loader, NULL));
    int32_t result;
    OK(use_library(shipped, &result)); /* libc makes what it keeps for ever */
    const char *entry = entries_in(cache)->gl_pathv[0];
    int errors = 0, descriptor = lowest_free_descriptor();
    FOR_EACH_ROUND (k, INT32_MAX) {
        if (cold)
            unlink(entry);
        describe_case("allocation %d", (int)k);
        result = 0;
        watch.calls = watch.live_count = 0;
        watch.failing_call = k;
        watch.on = true;
        jp_status status = use_library(shipped, &result);
        watch.on = false;

        if (status == JP_OK) /* the cache does without */
            assert_int_equal(result, 6);
        else
            EXPECT_ERROR(JP_ERROR_OUT_OF_MEMORY, status, "memory");
        errors += status != JP_OK;
        if (watch.live_count || lowest_free_descriptor() != descriptor)
            FAIL("%d blocks, or a descriptor, leak", (int)watch.live_count);
        index_rows(cache);
        if (watch.calls <= k)
            break;
    }
    assert_true(errors > 10);
}

TEST(each_allocation_of_a_disk_hit_may_fail, NO_QUEUE) {
    fail_each_allocation(false);
}

TEST(each_allocation_of_a_compile_may_fail, NO_QUEUE) {
    fail_each_allocation(true);
}
