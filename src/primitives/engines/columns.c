#include "primitives/engines/columns.h"

#include <jitprim/device/common/sizes.h>

enum {
    VECTOR_BYTES = 16,
    SECTOR_BYTES = 32,
    BANKS_BYTES = 128,
    MAX_PACK_BYTES = 64,
    MAX_CELL_WIDTH = 8,
    REGISTERS = 1 << 16, /* of a multiprocessor */
    MAX_RESIDENTS = 16,
    EMPTY_SEGMENTS_A_BLOCK = 1 << 16,
    MAX_NARROW_WHOLE = 7 /* longer ones in rows narrower than the banks would conflict too much */
};

JPI_KNOBS_BY(columns, (fold, extrema, scan), {
    int threads;
    int bytes;     /* of a cell, less one row; a multiple of 128 avoids bank conflicts */
    int width;     /* the cells across a tile that is narrower than the rows */
    int registers; /* that a thread may use, unless its folds are large */
});

/* What a tiling is chosen from. Widths count cells. */
typedef struct problem {
    int64_t rows, across, length;
    int64_t threads, height, cell_bytes;
    int64_t strip_width, widest; /* the usual one, and the most that the look-back allows */
} problem;

/* The width of equal strips of at most `most` cells, in whole sectors where there is room. */
static int64_t even_strips(const problem *p, int64_t most) {
    if (p->across <= most)
        return p->across;
    int64_t sector = jpi_max(1, SECTOR_BYTES / p->cell_bytes), step = most >= sector ? sector : 1;
    return jpi_round_up(jpi_divide_up(p->across, jpi_divide_up(p->across, most / step * step)),
                        step);
}

/* These two give the width in cells. */
static jpi_column_tiling tile_whole_segments(const problem *p) {
    int64_t cells = jpi_max(1, p->threads * p->height / p->length);
    int64_t matrices = jpi_max(1, p->rows / p->length);
    int64_t width = even_strips(p, jpi_max(jpi_min(cells, p->threads), cells / matrices));
    return (jpi_column_tiling){.width = (int)width,
                               .groups = (int)jpi_min(cells / width, matrices),
                               .height = (int)p->length};
}

static jpi_column_tiling tile_with_carries(const problem *p) {
    int64_t groups = jpi_max(1, jpi_divide_up(p->rows, p->height));
    int64_t width = p->across <= jpi_min(2 * p->strip_width, p->widest)
                        ? p->across
                        : even_strips(p, p->strip_width);
    if (groups * width <= p->threads) /* one tile holds all rows, and can be wider */
        width = even_strips(p, p->threads / groups);
    return (jpi_column_tiling){.width = (int)width,
                               .groups = (int)jpi_min(groups, p->threads / width),
                               .height = (int)p->height};
}

static int64_t longest_whole(const problem *p) {
    return p->across * p->cell_bytes >= BANKS_BYTES ? 2 * p->height
                                                    : jpi_min(2 * p->height, MAX_NARROW_WHOLE);
}

static jpi_columns_group choose_constants(const jpi_walked *walked, bool is_cut) {
    const jpi_segments *segments = &walked->segments;
    int64_t size = (int64_t)walked->item->size, partial = (int64_t)walked->partial_bytes;
    int64_t pack = jpi_max(1, VECTOR_BYTES / (size & -size));
    pack = pack * size <= MAX_PACK_BYTES ? pack : 1;
    int64_t width =
        is_cut ? 1 : jpi_min(jpi_min(pack, MAX_CELL_WIDTH), segments->inner & -segments->inner);
    while (width > 1 && width * partial > MAX_PACK_BYTES)
        width /= 2;
    return (jpi_columns_group){.segments_count = segments->group.segments_count,
                               .segments_count_device = segments->group.segments_count_device,
                               .pack = pack,
                               .cell_width = width,
                               .reverse = segments->group.segments_reversed != NULL};
}

static int64_t resident_blocks(const problem *p, int64_t registers, int64_t cell_width,
                               int64_t widest_bytes) {
    int64_t needed = widest_bytes > 32                ? 255
                     : widest_bytes > 16              ? 128
                     : cell_width * widest_bytes > 32 ? 80
                                                      : 32;
    return jpi_max(1,
                   jpi_min(MAX_RESIDENTS, REGISTERS / (p->threads * jpi_max(registers, needed))));
}

