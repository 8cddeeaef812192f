#include "cache/folder.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <unistd.h>

/* Other processes may be making the same folders. */
static int make_folders(char *path) {
    if (mkdir(path, S_IRWXU) == 0 || errno == EEXIST)
        return 0;
    char *slash = strrchr(path, '/');
    if (errno != ENOENT || !slash || slash == path)
        return errno;
    *slash = '\0';
    int error = make_folders(path);
    *slash = '/';
    if (error)
        return error;
    return mkdir(path, S_IRWXU) == 0 || errno == EEXIST ? 0 : errno;
}

static int check_own(int folder) {
    struct stat status;
    if (fstat(folder, &status) != 0)
        return errno;
    return status.st_uid == geteuid() && !(status.st_mode & S_IWOTH) ? 0 : JPI_UNSAFE;
}

int jpi_folder_open(const char *dir, jpi_folder_use use, int *folder) {
    char path[PATH_MAX];
    if ((size_t)snprintf(path, sizeof path, "%s/" JPI_VERSION_FOLDER, dir) >= sizeof path)
        return ENAMETOOLONG;
    int error = use == JPI_FOLDER_CREATE ? make_folders(path) : 0;
    if (error)
        return error;
    /* A link planted in a shared parent must not turn our writes to another folder. */
    int flags = O_RDONLY | O_DIRECTORY | O_CLOEXEC | (use == JPI_FOLDER_READ ? 0 : O_NOFOLLOW);
    *folder = openat(AT_FDCWD, path, flags);
    if (*folder < 0)
        return errno;
    error = use == JPI_FOLDER_READ ? 0 : check_own(*folder);
    if (error)
        close(*folder);
    return error;
}

const char *jpi_folder_strerror(int error) {
    static _Thread_local char text[128];
    if (error == JPI_UNSAFE)
        return "another user owns it or can write to it";
    return error == JPI_DAMAGED ? "it is damaged" : strerror_r(error, text, sizeof text);
}

static int read_all(int file, char *bytes, size_t size) {
    while (size > 0) {
        ssize_t got = TEMP_FAILURE_RETRY(read(file, bytes, size));
        if (got <= 0)
            return got < 0 ? errno : JPI_DAMAGED;
        bytes += got;
        size -= (size_t)got;
    }
    return 0;
}

static int write_all(int file, const char *bytes, size_t size) {
    while (size > 0) {
        ssize_t put = TEMP_FAILURE_RETRY(write(file, bytes, size));
        if (put <= 0)
            return put < 0 ? errno : EIO;
        bytes += put;
        size -= (size_t)put;
    }
    return 0;
}

int jpi_folder_read(int folder, const char *name, size_t limit, char **bytes, struct stat *status) {
    *bytes = NULL;
    /* Without O_NONBLOCK, a pipe of that name would hang us. */
    int file = openat(folder, name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return errno;
    int error = fstat(file, status) == 0 ? 0 : errno;
    if (!error && (!S_ISREG(status->st_mode) || !status->st_size || status->st_size > (off_t)limit))
        error = JPI_DAMAGED;
    if (!error) {
        *bytes = malloc((size_t)status->st_size);
        error = *bytes ? read_all(file, *bytes, (size_t)status->st_size) : ENOMEM;
    }
    close(file);
    if (error) {
        free(*bytes);
        *bytes = NULL;
    }
    return error;
}

/* There is no fsync: what a power cut tears fails its checksum, and is a miss. */
int jpi_folder_write(int folder, const char *name, const void *bytes, size_t size) {
    struct rlimit limit; /* writing past it would kill the process */
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && size > limit.rlim_cur)
        return EFBIG;
    jpi_key unique; /* process ids repeat across the machines and containers that share a folder */
    if (getrandom(&unique, sizeof unique, GRND_NONBLOCK) < 0)
        return errno;
    jpi_name temporary = jpi_key_name(unique, JPI_TEMPORARY_SUFFIX);
    int file =
        openat(folder, temporary.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file < 0)
        return errno;
    int error = write_all(file, bytes, size);
    if (close(file) != 0 && !error) /* network file systems report a full disk only here */
        error = errno;
    if (!error && renameat(folder, temporary.text, folder, name) != 0)
        error = errno;
    if (error)
        unlinkat(folder, temporary.text, 0);
    return error;
}

int jpi_folder_read_entry(int folder, jpi_key key, jpi_entry *entry, struct stat *status) {
    char *file;
    jpi_name name = jpi_key_name(key, JPI_ENTRY_SUFFIX);
    int error = jpi_folder_read(folder, name.text, JPI_MAX_ENTRY_BYTES, &file, status);
    if (!file)
        return error ? error : EIO;
    if (jpi_entry_decode(file, (size_t)status->st_size, key, entry))
        return 0;
    free(file);
    return JPI_DAMAGED;
}

int jpi_folder_remove(int folder, jpi_key key, const char *suffix) {
    return unlinkat(folder, jpi_key_name(key, suffix).text, 0) == 0 || errno == ENOENT ? 0 : errno;
}

static int add_file(jpi_listing *listing, jpi_key key, const struct stat *status) {
    size_t count = listing->count;
    if ((count & (count - 1)) == 0) { /* full at each power of two */
        jpi_file *grown = reallocarray(listing->files, count ? 2 * count : 1, sizeof *grown);
        if (!grown)
            return ENOMEM;
        listing->files = grown;
    }
    listing->files[listing->count++] =
        (jpi_file){key, (uint64_t)status->st_size, status->st_mtim, status->st_ctime};
    return 0;
}

static int add_files(DIR *stream, const char *suffix, jpi_listing *listing) {
    for (;;) {
        errno = 0;
        const struct dirent *item = readdir(stream);
        if (!item)
            return errno;
        jpi_key key;
        struct stat status;
        if (!jpi_key_parse(item->d_name, suffix, &key) ||
            fstatat(dirfd(stream), item->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
            !S_ISREG(status.st_mode))
            continue;
        int error = add_file(listing, key, &status);
        if (error)
            return error;
    }
}

static int by_key(const void *a, const void *b) {
    return jpi_key_compare(((const jpi_file *)a)->key, ((const jpi_file *)b)->key);
}

int jpi_folder_list(int folder, const char *suffix, jpi_listing *listing) {
    *listing = (jpi_listing){0};
    int copy = openat(folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (copy < 0)
        return errno;
    DIR *stream = fdopendir(copy);
    if (!stream) {
        close(copy);
        return ENOMEM;
    }
    int error = add_files(stream, suffix, listing);
    closedir(stream);
    if (error) {
        free(listing->files);
        *listing = (jpi_listing){0};
    } else if (listing->files) {
        qsort(listing->files, listing->count, sizeof *listing->files, by_key);
    }
    return error;
}
