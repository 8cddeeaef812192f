/* jp_reduce_by_index by gathering; kernels_src/device/group/by_index/row_tree.cuh says how. */
#include "primitives/group/by_index.h"

#include <jitprim/device/group/by_index/fold_row_nodes.h>
#include <jitprim/device/group/by_index/fold_rows.h>

JPI_KNOBS(rows, {
    int threads; /* a power of two */
    int bytes;   /* of a row, that a thread folds */
});

typedef struct job {
    const jpi_by_index *call;
    jpi_rows_group rows;
    jpi_row_tree tree;
    int threads;
} job;

static void share_out_columns(jpi_plan *plan, job *fold) {
    const jp_reduce_by_index_args *args = fold->call->args;
    int64_t bytes =
        jpi_max((int64_t)fold->rows.folding.Acc->size, (int64_t)args->values.type->size);
    rows_knobs tuned = tune_rows(plan, (jpi_workload){bytes, args->n});
    int64_t pack = bytes & (bytes - 1) ? 1 : jpi_max(1, jpi_min(tuned.bytes / bytes, 8));
    fold->rows.pack = args->width > 1 && jpi_cover_both(plan, args->width % pack == 0) ? pack : 1;
    int64_t packs = jpi_divide_up(args->width, fold->rows.pack);
    fold->threads = tuned.threads;
    fold->tree.width = packs * fold->rows.pack; /* the same, but in jp_prepare */
    fold->tree.team_bits = jpi_ceil_log2(jpi_min(packs, tuned.threads));
    fold->tree.column_blocks = (uint32_t)jpi_min(jpi_divide_up(packs, tuned.threads), UINT32_MAX);
}

static jpi_shape shape_for(const job *fold, int64_t rows) {
    int64_t row_blocks = jpi_divide_up(rows, fold->threads >> fold->tree.team_bits);
    return (jpi_shape){row_blocks * fold->tree.column_blocks, fold->threads};
}

static int64_t nodes_at(const job *fold, int level) {
    return fold->call->args->n >> JPI_ROW_TREE_BITS * level;
}

/* A level of fewer nodes than one node has children would not be worth its launch. */
static jp_status build_tree(jpi_plan *plan, job *fold, jpi_ref keys) {
    jpi_row_tree *tree = &fold->tree;
    int64_t nodes = 0;
    while (nodes_at(fold, tree->levels + 1) >> JPI_ROW_TREE_BITS) {
        tree->first_node[++tree->levels] = nodes;
        nodes += nodes_at(fold, tree->levels);
    }
    tree->nodes = jpi_scratch(plan, nodes * tree->width, fold->rows.folding.Acc->size);
    for (int level = 1; level <= tree->levels; level++)
        JPI_TRY(JPI_LAUNCH(plan, fold_row_nodes, shape_for(fold, nodes_at(fold, level)),
                           .n_device = fold->call->n_device, .rows = fold->rows,
                           .bound = fold->call->args->n, .tree = *tree, .keys = (void *)keys->data,
                           .level = level));
    return JP_OK;
}

static bool adds_to_out(const jpi_results_group *results) {
    return jpi_is_kind(results->out, JP_VIEW_ARRAY) &&
           jpi_is_array_of(results->inits, jpi_type_of(results->out)) &&
           results->inits->is_overwritten;
}

jp_status jpi_fold_rows(jpi_plan *plan, const jpi_by_index *call) {
    const jp_reduce_by_index_args *args = call->args;
    job fold = {call, {call->values, call->folding, call->word}};
    share_out_columns(plan, &fold);
    fold.tree.positions = jpi_scratch(plan, args->n, call->word->size);
    jpi_index_sort sort = {.windows = args->bins,
                           .positions_out = JP_ARRAY(call->word, fold.tree.positions)};
    JPI_TRY(jpi_sort_indices(plan, call, &sort));
    JPI_TRY(build_tree(plan, &fold, sort.keys));
    return JPI_LAUNCH(plan, fold_rows, shape_for(&fold, args->bins),
                      .bins_device = call->bins_device, .rows = fold.rows, .results = call->results,
                      .bins = args->bins, .tree = fold.tree, .starts = sort.starts,
                      .skips_empty = adds_to_out(&call->results),
                      .require_results = args->require_results != 0);
}
