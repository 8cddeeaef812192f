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
    int threads = jpi_tune(call, "transform.threads", 256);
    int loads = jpi_tune(call, "transform.loads", loads_for(32, pack * widest, 4));
    jpi_constant(call, "pack", pack);
    jpi_constant(call, "loads", loads);
    return (jpi_shape){jpi_divide_up(n, (int64_t)threads * loads * pack), threads};
}

jp_status jpi_launch_fold(jpi_call *call, const char *kernel, int64_t n, uint64_t partial_bytes,
                          bool portable) {
    enum { PORTABLE_MULTIPROCESSORS = 128 };
    int widest, pack = jpi_pack_items(call, NULL, &widest);
    int threads = partial_bytes > 256 ? 64 : partial_bytes > 32 || widest > 32 ? 256 : 512;
    threads = jpi_tune(call, "reduce.threads", threads);
    int loads = jpi_tune(call, "reduce.loads", loads_for(64, pack * widest, 4));
    jpi_constant(call, "pack", pack);
    jpi_constant(call, "loads", loads);

    int64_t multiprocessors =
        portable ? PORTABLE_MULTIPROCESSORS : jpi_max(1, call->context->device->multiprocessors);
    int64_t tiles = jpi_divide_up(n, (int64_t)threads * loads * pack);
    int64_t blocks =
        jpi_max(1, jpi_min(tiles, multiprocessors * jpi_tune(call, "reduce.blocks", 4)));
    void *state = NULL;
    if (blocks > 1)
        JPI_TRY(jpi_state(call, jpi_state_bytes(blocks, partial_bytes), 1, &state));
    return JPI_LAUNCH(call, kernel, ((jpi_shape){blocks, threads}), &n, &state);
}

jp_status jpi_look_back_state(jpi_call *call, int64_t tiles, uint64_t value_bytes, void **state) {
    *state = NULL;
    if (tiles <= 1)
        return JP_OK;
    return jpi_state(call, jpi_look_back_bytes(tiles, value_bytes), 1, state);
}
