#include "primitives/engines/columns.h"

#include <jitprim/device/common/sizes.h>

enum {
    VECTOR_BYTES = 16,
    SECTOR_BYTES = 32,
    BANKS_BYTES = 128,
    MAX_PACK_BYTES = 64,
    MAX_CELL_WIDTH = 8,
    MAX_HEIGHT = 128,
    MAX_RESIDENTS = 16,
    REGISTERS = 1 << 16, /* of a multiprocessor */
    EMPTY_SEGMENTS_A_BLOCK = 1 << 16
};

JPI_KNOBS_BY(columns, (fold, extrema, scan, computed_scan), {
    int threads;
    int bytes;     /* of a cell, less one row; a multiple of 128 avoids bank conflicts */
    int row_bytes; /* of a tile that is narrower than the rows; four times that where they are odd */
    int registers; /* that a thread may use, unless its folds are large */
    int whole;     /* a thread takes whole segments of up to so many times its usual rows */
    int rows;      /* segments of up to 2^rows items are also taken where there is no inner */
});

static columns_knobs tune(const jpi_plan *plan, const jpi_walked *walked, jpi_column_work work) {
    int variant = work == JPI_COLUMN_FOLD      ? JPI_VARIANT(columns, fold)
                  : work == JPI_COLUMN_EXTREMA ? JPI_VARIANT(columns, extrema)
                  : walked->computed           ? JPI_VARIANT(columns, computed_scan)
                                               : JPI_VARIANT(columns, scan);
    return tune_columns(
        plan, (jpi_workload){(int64_t)walked->item->size, walked->n, variant, walked->portable});
}

bool jpi_suits_columns(const jpi_plan *plan, const jpi_walked *walked, jpi_column_work work) {
    const jpi_segments *segments = &walked->segments;
    if (segments->form != JPI_FIXED || walked->item->size > JPI_MAX_SMALL_ITEM_BYTES ||
        walked->partial_bytes > JPI_MAX_SMALL_ITEM_BYTES)
        return false;
    if (segments->inner > 1 || walked->ranked)
        return true;
    int rows = tune(plan, walked, work).rows;
    return rows && segments->length <= jpi_two_to(rows);
}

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
    int64_t strips = jpi_divide_up(p->across, most / step * step);
    return jpi_round_up(jpi_divide_up(p->across, strips), step);
}

/* These two give the width in cells. */
static jpi_column_tiling tile_whole_segments(const problem *p) {
    int64_t cells = jpi_max(1, p->threads * p->height / p->length);
    int64_t matrices = jpi_max(1, p->rows / p->length);
    int64_t width = even_strips(p, jpi_max(jpi_min(cells, p->threads), cells / matrices));
    int64_t groups = jpi_min(cells / width, matrices);
    return (jpi_column_tiling){.width = (int)width,
                               .groups = (int)groups,
                               .height = (int)p->length,
                               .tile_rows = (int)(groups * p->length)};
}

/* A tile that can hold whole matrices takes no part of another, and so needs no look-back. */
static jpi_column_tiling tile_with_carries(const problem *p) {
    int64_t groups = jpi_max(1, jpi_divide_up(p->rows, p->height));
    int64_t width = p->across <= jpi_min(2 * p->strip_width, p->widest)
                        ? p->across
                        : even_strips(p, p->strip_width);
    if (groups * width <= p->threads) /* one tile holds all rows, and can be wider */
        width = even_strips(p, p->threads / groups);
    int64_t rows = jpi_min(groups, p->threads / width) * p->height;
    if (p->length <= rows && rows < p->rows)
        rows -= rows % p->length;
    return (jpi_column_tiling){.width = (int)width,
                               .groups = (int)jpi_divide_up(rows, p->height),
                               .height = (int)p->height,
                               .tile_rows = (int)rows};
}

