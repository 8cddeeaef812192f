#include "cache/tally.h"

#include "cache/folder.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

typedef struct line {
    uint64_t bytes, merged, stamp; /* a store gives only its bytes */
} line;

_Static_assert(sizeof(line) == JPI_TALLY_LINE_BYTES, "the header states the size of a line");

int jpi_tally_open(int folder, int *file) {
    int flags = O_RDWR | O_CREAT | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
    *file = openat(folder, JPI_TALLY_NAME, flags, S_IRUSR | S_IWUSR);
    return *file < 0 ? errno : 0;
}

jpi_tally jpi_tally_read(int file) {
    jpi_tally tally = {0};
    line lines[256];
    for (size_t done = 0; done <= JPI_MAX_UNMERGED; done += JPI_LENGTH(lines)) {
        ssize_t got = pread(file, lines, sizeof lines, (off_t)(done * sizeof(line)));
        if (got < 0 || (size_t)got % sizeof(line) != 0)
            return (jpi_tally){0};
        for (size_t k = 0; k < (size_t)got / sizeof(line); k++) {
            tally.bytes += lines[k].bytes;
            if (done + k == 0 && lines[k].stamp) {
                tally.merged = lines[k].merged;
                tally.stamp = lines[k].stamp;
            } else {
                tally.unmerged++;
            }
        }
        if ((size_t)got < sizeof lines)
            break;
    }
    return tally;
}

static bool append(int file, line added) {
    return write(file, &added, sizeof added) == sizeof added;
}

void jpi_tally_add(int file, uint64_t bytes) {
    append(file, (line){bytes});
}

void jpi_tally_reset(int file, jpi_tally tally) {
    if (ftruncate(file, 0) == 0 && append(file, (line){tally.bytes, tally.merged, tally.stamp}) &&
        tally.unmerged)
        jpi_tally_add(file, 0);
}

bool jpi_tally_lock(int file, int milliseconds) {
    enum { STEP_MILLISECONDS = 5 };
    while (flock(file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        if (milliseconds <= 0)
            return false;
        nanosleep(&(struct timespec){.tv_nsec = STEP_MILLISECONDS * 1000000L}, NULL);
        milliseconds -= STEP_MILLISECONDS;
    }
    return true;
}

void jpi_tally_close(int file) {
    flock(file, LOCK_UN); /* closing is not enough if a child of fork() shares the descriptor */
    close(file);
}
