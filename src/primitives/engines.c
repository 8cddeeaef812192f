#include "primitives/engines.h"

jp_status jpi_accumulator(jpi_call *call, const jp_view *in, const char *out_name,
                          const jp_view *out, const jp_view *init, const jp_code *op,
                          const jp_type **acc) {
    const char *acc_name = *acc ? "acc" : out_name;
    if (*acc)
        JPI_TRY(jpi_check_type("acc", *acc));
    else
        *acc = jpi_common_type(in->type, out->type);
    JPI_TRY(jpi_check_conversion("in", in->type, acc_name, *acc));
    JPI_TRY(jpi_check_conversion("acc", *acc, out_name, out->type));
    if (init->kind)
        JPI_TRY(jpi_check_conversion("init", init->type, acc_name, *acc));
    jpi_type(call, "Acc", *acc);
    return jpi_binary(call, "op", op, *acc, *acc, *acc);
}

/* How many packs make about `bytes`, from 1 to `most`. */
static int loads_for(int bytes, int pack_bytes, int most) {
    return (int)jpi_max(1, jpi_min(most, bytes / pack_bytes));
}

jpi_shape jpi_elementwise_shape(jpi_call *call, int64_t n, int pack) {
    int widest, widest_pack = jpi_pack_items(call, NULL, &widest);
    pack = pack ? pack : widest_pack;
    int threads = jpi_tune(call, "transform.threads", 128);
    int loads = jpi_tune(call, "transform.loads", loads_for(32, pack * widest, 4));
    jpi_constant(call, "pack", pack);
    jpi_constant(call, "loads", loads);
    return (jpi_shape){jpi_divide_up(n, (int64_t)threads * loads * pack), threads};
}

/* Only a fold in any order has few enough registers for more than two blocks to run at once. */
static int fold_blocks(const jpi_call *call, jpi_fold fold, int64_t n) {
    enum { PORTABLE_BLOCKS = 512 };
    int each = fold.kind != JPI_FOLD_IN_ANY_ORDER ? 2 : n <= INT64_C(1) << 26 ? 4 : 8;
    int multiprocessors = (int)jpi_max(1, call->context->device->multiprocessors);
    return fold.portable ? PORTABLE_BLOCKS
                         : multiprocessors * jpi_tune(call, "reduce.blocks", each);
}

jp_status jpi_launch_fold(jpi_call *call, jpi_fold fold, int64_t n) {
    int widest, pack = jpi_pack_items(call, NULL, &widest);
    int threads = fold.partial_bytes > 256                 ? 64
                  : fold.partial_bytes > 32 || widest > 32 ? 256
                                                           : 512;
    threads = jpi_tune(call, "reduce.threads", threads);
    int bytes = fold.kind == JPI_FOLD_IN_ORDER && fold.partial_bytes <= 4 ? 32 : 64;
    int loads = jpi_tune(call, "reduce.loads", loads_for(bytes, pack * widest, 4));
    jpi_constant(call, "pack", pack);
    jpi_constant(call, "loads", loads);

    int64_t tiles = jpi_divide_up(n, (int64_t)threads * loads * pack);
    int64_t blocks = jpi_max(1, jpi_min(tiles, fold_blocks(call, fold, n)));
    void *state = NULL;
    if (blocks > 1)
        JPI_TRY(jpi_state(call, jpi_state_bytes(blocks, fold.partial_bytes), 1, &state));
    const char *kernel = fold.kind == JPI_FOLD_EXTREMA ? "extrema" : "reduce";
    return JPI_LAUNCH(call, kernel, ((jpi_shape){blocks, threads}), &n, &state);
}

jp_status jpi_look_back_state(jpi_call *call, int64_t tiles, uint64_t value_bytes, void **state) {
    *state = NULL;
    if (tiles <= 1)
        return JP_OK;
    return jpi_state(call, jpi_look_back_bytes(tiles, value_bytes), 1, state);
}
