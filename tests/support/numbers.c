#include "test.h"

static struct {
    const char *name;
    unsigned kind;
    const jp_type *type;
} built_ins[] = {{"bool", BOOLEAN}, {"i8", SIGNED},    {"i16", SIGNED},    {"i32", SIGNED},
                 {"i64", SIGNED},   {"i128", SIGNED},  {"u8", UNSIGNED},   {"u16", UNSIGNED},
                 {"u32", UNSIGNED}, {"u64", UNSIGNED}, {"u128", UNSIGNED}, {"f16", REAL},
                 {"bf16", REAL},    {"f32", REAL},     {"f64", REAL},      {"c64", COMPLEX},
                 {"c128", COMPLEX}};

/* LENGTH(built_ins) for a struct. */
static int64_t position_of(const jp_type *type) {
    if (!built_ins[0].type)
        for (int64_t k = 0; k < LENGTH(built_ins); k++)
            built_ins[k].type = jp_builtin_type(built_ins[k].name);
    int64_t k = 0;
    while (k < LENGTH(built_ins) && built_ins[k].type != type)
        k++;
    return k;
}

unsigned kind_of(const jp_type *type) {
    int64_t k = position_of(type);
    return k < LENGTH(built_ins) ? built_ins[k].kind : STRUCT;
}

const jp_type *next_type(const jp_type *type, unsigned kinds) {
    for (int64_t k = type ? position_of(type) + 1 : 0; k < LENGTH(built_ins); k++)
        if (built_ins[k].kind & kinds)
            return jp_builtin_type(built_ins[k].name);
    return NULL;
}

/* A 16-bit float is a sign, an exponent, and this many bits of fraction. */
static int fraction_bits_of(const jp_type *type) {
    return strcmp(built_ins[position_of(type)].name, "f16") == 0 ? 10 : 7;
}

static double decode_short_float(unsigned bits, int fraction_bits) {
    int top = 0x7FFF >> fraction_bits, exponent = (int)(bits & 0x7FFF) >> fraction_bits;
    unsigned one = 1U << fraction_bits, fraction = bits & (one - 1);
    double magnitude = fraction ? NAN : INFINITY;
    if (exponent < top)
        magnitude = ldexp(exponent ? one + fraction : fraction,
                          (exponent ? exponent : 1) - top / 2 - fraction_bits);
    return bits & 0x8000 ? -magnitude : magnitude;
}

static uint16_t encode_short_float(double value, int fraction_bits) {
    int top = 0x7FFF >> fraction_bits, least_exponent = 1 - top / 2;
    long sign = signbit(value) ? 0x8000 : 0, infinity = (long)top << fraction_bits;
    if (!isfinite(value))
        return (uint16_t)(sign | (isnan(value) ? 0x7FFF : infinity));
    int exponent = value == 0 || ilogb(value) < least_exponent ? least_exponent : ilogb(value);
    /* The leading one of the rounded significand, and any carry, add to the exponent. */
    long bits = ((long)(exponent - least_exponent) << fraction_bits) +
                lrint(ldexp(fabs(value), fraction_bits - exponent));
    return (uint16_t)(sign | (bits < infinity ? bits : infinity));
}

static long double load_real(const jp_type *type, const void *at, size_t bytes) {
    if (bytes == 2)
        return decode_short_float(*(const uint16_t *)at, fraction_bits_of(type));
    return bytes == 4 ? *(const float *)at : *(const double *)at;
}

static void store_real(const jp_type *type, void *at, size_t bytes, long double value) {
    if (bytes == 2)
        *(uint16_t *)at = encode_short_float((double)value, fraction_bits_of(type));
    else if (bytes == 4)
        *(float *)at = (float)value;
    else
        *(double *)at = (double)value;
}

Number real_number(long double value) {
    bool fits = fabsl(value) < 0x1p63L;
    return (Number){fits ? (unsigned __int128)(int64_t)value : 0, value, 0};
}

