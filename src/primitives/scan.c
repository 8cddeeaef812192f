#include "primitives/engines.h"

#include <jitprim/scan.h>

/* Up to this count, small tiles spread the work over more multiprocessors. */
#define SMALL_SCAN (INT64_C(1) << 20)

static jp_status launch(jpi_call *call, const jp_type *acc, int64_t n) {
    int widest, pack = jpi_pack_items(call, acc, &widest);
    int threads = 64, packs = 1;
    if (acc->size <= JPI_MAX_STAGED_ITEM_BYTES) {
        int vectors = jpi_tune(call, "scan.vectors", n <= SMALL_SCAN ? 3 : 9);
        threads = jpi_tune(call, "scan.threads", 256);
        packs = (int)jpi_max(0, vectors * 16 / (pack * widest) - 1) | 1;
    }
    jpi_constant(call, "pack", pack);
    jpi_constant(call, "packs", packs);

    int64_t tiles = jpi_max(1, jpi_divide_up(n, (int64_t)threads * pack * packs));
    jpi_shape shape = {tiles, threads, jpi_stage_bytes(acc, pack * packs, threads)};
    int lead = jpi_tune(call, "scan.lead", 2) - 2;
    void *state;
    JPI_TRY(jpi_look_back_state(call, tiles, acc->size, &state));
    return JPI_LAUNCH(call, "scan", shape, &n, &state, &lead);
}

static jp_status scan(jpi_call *call, jp_scan_args *args) {
    JPI_TRY(jpi_check_reserved(args->reserved));
    JPI_TRY(jpi_item_count(call, &args->n, &args->n_device));
    JPI_TRY(jpi_input(call, "in", &args->in, args->n, JPI_WIDE | JPI_IN_PLACE));
    JPI_TRY(jpi_output(call, "out", &args->out, args->n,
                       JPI_WIDE | JPI_IN_PLACE | (args->total.kind ? JPI_OPTIONAL : 0)));
    JPI_TRY(jpi_input(call, "init", &args->init, 1, JPI_OPTIONAL | JPI_IN_PLACE_2));
    JPI_TRY(jpi_output(call, "total", &args->total, 1, JPI_OPTIONAL | JPI_IN_PLACE_2));
    JPI_TRY(jpi_accumulator(call, &args->in, args->out.kind ? "out" : "total",
                            args->out.kind ? &args->out : &args->total, &args->init, args->op,
                            &args->acc));
    if (args->total.kind)
        JPI_TRY(jpi_check_conversion("acc", args->acc, "total", args->total.type));
    if (args->exclusive && !args->init.kind && !jpi_as_operator(args->op))
        return jpi_fail(JP_ERROR_MISSING,
                        "init is missing; an exclusive scan with your own operator needs one");
    JPI_TRY(jpi_check_overlaps(call));
    jpi_constant(call, "exclusive", args->exclusive != 0);
    return launch(call, args->acc, args->n);
}

JPI_PRIMITIVE(scan, scan);
