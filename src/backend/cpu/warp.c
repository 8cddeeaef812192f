#include "backend/cpu/warp.h"

/* A GPU gives anything for a lane that takes no part. All ones are the likeliest to be noticed. */
static void shuffle(jpi_exchange *exchange, uint32_t lanes) {
    JPI_EACH_BIT (lane, lanes) {
        unsigned source = exchange->sources[lane];
        exchange->results[lane] = lanes >> source & 1 ? exchange->values[source] : -1;
    }
}

static uint32_t lanes_with(const jpi_exchange *exchange, uint32_t lanes, long value) {
    uint32_t found = 0;
    JPI_EACH_BIT (lane, lanes)
        found |= (uint32_t)(exchange->values[lane] == value) << lane;
    return found;
}

static void give(jpi_exchange *exchange, uint32_t lanes, long result) {
    JPI_EACH_BIT (lane, lanes)
        exchange->results[lane] = result;
}

static void match(jpi_exchange *exchange, uint32_t lanes) {
    while (lanes) {
        uint32_t peers = lanes_with(exchange, lanes, exchange->values[__builtin_ctz(lanes)]);
        give(exchange, peers, peers);
        lanes &= ~peers;
    }
}

/* The operands are 32-bit integers, widened by their own signedness. */
static long apply(enum jpi_warp_operation operation, long a, long b) {
    switch (operation) {
    case JPI_WARP_MIN:
        return b < a ? b : a;
    case JPI_WARP_MAX:
        return a < b ? b : a;
    case JPI_WARP_AND:
        return a & b;
    case JPI_WARP_OR:
        return a | b;
    case JPI_WARP_XOR:
        return a ^ b;
    default:
        return a + b;
    }
}

static void reduce(jpi_exchange *exchange, enum jpi_warp_operation operation, uint32_t lanes) {
    long total = exchange->values[__builtin_ctz(lanes)];
    JPI_EACH_BIT (lane, lanes & (lanes - 1))
        total = apply(operation, total, exchange->values[lane]);
    give(exchange, lanes, total);
}

void jpi_warp_combine(jpi_exchange *exchange, enum jpi_warp_operation operation, uint32_t lanes) {
    switch (operation) {
    case JPI_WARP_SHUFFLE:
        shuffle(exchange, lanes);
        break;
    case JPI_WARP_BALLOT:
        give(exchange, lanes, lanes & ~lanes_with(exchange, lanes, 0));
        break;
    case JPI_WARP_MATCH:
    case JPI_WARP_CONVERGE:
        match(exchange, lanes);
        break;
    default:
        reduce(exchange, operation, lanes);
    }
}
