#include "primitives/engines/transposed.h"

#include <jitprim/device/engines/columns/transpose_columns.h>

enum { THREADS = 256, TILE_BYTES = 16 << 10, MAX_TILE_BITS = 12 };

/* Tiles are square, but where one side is short the other takes its bits. */
static jp_status transpose(jpi_plan *plan, jpi_transpose_columns_kernel k) {
    if (!k.in || !k.out)
        return JP_OK;
    jpi_transposition *shape = &k.shape;
    int64_t size = (int64_t)jpi_type_of(k.in)->size;
    int bits = (int)jpi_min(MAX_TILE_BITS, jpi_floor_log2(TILE_BYTES / size));
    int row_bits = jpi_ceil_log2(shape->length);
    shape->column_bits =
        (int)jpi_min(jpi_ceil_log2(shape->inner), jpi_max(bits / 2, bits - row_bits));
    shape->row_bits = (int)jpi_min(row_bits, bits - shape->column_bits);
    shape->tiles_across = jpi_divide_up(shape->inner, INT64_C(1) << shape->column_bits);
    shape->tiles_down = jpi_max(1, jpi_divide_up(shape->length, INT64_C(1) << shape->row_bits));
    shape->by_tiles_across = jpi_divisor_of(shape->tiles_across);
    shape->by_tiles_down = jpi_divisor_of(shape->tiles_down);
    int64_t deep =
        jpi_divide_up(shape->matrices, 1 << (bits - shape->row_bits - shape->column_bits));
    k.tile_bits = bits;
    jpi_shape launch = {jpi_max(1, deep) * shape->tiles_down * shape->tiles_across,
                        jpi_min(THREADS, 1 << bits), size << bits, .any_alignment = true};
    k.last_cell = jpi_cell_numbered(shape, (1U << bits) - 1, false).in_columns;
    for (int in_rows = 0; in_rows < 2; in_rows++)
        for (uint32_t cell = 0; cell < 1U << bits; cell += THREADS)
            k.steps[in_rows][cell / THREADS] = jpi_cell_numbered(shape, cell, in_rows);
    return JPI_LAUNCH_WITH(plan, transpose_columns, launch, &k);
}

/* Scratch for `count` items of `type`, as an operand and as the view that stands in for `view`. */
static jp_status stand_in(jpi_plan *plan, jpi_ref *rows, jp_view *view, const jp_type *type,
                          int64_t count) {
    *rows = NULL;
    if (!type)
        return JP_OK;
    JPI_TRY(jpi_scratch_array(plan, rows, type, count, 0));
    *view = JP_ARRAY(type, (*rows)->data);
    return JP_OK;
}

/* Gives the nested call its inputs as rows. Those that counts cut off become ranges. */
static jp_status make_rows(jpi_plan *plan, jpi_sorting_args args, const jpi_sorted_group *views,
                           jpi_transpose_columns_kernel k, jp_segments *rows,
                           jpi_sorted_group *made) {
    JPI_TRY(stand_in(plan, &made->keys, args.keys, jpi_type_of(views->keys), *args.n));
    JPI_TRY(stand_in(plan, &made->values, args.values, jpi_type_of(views->values), *args.n));
    k.to_rows = true;
    k.in = views->values;
    k.out = made->values;
    JPI_TRY(transpose(plan, k));
    if (!rows->length) {
        k.begins = jpi_scratch(plan, rows->count, sizeof(int64_t));
        k.ends = jpi_scratch(plan, rows->count, sizeof(int64_t));
        rows->begins = JP_ARRAY(JP_I64, k.begins);
        rows->ends = JP_ARRAY(JP_I64, k.ends);
    }
    k.in = views->keys;
    k.out = made->keys;
    return transpose(plan, k);
}

/* A sort works in place. Picks get room of their own, and always indices, which tell the missing. */
static jp_status make_room(jpi_plan *plan, jpi_sorting_args args, const jpi_sorted_group *views,
                           int64_t picked, jpi_sorted_group *made) {
    const jp_type *index = *args.n > INT32_MAX ? JP_I64 : JP_I32;
    if (picked != JPI_WHOLE_SEGMENTS) {
        JPI_TRY(stand_in(plan, &made->keys_out, args.keys_out,
                         views->keys_out ? args.keys->type : NULL, picked));
        JPI_TRY(stand_in(plan, &made->values_out, args.values_out, args.values->type, picked));
        return stand_in(plan, &made->indices, args.indices, index, picked);
    }
    made->keys_out = made->keys;
    made->values_out = made->values;
    if (views->keys_out)
        *args.keys_out = *args.keys;
    *args.values_out = *args.values;
    return stand_in(plan, &made->indices, args.indices, views->indices ? index : NULL, *args.n);
}

jp_status jpi_nest_transposed(jpi_plan *plan, jpi_sorting_args args, const jpi_sorted_group *views,
                              const jpi_segments *segments, int64_t picks) {
    int64_t n = *args.n, inner = segments->inner, count = segments->count;
    if (count == 0 || (picks == JPI_WHOLE_SEGMENTS && n == 0))
        return JP_OK;
    bool is_cut = views->n_device || jpi_cover_both(plan, !jpi_segments_are_full(segments, n));
    int64_t length = is_cut ? jpi_longest_segment(segments, n) : segments->length;
    int64_t rows = jpi_divide_up(jpi_covered_items(segments, n), inner);
    jpi_transpose_columns_kernel k = {
        .n_device = views->n_device,
        .segments = segments->group,
        .shape = {jpi_divide_up(rows, jpi_max(length, 1)), length, inner},
        .bound = n,
        .is_whole = true};

    jp_segments in_rows = {count, (*args.segments)->count_device, .length = is_cut ? 0 : length};
    jpi_sorted_group made = {0};
    *args.n = k.shape.matrices * length * inner;
    *args.n_device = (jp_view){.kind = JP_VIEW_NONE};
    *args.segments = &in_rows;
    JPI_TRY(make_rows(plan, args, views, k, &in_rows, &made));
    if (picks != JPI_WHOLE_SEGMENTS) {
        k.shape = (jpi_transposition){jpi_divide_up(count, inner), picks, inner};
        k.is_whole = false;
    }
    JPI_TRY(make_room(plan, args, views,
                      k.is_whole ? JPI_WHOLE_SEGMENTS : k.shape.matrices * inner * picks, &made));
    JPI_TRY(jpi_nest_plan(plan, args.all));

    const jpi_ref from[] = {made.keys_out, made.values_out, made.indices};
    const jpi_ref to[] = {views->keys_out, views->values_out, views->indices};
    for (size_t view = 0; view < JPI_LENGTH(from); view++) {
        k.in = from[view];
        k.out = to[view];
        k.picks = k.is_whole || k.in == made.indices ? NULL : made.indices;
        JPI_TRY(transpose(plan, k));
    }
    return JP_OK;
}
