#include "arrays.h"

#include "scale.h"

#include <sys/mman.h>

enum { GUARD_BYTES = 256, GUARD = 0xA5, MAX_ARRAYS = 64, CHUNK_BYTES = 16 << 20, SHOWN_BYTES = 16 };

typedef enum ViewKind { PLAIN_VIEW, SPACED, REVERSED, COMPUTED, TABLED } ViewKind;

/* Where an array's items and the gaps between them lie. */
typedef struct Region {
    const char *name;
    Array array;
    int64_t begin, end;
} Region;

static struct {
    jp_queue *queue;
    char *host, *device;
    int64_t room, used;
    Region regions[MAX_ARRAYS];
    int region_count;
    bool is_aligned, has_mixed_views;
} arena;

void open_arena(jp_queue *queue, int64_t bytes) {
    arena.queue = queue;
    arena.room = bytes;
    arena.host = mmap(NULL, (size_t)bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (arena.host == MAP_FAILED)
        fail_case("the test ran out of host memory");
    (void)madvise(arena.host, (size_t)bytes, MADV_HUGEPAGE);
    must(jp_alloc(queue, (uint64_t)bytes, &arena.device));
}

void close_arena(void) {
    must(jp_free(arena.queue, arena.device));
    munmap(arena.host, (size_t)arena.room);
}

void clear_arena(void) {
    arena.used = arena.region_count = 0;
    arena.is_aligned = !choose_one_in("misaligned", 3);
    arena.has_mixed_views = choose_one_in("mixed_views", 3);
}

/* Never a multiple of 16 bytes where the type allows that, or a batch would need both kernels. */
static int64_t draw_misalignment(const Type *type) {
    int64_t alignment = (int64_t)type->jp->alignment;
    if (arena.is_aligned || alignment >= 16)
        return 0;
    return 16 * draw_between(0, 7) + alignment * draw_between(1, 16 / alignment - 1);
}

static Array lay_out(const char *name, const Type *type, int64_t n, int64_t stride) {
    int64_t begin = arena.used + GUARD_BYTES + draw_misalignment(type);
    int64_t end = begin + n * llabs(stride), past = (end / GUARD_BYTES + 2) * GUARD_BYTES;
    if (past > arena.room || arena.region_count == MAX_ARRAYS)
        fail_case("the test left no room for %s", name);
    memset(arena.host + arena.used, GUARD, (size_t)(past - arena.used));
    arena.used = past;
    int64_t first = stride < 0 && n ? end + stride : begin;
    Array array = {type, n, stride, arena.host + first, arena.device + first};
    array.view = JP_ARRAY(type->jp, array.device);
    arena.regions[arena.region_count++] = (Region){name, array, begin, end};
    return array;
}

Array plain_array(const char *name, const Type *type, int64_t n) {
    return type ? lay_out(name, type, n, (int64_t)type->size) : (Array){0};
}

static ViewKind choose_view(const char *name) {
    if (!arena.has_mixed_views)
        return PLAIN_VIEW;
    return choose(text_of("%s.view", name),
                  text_of("array*3 spaced*%d reversed computed tabled", !is_huge()));
}

size_t footprint(const Type *type) {
    return !type ? 0 : arena.has_mixed_views && !is_huge() ? 2 * type->size : type->size;
}

static Array array_in_view(const char *name, const Type *type, int64_t n, bool is_output) {
    if (!type)
        return (Array){0};
    ViewKind kind = choose_view(name);
    int64_t size = (int64_t)type->size;
    Array array = lay_out(name, type, n,
                          kind == SPACED     ? 2 * size
                          : kind == REVERSED ? -size
                                             : size);
    const jp_binding table = JP_TABLE("items", type->jp, array.device),
                     column = JP_COLUMN("item", type->jp, array.device);
    if (kind == SPACED || kind == REVERSED)
        array.view = JP_STRIDED(type->jp, array.device, array.stride);
    else if (kind == COMPUTED && is_output)
        array.view = JP_COMPUTED(
            type->jp, code_of("item = v", &JP_OUT_COLUMN("item", type->jp, array.device), 1));
    else if (kind == TABLED && is_output)
        array.view = JP_COMPUTED(type->jp, code_of("items[i] = v", &table, 1));
    else if (kind == TABLED)
        array.view = JP_COMPUTED(type->jp, code_of("items[i]", &table, 1));
    else if (kind == COMPUTED)
        array.view = JP_COMPUTED(type->jp, code_of("item", &column, 1));
    return array;
}

Array input(const char *name, const Type *type, int64_t n) {
    return array_in_view(name, type, n, false);
}

Array output(const char *name, const Type *type, int64_t n) {
    return array_in_view(name, type, n, true);
}

/* The same items and gaps, in temporary memory that is yet to be filled from `*lowest` on. */
static Array detached(const Array *array, int64_t *lowest, size_t *bytes) {
    Array copy = *array;
    *lowest = array->stride < 0 && array->n ? (array->n - 1) * array->stride : 0;
    *bytes = (size_t)(array->n * llabs(array->stride));
    copy.host = (char *)temporary((int64_t)*bytes, 1) - *lowest;
    return copy;
}

Array output_over(const char *name, const Type *type, Array *in) {
    if (!type || type != in->type || in->view.kind == JP_VIEW_COMPUTED ||
        !choose_one_in(text_of("%s.in_place", name), 3))
        return output(name, type, in->n);
    Array out = *in;
    int64_t lowest;
    size_t bytes;
    *in = detached(&out, &lowest, &bytes);
    memcpy(in->host + lowest, out.host + lowest, bytes);
    return out;
}

Array fetch(const Array *out) {
    if (!out->type)
        return *out;
    int64_t lowest;
    size_t bytes;
    Array got = detached(out, &lowest, &bytes);
    must(jp_download(arena.queue, got.host + lowest, out->device + lowest, bytes));
    return got;
}

const Type *maybe(const char *name, const Type *type, int odds) {
    return type && choose_one_in(name, odds) ? type : NULL;
}

const Type *maybe_index(const char *name, int odds) {
    return choose_one_in(name, odds) ? choose_type(text_of("%s.type", name), INDEX_TYPES) : NULL;
}

jp_view value_view(const char *name, const Type *type, const void *value) {
    if (!choose_one_in(text_of("%s.on_device", name), 2))
        return JP_VALUE(type->jp, memcpy(temporary(1, type->size), value, type->size));
    Array array = plain_array(name, type, 1);
    copy_item(type, array.host, value);
    return array.view;
}

Count count_up_to(const char *name, int64_t bound) {
    const Type *type = maybe_index(name, 4);
    if (!type)
        return (Count){bound, bound};
    int64_t value = draw_one_in(2) ? draw_awkward(0, bound) : bound - draw_magnitude(0, bound);
    if (draw_one_in(8) || is_huge())
        value = bound + draw_magnitude(0, 1 << 30);
    else if (draw_one_in(16) && type->kind == SIGNED)
        value = -draw_magnitude(1, 1 << 30);
    note("*%s=%" PRId64, name, value);
    Array array = plain_array(name, type, 1);
    put_number(&array, 0, value);
    return (Count){bound, lesser(greater(value, 0), bound), array.view};
}

jp_queue *upload_arena(void) {
    must(jp_upload(arena.queue, arena.device, arena.host, (uint64_t)arena.used));
    return arena.queue;
}

void compare_by_value(const Array *out) {
    if (!out->type || out->type->kind != REAL)
        return;
    Array got = fetch(out);
    for (int64_t i = 0; i < out->n; i++)
        if (ordinal_of(out->type, at(&got, i)) == ordinal_of(out->type, at(out, i)))
            put_item(out, i, &got, i);
}

static const char *in_hex(const char *bytes, size_t count) {
    const char *text = "";
    for (size_t k = 0; k < count && k < SHOWN_BYTES; k++)
        text = text_of("%s %02x", text, (unsigned char)bytes[k]);
    return text;
}

static _Noreturn void report_difference(int64_t offset) {
    const Region *region = arena.regions;
    while (region < arena.regions + arena.region_count - 1 && offset >= region->end + GUARD_BYTES)
        region++;
    if (offset < region->begin)
        fail_case("a write %" PRId64 " bytes before %s", region->begin - offset, region->name);
    if (offset >= region->end)
        fail_case("a write %" PRId64 " bytes after %s", offset - region->end + 1, region->name);
    const Array *array = &region->array;
    int64_t slot = (offset - region->begin) / llabs(array->stride);
    int64_t first = array->stride < 0 ? array->n - 1 - slot : slot, wrong = 0;
    Array got = fetch(array);
    size_t size = array->type->size;
    for (int64_t i = 0; i < array->n; i++)
        wrong += memcmp(at(&got, i), at(array, i), size) != 0;
    if (memcmp(at(&got, first), at(array, first), size) == 0)
        fail_case("a write between the items of %s, after item %" PRId64, region->name, first);
    fail_case("%" PRId64 " of %" PRId64 " items of %s differ; item %" PRId64
              " has the bytes%s, not%s",
              wrong, array->n, region->name, first, in_hex(at(&got, first), size),
              in_hex(at(array, first), size));
}

void check_arena(void) {
    static char got[CHUNK_BYTES];
    for (int64_t begin = 0; begin < arena.used; begin += CHUNK_BYTES) {
        size_t bytes = (size_t)lesser(CHUNK_BYTES, arena.used - begin);
        must(jp_download(arena.queue, got, arena.device + begin, bytes));
        if (memcmp(got, arena.host + begin, bytes) == 0)
            continue;
        int64_t k = 0;
        while (got[k] == arena.host[begin + k])
            k++;
        report_difference(begin + k);
    }
}
