/* Linked into the client, in place of libc's file calls. The FAULT_AT'th of those that touch the
 * cache fails with the errno value FAULT, or raises the signal -FAULT. It is named on stderr. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool is_in_cache(int file, const char *name) {
    char link[64], path[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", file);
    if (file != AT_FDCWD && readlink(link, path, sizeof path - 1) < 0)
        return false;
    const char *cache = getenv("JITPRIM_CACHE_DIR"); /* its last part is unique */
    return cache && strstr(file == AT_FDCWD ? name : path, basename(cache));
}

static bool fails(const char *call, int file, const char *name) {
    static atomic_long calls;
    const char *at = getenv("FAULT_AT"), *fault = getenv("FAULT");
    if (!at || !fault || !is_in_cache(file, name) || ++calls != strtol(at, NULL, 10))
        return false;
    fprintf(stderr, "<%s>", call);
    int number = (int)strtol(fault, NULL, 10);
    if (number < 0)
        raise(-number);
    errno = number;
    return number > 0;
}

int openat(int folder, const char *name, int flags, ...) {
    va_list values;
    va_start(values, flags);
    mode_t mode = flags & O_CREAT ? va_arg(values, mode_t) : 0;
    va_end(values);
    return fails("open", folder, name) ? -1 : (int)syscall(SYS_openat, folder, name, flags, mode);
}

ssize_t read(int file, void *bytes, size_t size) {
    return fails("read", file, "") ? -1 : syscall(SYS_read, file, bytes, size);
}

ssize_t pread(int file, void *bytes, size_t size, off_t offset) {
    return fails("read", file, "") ? -1 : syscall(SYS_pread64, file, bytes, size, offset);
}

/* Long writes are cut short, so that a fault can come in the middle of a file. */
ssize_t write(int file, const void *bytes, size_t size) {
    enum { MOST = 8192 };
    size_t part = size > MOST && getenv("FAULT") ? MOST : size;
    return fails("write", file, "") ? -1 : syscall(SYS_write, file, bytes, part);
}

/* A failed close still closes, and may have lost what was written. */
int close(int file) {
    bool failed = fails("close", file, "");
    int error = errno;
    if (failed && (fcntl(file, F_GETFL) & O_ACCMODE) == O_WRONLY)
        syscall(SYS_ftruncate, file, 1);
    int result = (int)syscall(SYS_close, file);
    errno = failed ? error : errno;
    return failed ? -1 : result;
}

int renameat(int from_folder, const char *from, int to_folder, const char *to) {
    return fails("rename", from_folder, from)
               ? -1
               : (int)syscall(SYS_renameat2, from_folder, from, to_folder, to, 0);
}

int unlinkat(int folder, const char *name, int flags) {
    return fails("unlink", folder, name) ? -1 : (int)syscall(SYS_unlinkat, folder, name, flags);
}

int flock(int file, int operation) {
    return fails("lock", file, "") ? -1 : (int)syscall(SYS_flock, file, operation);
}
