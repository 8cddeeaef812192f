#include "recording/recorder.h"

#include "recording/line.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/uio.h>
#include <unistd.h>
#include <xxhash.h>

struct jpi_recorder {
    int file;
    jp_context_options options;
    pthread_mutex_t lock;
    jpi_list written; /* uint64_t: a hash of each call that has its line */
    char path[];
};

static jp_status cannot_write(const jpi_recorder *recorder, int error) {
    return jpi_fail(JP_ERROR_INVALID, "JITPRIM_RECORD: cannot write %s: %s", recorder->path,
                    strerror(error));
}

jp_status jpi_recorder_open(const char *path, const jp_context_options *options,
                            jpi_recorder **recorder) {
    jpi_recorder *made = *recorder = malloc(sizeof *made + strlen(path) + 1);
    if (!made)
        return jpi_no_memory();
    *made = (jpi_recorder){.options = *options, .lock = PTHREAD_MUTEX_INITIALIZER};
    memcpy(made->path, path, strlen(path) + 1);
    made->file = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
    return made->file < 0 ? cannot_write(made, errno) : JP_OK;
}

void jpi_recorder_close(jpi_recorder *recorder) {
    if (!recorder)
        return;
    if (recorder->file >= 0)
        close(recorder->file);
    pthread_mutex_destroy(&recorder->lock);
    free(recorder->written.items);
    free(recorder);
}

/* A local file system keeps each write whole. The lock does so over NFS, and lets a line that did not
 * fit be taken back. */
static jp_status append_line(const jpi_recorder *recorder, char *line) {
    struct iovec parts[] = {{line, strlen(line)}, {"\n", 1}};
    (void)TEMP_FAILURE_RETRY(flock(recorder->file, LOCK_EX));
    off_t end = lseek(recorder->file, 0, SEEK_END);
    ssize_t written = TEMP_FAILURE_RETRY(writev(recorder->file, parts, JPI_LENGTH(parts)));
    int error = written < 0 ? errno : (size_t)written <= parts[0].iov_len ? ENOSPC : 0;
    if (error && written > 0 && ftruncate(recorder->file, end) != 0)
        error = errno;
    flock(recorder->file, LOCK_UN);
    return error ? cannot_write(recorder, error) : JP_OK;
}

static jp_status write_once(jpi_recorder *recorder, const void *args, uint64_t hash) {
    for (size_t k = 0; k < recorder->written.count; k++)
        if (((uint64_t *)recorder->written.items)[k] == hash)
            return JP_OK;
    char *line;
    JPI_TRY(jpi_write_line(&recorder->options, args, &line));
    jp_status status = append_line(recorder, line);
    free(line);
    return status ? status : jpi_append(&recorder->written, &hash, sizeof hash);
}

jp_status jpi_record_call(jpi_recorder *recorder, const void *args, uint64_t kernels) {
    char *form;
    JPI_TRY(jpi_write_line(kernels ? NULL : &recorder->options, args, &form));
    uint64_t hash = XXH3_64bits_withSeed(form, strlen(form), kernels);
    free(form);
    pthread_mutex_lock(&recorder->lock);
    jp_status status = write_once(recorder, args, hash);
    pthread_mutex_unlock(&recorder->lock);
    return status;
}