static jpi_columns_group choose_constants(const jpi_plan *plan, const jpi_walked *walked,
                                          bool is_cut) {
    const jpi_segments_group *given = &walked->segments.group;
    int64_t size = (int64_t)walked->item->size, inner = walked->segments.inner;
    int64_t pack = jpi_max(1, VECTOR_BYTES / (size & -size));
    pack = pack * size <= MAX_PACK_BYTES && !given->segments_count_device ? pack : 1;
    int64_t width = is_cut ? 1 : jpi_min(jpi_min(pack, MAX_CELL_WIDTH), inner & -inner);
    while (width > 1 && width * walked->partial_bytes > MAX_PACK_BYTES)
        width /= 2;
    /* The columns that computed items are made from move faster in a longer pack. */
    int widest, of_views = jpi_pack_items(plan, NULL, &widest);
    while (pack < of_views && pack * size <= VECTOR_BYTES && !given->segments_count_device)
        pack *= 2;
    return (jpi_columns_group){.segments_count = given->segments_count,
                               .segments_count_device = given->segments_count_device,
                               .Staged = walked->item,
                               .pack = pack,
                               .cell_width = width,
                               .reverse = given->segments_reversed != NULL};
}

/* The widest cells get fewer threads. So do large items and folds, with more registers each. */
static problem pose(const jpi_walked *walked, const columns_knobs *tuned,
                    jpi_columns_group *constants) {
    const jpi_segments *segments = &walked->segments;
    int64_t size = (int64_t)walked->item->size, width = constants->cell_width;
    int64_t largest = jpi_max(size, (int64_t)walked->partial_bytes);
    int64_t threads =
        width < MAX_CELL_WIDTH ? tuned->threads : jpi_round_up(tuned->threads / 2, 32);
    problem p = {.rows = jpi_divide_up(jpi_covered_items(segments, walked->n), segments->inner),
                 .across = segments->inner / width,
                 .threads = jpi_min(threads, largest > 32   ? 64
                                             : largest > 16 ? 128
                                                            : 1024),
                 .cell_bytes = width * size};
    int64_t row_bytes = (int64_t)tuned->row_bytes * (segments->inner * size % SECTOR_BYTES ? 4 : 1);
    p.length = jpi_max(1, jpi_min(segments->length, p.rows));
    int64_t bytes = walked->portable ? BANKS_BYTES : tuned->bytes; /* which fits every GPU */
    p.height = jpi_min(bytes / p.cell_bytes, MAX_HEIGHT) | 1;
    p.widest = p.threads / width;
    p.strip_width = jpi_min(p.widest, jpi_max(4, row_bytes / p.cell_bytes));
    int64_t registers = jpi_max(tuned->registers, largest > 16           ? 168
                                                  : width * largest > 32 ? 80
                                                                         : 32);
    constants->residents = jpi_max(1, jpi_min(MAX_RESIDENTS, REGISTERS / (p.threads * registers)));
    return p;
}

/* Takes a width in cells, and counts the tiles. */
static void lay_tiles(jpi_column_tiling *tiling, int64_t cell_width, int64_t least_blocks) {
    tiling->by_cells_across = jpi_small_divisor_of(tiling->width);
    tiling->width *= (int)cell_width;
    tiling->strips = jpi_divide_up(tiling->inner, tiling->width);
    tiling->tiles = jpi_max(jpi_divide_up(tiling->rows, tiling->tile_rows),
                            jpi_divide_up(least_blocks, tiling->strips));
    tiling->by_inner = jpi_divisor_of(tiling->inner);
    tiling->by_length = jpi_divisor_of(tiling->length);
    tiling->by_strips = jpi_divisor_of(tiling->strips);
    tiling->by_tile_rows = jpi_divisor_of(tiling->tile_rows);
}

/* Rows of a strip are padded to keep their alignment. Narrow matrices that a thread takes whole are
 * padded to an odd number of packs, which spreads them over the banks. */
