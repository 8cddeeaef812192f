/* The tally: a small file from which any process learns how full the folder is and whether the
 * index is current, without listing the folder. A merge writes its first line, and each store adds
 * one with no lock. It is an estimate: a wrong or lost tally only moves the next merge. */
#ifndef JPI_TALLY_H
#define JPI_TALLY_H

#include <stdbool.h>
#include <stdint.h>

#define JPI_TALLY_NAME "tally"

enum { JPI_TALLY_LINE_BYTES = 24, JPI_MAX_UNMERGED = 1024 };

typedef struct jpi_tally {
    uint64_t bytes;    /* in the whole folder */
    uint64_t merged;   /* entries in the index */
    uint64_t unmerged; /* stores since */
    uint64_t stamp;    /* of the index file that the merge wrote; 0 if the tally is unusable */
} jpi_tally;

/* Gives 0 or an errno value. */
int jpi_tally_open(int folder, int *file);

jpi_tally jpi_tally_read(int file);
void jpi_tally_add(int file, uint64_t bytes);

/* Starts again from `tally`, whose unmerged stores become one. */
void jpi_tally_reset(int file, jpi_tally tally);

/* Takes the mergers' lock. False only if another holds it after `milliseconds`: where the file
 * system has no locks, everyone gets it. */
bool jpi_tally_lock(int file, int milliseconds);

/* Drops the lock too. */
void jpi_tally_close(int file);

#endif
