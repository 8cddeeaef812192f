/* Runs the rounds of kernels_src/device/top_k_limit.cu, and sorts what they list. */
#include "primitives/top_k.h"

/* These are also in the kernel. */
enum { DIGIT_BITS = 11, STATE_BYTES = 48, GROUP = 128, GROUPS_AT_ONCE = 4 };

/* The twin of Search there. */
typedef struct search {
    int64_t bound, groups, row_length;
    void *states, *minima, *listed;
    int32_t position_bits, blocks;
} search;

JPI_KNOBS(top_k_limit, { int threads; });

/* Gives the scratch of the sort. */
static void *lay_out(jpi_layout *layout, const jpi_call *call, const jpi_top_k *p, search *s,
                     jpi_rows *listed) {
    s->states = jpi_lay_out(layout, listed->count, STATE_BYTES + (p->position->size << DIGIT_BITS));
    s->minima = jpi_lay_out(layout, listed->count * s->groups, p->rank->size);
    s->listed = jpi_lay_out(layout, listed->count * listed->length, listed->type->size);
    listed->numbers = s->listed;
    return p->args->unordered ? NULL : jpi_lay_out(layout, 1, jpi_row_sort_bytes(call, listed));
}

static jp_status launch_rounds(jpi_call *call, const jpi_top_k *p, const jpi_rows *listed,
                               search *s) {
    int threads =
        tune_top_k_limit(call, (jpi_workload){(int64_t)p->rank->size, p->args->n}).threads;
    int64_t resident =
        (int64_t)call->context->device->multiprocessors * (16 / (int64_t)listed->type->size);
    s->blocks = (int32_t)jpi_min(jpi_divide_up(s->groups, (int64_t)threads / 32 * GROUPS_AT_ONCE),
                                 jpi_max(1, resident / listed->count));
    JPI_TRY(jpi_add_k(call, p));
    jpi_type(call, "Position", p->position);
    jpi_type(call, "Number", listed->type);
    call->spec.aligned = false; /* rows start anywhere, so keys are read one by one */
    JPI_TRY(jpi_zero(call, s->states, (uint64_t)((char *)s->minima - (char *)s->states)));
    int rounds = (int)jpi_divide_up(p->order.width + s->position_bits, DIGIT_BITS);
    for (int round = 0; round <= rounds; round++) {
        jpi_shape shape = {s->blocks * listed->count, threads, .early = round > 0};
        JPI_TRY(JPI_LAUNCH(call, "top_k_limit", shape, s, &round));
    }
    return JP_OK;
}

jp_status jpi_list_first(jpi_call *call, const jpi_top_k *p, jpi_rows *listed, int *position_bits) {
    int64_t longest = jpi_longest_segment(&p->segments, p->args->n);
    *position_bits = jpi_floor_log2(longest - 1) + 1;
    *listed = (jpi_rows){p->rank->size + p->position->size <= 8 ? JP_U64 : JP_U128, NULL,
                         p->segments.count, jpi_min(p->k, longest)};
    search s = {p->args->n, jpi_divide_up(longest, GROUP), listed->length,
                .position_bits = *position_bits};
    jpi_layout size = {0}, layout = {0};
    lay_out(&size, call, p, &s, listed);
    JPI_TRY(jpi_scratch(call, size.bytes, (void **)&layout.base));
    void *sort_scratch = lay_out(&layout, call, p, &s, listed);
    JPI_TRY(launch_rounds(call, p, listed, &s));
    return p->args->unordered ? JP_OK : jpi_sort_rows(call, listed, sort_scratch);
}