static void lay_lines(jpi_column_tiling *tiling, const jpi_columns_group *constants, bool is_cut) {
    int pack = (int)constants->pack, rows = tiling->tile_rows;
    int matrix = tiling->height * tiling->width;
    bool pads_matrices = tiling->strips == 1 && constants->whole_segments &&
                         matrix % (2 * pack) == 0 &&
                         tiling->width * constants->Staged->size < BANKS_BYTES;
    tiling->row_pitch = tiling->width + (int)((tiling->inner - tiling->width) % pack);
    tiling->group_pitch = tiling->height * tiling->row_pitch + (pads_matrices ? pack : 0);
    jpi_column_lines *lines = &tiling->lines;
    if (tiling->strips > 1)
        *lines = (jpi_column_lines){tiling->inner, rows, tiling->width, tiling->row_pitch};
    else if (pads_matrices)
        *lines = (jpi_column_lines){matrix, tiling->groups, matrix, tiling->group_pitch};
    else
        *lines = (jpi_column_lines){(int64_t)rows * tiling->width, 1, rows * tiling->width};
    lines->packs = (int)jpi_max(1, lines->items / pack);
    lines->by_packs = jpi_small_divisor_of(lines->packs);
    lines->has_edges = is_cut || (lines->stride | lines->items | tiling->bound) % pack;
}

static void plant_tree(jpi_plan *plan, jpi_column_tiling *tiling, int64_t threads,
                       uint64_t partial_bytes) {
    jpi_column_tree *tree = &tiling->tree;
    int64_t nodes = 0;
    for (int64_t count = jpi_min(tiling->tiles, INT32_MAX); count > 0;
         count >>= JPI_COLUMN_TREE_BITS) {
        tree->first_node[tree->levels++] = (uint32_t)nodes;
        nodes += count;
    }
    tree->state = jpi_state(plan, jpi_state_bytes(nodes * tiling->inner, partial_bytes));
    tree->team_threads = (int)jpi_round_up(tiling->width, 32);
    tree->by_team_threads = jpi_small_divisor_of(tree->team_threads);
    tree->team_levels = (int)jpi_divide_up(tree->levels, threads / tree->team_threads);
    tree->teams = (int)jpi_divide_up(tree->levels, tree->team_levels);
}

/* Places the folds and prefixes after the items, and gives the bytes of all. */
static int64_t lay_shared_memory(jpi_column_tiling *tiling, const jpi_columns_group *constants,
                                 int64_t threads, uint64_t partial_bytes) {
    int64_t items = (int64_t)tiling->groups * tiling->group_pitch + constants->pack;
    int64_t cells = constants->whole_segments ? 0 : threads * constants->cell_width;
    tiling->folds_at =
        (int)jpi_round_up(items * (int64_t)constants->Staged->size, JPI_MAX_SMALL_ITEM_BYTES);
    tiling->prefixes_at = tiling->folds_at + (int)jpi_round_up(cells * (int64_t)partial_bytes,
                                                               JPI_MAX_SMALL_ITEM_BYTES);
    return tiling->prefixes_at +
           (int64_t)tiling->tree.teams * tiling->width * (int64_t)jpi_carry_bytes(partial_bytes);
}

jpi_column_launch jpi_plan_columns(jpi_plan *plan, const jpi_walked *walked, jpi_column_work work) {
    const jpi_segments *segments = &walked->segments;
    columns_knobs tuned = tune(plan, walked, work);
    bool is_cut = walked->n_device || segments->group.segments_count_device ||
                  jpi_cover_both(plan, !jpi_segments_are_full(segments, walked->n));
    jpi_columns_group constants = choose_constants(plan, walked, is_cut);
    problem p = pose(walked, &tuned, &constants);
    constants.whole_segments = !is_cut && p.length <= jpi_min(tuned.whole, p.threads) * p.height;

    jpi_column_tiling tiling =
        constants.whole_segments ? tile_whole_segments(&p) : tile_with_carries(&p);
    tiling.bound = jpi_covered_items(segments, walked->n);
    tiling.inner = segments->inner;
    tiling.length = p.length;
    tiling.rows = p.rows;
    /* Blocks also write the results of segments that are cut off whole. */
    lay_tiles(&tiling, constants.cell_width,
              1 + (is_cut ? segments->count / EMPTY_SEGMENTS_A_BLOCK : 0));
    lay_lines(&tiling, &constants, is_cut);
    if (tiling.tiles > 1 && tiling.tile_rows % tiling.length)
        plant_tree(plan, &tiling, p.threads, walked->partial_bytes);
    jpi_shape shape = {segments->count ? tiling.strips * tiling.tiles : 0, p.threads,
                       lay_shared_memory(&tiling, &constants, p.threads, walked->partial_bytes)};
    return (jpi_column_launch){shape, constants, tiling};
}
