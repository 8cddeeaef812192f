/* The built-in types on the host: reading, writing, ordering and random data. */
#ifndef TEST_NUMBERS_H
#define TEST_NUMBERS_H

#include "fixture.h"

enum {
    BOOLEAN = 1,
    SIGNED = 2,
    UNSIGNED = 4,
    REAL = 8,
    COMPLEX = 16,
    STRUCT = 32,
    INTEGER = SIGNED | UNSIGNED,
    BUILT_IN = BOOLEAN | INTEGER | REAL | COMPLEX
};

unsigned kind_of(const jp_type *type);

/* The built-in type of one of `kinds` that follows `type`, the first after NULL, NULL at the end.
 */
const jp_type *next_type(const jp_type *type, unsigned kinds);

/* Runs for each built-in type of one of `kinds`, which is named in any failure. */
#define FOR_EACH_TYPE(type, kinds)                                                                 \
    for (const jp_type *type = next_type(NULL, kinds); type; type = next_type(type, kinds))        \
        for (int64_t type##_scope = begin_scope(), type##_once = 1;                                \
             type##_once && (describe_case("%s", (type)->name), true);                             \
             end_scope(type##_scope), type##_once = 0)

/* A value of any built-in type. Storing it as another type converts it as C does. */
typedef struct Number {
    unsigned __int128 bits; /* an integer, sign-extended, or a float with its fraction dropped */
    long double re, im;
} Number;

Number real_number(long double value);
Number load_number(const jp_type *type, const void *items, int64_t i);
void store_number(const jp_type *type, void *items, int64_t i, Number number);
void *convert_items(const jp_type *to, const jp_type *from, const void *items, int64_t n);

/* -1, 0 or 1 for items of a real or integer type. -0 ties with +0, and NaNs tie as the greatest. */
int compare_numbers(const jp_type *type, const void *a, const void *b);

/* The stream of random numbers depends only on the test's name and on --seed. */
uint64_t random_bits(void);
int64_t random_between(int64_t least, int64_t greatest);

/* Items of any type, of random bits. Floats are finite, of both signs and many magnitudes. */
void *random_items(const jp_type *type, int64_t n);

/* Whole numbers in a range, both parts of complex ones too, as any built-in type. */
void *random_whole(const jp_type *type, int64_t n, int64_t least, int64_t greatest);

/* The numbers below `n` in a random order. */
int32_t *random_permutation(int64_t n);

/* For the fixture. */
void seed_random(const char *name);
void vary_random(uint64_t seed);

#endif