/* Counts the tiles, and takes the look-back's state. */
static void lay_tiles(jpi_plan *plan, const jpi_walked *walked, int64_t rows, bool is_cut,
                      jpi_column_launch *launch) {
    jpi_column_tiling *tiling = &launch->tiling;
    int64_t tile_rows = (int64_t)tiling->groups * tiling->height;
    tiling->by_cells_across = jpi_divisor_of(tiling->width);
    tiling->width *= (int)launch->constants.cell_width;
    tiling->strips = jpi_divide_up(tiling->inner, tiling->width);
    tiling->tiles = jpi_max(1, jpi_divide_up(rows, tile_rows));
    if (is_cut) /* blocks also write the empty ones */
        tiling->tiles = jpi_max(tiling->tiles,
                                walked->segments.count / tiling->strips / EMPTY_SEGMENTS_A_BLOCK);
    if (tiling->tiles > 1 && !launch->constants.whole_segments) {
        tiling->levels = jpi_floor_log2(tiling->tiles) / JPI_COLUMN_TREE_BITS + 1;
        int64_t nodes = jpi_column_nodes(tiling->tiles, tiling->levels);
        tiling->state =
            jpi_state(plan, jpi_state_bytes(nodes * tiling->inner, walked->partial_bytes));
    }
    tiling->by_inner = jpi_divisor_of(tiling->inner);
    tiling->by_length = jpi_divisor_of(tiling->length);
    tiling->by_strips = jpi_divisor_of(tiling->strips);
    tiling->by_tile_rows = jpi_divisor_of(tile_rows);
}

static int64_t shared_bytes(const jpi_walked *walked, const jpi_column_launch *launch) {
    const jpi_column_tiling *tiling = &launch->tiling;
    int pack = (int)launch->constants.pack, size = (int)walked->item->size;
    int partial = (int)walked->partial_bytes;
    if (launch->constants.whole_segments)
        return jpi_column_folds_at(tiling, pack, size);
    return jpi_column_prefixes_at(tiling, pack, size, partial) +
           (int64_t)jpi_column_teams(tiling, (int)launch->shape.threads) * tiling->width *
               (int64_t)jpi_carry_bytes(walked->partial_bytes);
}

jpi_column_launch jpi_plan_columns(jpi_plan *plan, const jpi_walked *walked, jpi_column_work work) {
    static const int variants[] = {[JPI_COLUMN_FOLD] = JPI_VARIANT(columns, fold),
                                   [JPI_COLUMN_EXTREMA] = JPI_VARIANT(columns, extrema),
                                   [JPI_COLUMN_SCAN] = JPI_VARIANT(columns, scan)};
    const jpi_segments *segments = &walked->segments;
    int64_t size = (int64_t)walked->item->size, inner = segments->inner;
    columns_knobs tuned =
        tune_columns(plan, (jpi_workload){size, walked->n, variants[work], walked->portable});
    int64_t covered = jpi_covered_items(segments, walked->n);
    bool is_cut = walked->n_device || segments->group.segments_count_device ||
                  jpi_cover_both(plan, !jpi_segments_are_full(segments, walked->n));
    jpi_column_launch launch = {.constants = choose_constants(walked, is_cut)};
    int64_t cell_width = launch.constants.cell_width;
    int64_t widest_bytes = jpi_max(size, (int64_t)walked->partial_bytes);

    problem p = {.rows = jpi_divide_up(covered, inner),
                 .across = inner / cell_width,
                 .threads = jpi_min(tuned.threads, widest_bytes > 32 ? 64 : 1024),
                 .cell_bytes = cell_width * size};
    p.length = jpi_max(1, jpi_min(segments->length, p.rows));
    p.height = tuned.bytes / p.cell_bytes | 1;
    p.widest = p.threads / cell_width;
    p.strip_width = jpi_min(p.widest, jpi_max(tuned.width, BANKS_BYTES / p.cell_bytes));
    launch.constants.residents = resident_blocks(&p, tuned.registers, cell_width, widest_bytes);
    /* jp_prepare covers any length, so one may be on the other side of the choice. */
    bool is_short = p.length <= longest_whole(&p);
    launch.constants.whole_segments = !is_cut && jpi_cover_both(plan, is_short);
    if (launch.constants.whole_segments && !is_short)
        p.length = 1;

    launch.tiling =
        launch.constants.whole_segments ? tile_whole_segments(&p) : tile_with_carries(&p);
    launch.tiling.bound = covered;
    launch.tiling.inner = inner;
    launch.tiling.length = p.length;
    lay_tiles(plan, walked, p.rows, is_cut, &launch);
    launch.shape =
        (jpi_shape){segments->count ? launch.tiling.strips * launch.tiling.tiles : 0, p.threads};
    launch.shape.shared_bytes = shared_bytes(walked, &launch);
    return launch;
}
