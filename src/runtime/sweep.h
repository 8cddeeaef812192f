/* How jp_prepare comes to every smaller call. Where a plan depends on a count, an alignment or on
 * being in place, the runtime makes a choice, and the plan is made for each combination of them.
 * `jitprim cache build` comes to larger calls in the same way. */
#ifndef JPI_SWEEP_H
#define JPI_SWEEP_H

#include <stdbool.h>
#include <stdint.h>

enum { JPI_MAX_CHOICES = 16 };

typedef enum jpi_assumption { JPI_MISALIGNED, JPI_IS_IN_PLACE, JPI_ASSUMPTIONS } jpi_assumption;

/* All zero, it stands for the call as it is given. */
typedef struct jpi_sweep {
    int64_t max_items; /* unless 0, counts go up to this, not to the given ones */
    uint8_t taken[JPI_MAX_CHOICES], options[JPI_MAX_CHOICES];
    int made;                         /* choices, by the plan in hand */
    uint8_t assumed[JPI_ASSUMPTIONS]; /* 0 until it is asked, then 1 more than the answer */
    bool is_lowered;                  /* some count or option is not the given one */
} jpi_sweep;

/* A number below `options`, of which 0 is the call as given. */
int jpi_sweep_option(jpi_sweep *sweep, int options);

/* `n`, a power of two below it, or 0. With `max_items` the powers are those up to that, or up to `most` if it is less. */
int64_t jpi_sweep_count(jpi_sweep *sweep, int64_t n, int64_t most);

/* With `max_items`, `length` or another up to `most`: each short one, and past those the powers of two
 * and the numbers just below them. Else `length`. */
int64_t jpi_sweep_length(jpi_sweep *sweep, int64_t length, int64_t most);

/* The same each time that one plan asks. */
bool jpi_sweep_assumes(jpi_sweep *sweep, jpi_assumption what);

/* Moves on to the next combination, if there is one. */
bool jpi_sweep_next(jpi_sweep *sweep);

#endif