Number load_number(const jp_type *type, const void *items, int64_t i) {
    const char *item = item_at(type, items, i);
    unsigned kind = kind_of(type);
    if (kind == REAL)
        return real_number(load_real(type, item, type->size));
    if (kind == COMPLEX) {
        Number number = real_number(load_real(type, item, type->size / 2));
        number.im = load_real(type, item + type->size / 2, type->size / 2);
        return number;
    }
    bool negative = kind == SIGNED && item[type->size - 1] & 0x80;
    Number number = {negative ? ~(unsigned __int128)0 : 0};
    memcpy(&number.bits, item, type->size);
    /* Bits that long double cannot hold leave a mark, so that rounding again is still right. */
    unsigned __int128 magnitude = negative ? -number.bits : number.bits;
    int lost = magnitude >> 64 ? 64 - __builtin_clzll((uint64_t)(magnitude >> 64)) : 0;
    uint64_t kept = (uint64_t)(magnitude >> lost) | (magnitude >> lost << lost != magnitude);
    number.re = (negative ? -1 : 1) * ldexpl(kept, lost);
    return number;
}

void store_number(const jp_type *type, void *items, int64_t i, Number number) {
    char *item = item_at(type, items, i);
    switch (kind_of(type)) {
    case BOOLEAN:
        *(bool *)item = number.re != 0 || number.im != 0;
        break;
    case REAL:
        store_real(type, item, type->size, number.re);
        break;
    case COMPLEX:
        store_real(type, item, type->size / 2, number.re);
        store_real(type, item + type->size / 2, type->size / 2, number.im);
        break;
    default:
        memcpy(item, &number.bits, type->size);
    }
}

void *convert_items(const jp_type *to, const jp_type *from, const void *items, int64_t n) {
    if (to == from || kind_of(to) == STRUCT)
        return host_copy(to, items, n);
    void *converted = blank_host(to, n);
    for (int64_t i = 0; i < n; i++)
        store_number(to, converted, i, load_number(from, items, i));
    return converted;
}

int compare_numbers(const jp_type *type, const void *a, const void *b) {
    Number x = load_number(type, a, 0), y = load_number(type, b, 0);
    if (isnan(x.re) || isnan(y.re))
        return !!isnan(x.re) - !!isnan(y.re);
    if (x.re != y.re)
        return x.re < y.re ? -1 : 1;
    /* 128-bit integers of one sign can round to the same `re`. */
    return (x.bits > y.bits) - (x.bits < y.bits);
}

static unsigned short random_state[3];
static uint64_t variation;

void vary_random(uint64_t seed) {
    variation = seed;
}

void seed_random(const char *name) {
    memcpy(random_state, &variation, sizeof random_state);
    for (; *name; name++) {
        random_state[0] ^= (unsigned char)*name;
        (void)jrand48(random_state);
    }
}

uint64_t random_bits(void) {
    uint64_t high = (uint32_t)jrand48(random_state);
    return high << 32 | (uint32_t)jrand48(random_state);
}

int64_t random_between(int64_t least, int64_t greatest) {
    unsigned __int128 span = (uint64_t)greatest - (uint64_t)least + (unsigned __int128)1;
    return (int64_t)((uint64_t)least + (uint64_t)(random_bits() * span >> 64));
}

static double random_real(void) {
    double fraction = (double)(int64_t)random_bits() * 0x1p-63;
    return ldexp(fraction, (int)random_between(-8, 8));
}

void *random_items(const jp_type *type, int64_t n) {
    if (kind_of(type) == BOOLEAN)
        return random_whole(type, n, 0, 1);
    char *items = blank_host(type, n);
    if (kind_of(type) & (REAL | COMPLEX)) {
        for (int64_t i = 0; i < n; i++) {
            Number number = {.re = random_real()};
            if (kind_of(type) == COMPLEX)
                number.im = random_real();
            store_number(type, items, i, number);
        }
        return items;
    }
    size_t bytes = (size_t)n * type->size;
    for (size_t k = 0; k < bytes; k += sizeof(uint64_t)) {
        uint64_t bits = random_bits();
        memcpy(items + k, &bits, bytes - k < sizeof bits ? bytes - k : sizeof bits);
    }
    return items;
}

void *random_whole(const jp_type *type, int64_t n, int64_t least, int64_t greatest) {
    void *items = blank_host(type, n);
    for (int64_t i = 0; i < n; i++) {
        int64_t whole = random_between(least, greatest);
        Number number = {(unsigned __int128)whole, (long double)whole, 0};
        if (kind_of(type) == COMPLEX)
            number.im = (long double)random_between(least, greatest);
        store_number(type, items, i, number);
    }
    return items;
}

int32_t *random_permutation(int64_t n) {
    int32_t *order = blank_host(JP_I32, n);
    for (int64_t i = 0; i < n; i++) {
        int64_t other = random_between(0, i);
        order[i] = order[other];
        order[other] = (int32_t)i;
    }
    return order;
}
