#include "runtime/sweep.h"

#include "base/integers.h"

#include <string.h>

enum { LARGEST_SHIFT = 40 }; /* no choice of a kernel lies past it */

static int choose(jpi_sweep *sweep, int options) {
    if (sweep->made == JPI_MAX_CHOICES)
        return 0;
    sweep->options[sweep->made] = (uint8_t)options;
    return sweep->taken[sweep->made++];
}

int jpi_sweep_option(jpi_sweep *sweep, int options) {
    int taken = choose(sweep, options);
    sweep->is_lowered |= taken > 0;
    return taken;
}

/* How many powers of two lie below `n`. */
static int powers_below(int64_t n) {
    int powers = 0;
    while (powers <= LARGEST_SHIFT && INT64_C(1) << powers < n)
        powers++;
    return powers;
}

/* A call whose counters or positions are 32 bits wide may be refused at the power of two that ends its
 * last class of counts, so those classes have a second member here. */
int64_t jpi_sweep_count(jpi_sweep *sweep, int64_t n, int64_t most) {
    int64_t top = sweep->max_items ? jpi_min(sweep->max_items, most) : n;
    int64_t counts[LARGEST_SHIFT + 6] = {n};
    int options = 1;
    if (top != n)
        counts[options++] = top;
    for (int shift = powers_below(top); shift >= 0; shift--) {
        if (sweep->max_items && (shift == 31 || shift == 32) && INT64_C(1) << shift <= top)
            counts[options++] = (INT64_C(1) << shift) - 1;
        if (shift || top)
            counts[options++] = shift ? INT64_C(1) << (shift - 1) : 0;
    }
    return counts[jpi_sweep_option(sweep, options)];
}

int64_t jpi_sweep_length(jpi_sweep *sweep, int64_t length, int64_t most) {
    enum { SHORT_SHIFT = 4, SHORT = 1 << SHORT_SHIFT };
    if (!sweep->max_items)
        return length;
    int options = most <= SHORT ? (int)most : SHORT + 2 * (powers_below(most) - SHORT_SHIFT);
    int taken = jpi_sweep_option(sweep, 1 + options);
    if (taken <= SHORT)
        return taken ? taken : length;
    int64_t longer = (INT64_C(1) << (SHORT_SHIFT + (taken - SHORT + 1) / 2)) - (taken - SHORT) % 2;
    return jpi_min(longer, most);
}

bool jpi_sweep_assumes(jpi_sweep *sweep, jpi_assumption what) {
    if (!sweep->assumed[what])
        sweep->assumed[what] = (uint8_t)(1 + choose(sweep, 2));
    return sweep->assumed[what] > 1;
}

/* Counts like an odometer. A choice depends only on those before it. */
bool jpi_sweep_next(jpi_sweep *sweep) {
    int last = sweep->made - 1;
    while (last >= 0 && ++sweep->taken[last] == sweep->options[last])
        sweep->taken[last--] = 0;
    sweep->made = 0;
    sweep->is_lowered = false;
    memset(sweep->assumed, 0, sizeof sweep->assumed);
    return last >= 0;
}
