#include "harness.h"
#include "sum.h"

#include <fcntl.h>
#include <ftw.h>
#include <iconv.h>
#include <signal.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { PATIENCE_SECONDS = 180 };

void expect_text(Place place, const char *text, const char *part) {
    if (!strstr(text, part))
        fail_at(place, "\"%s\" is not in:\n%s", part, text);
}

double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

void sleep_milliseconds(int milliseconds) {
    usleep((useconds_t)milliseconds * 1000);
}

typedef struct Variable {
    const char *name, *value;
} Variable;

static void apply_variable(void *resource) {
    const Variable *variable = resource;
    if (variable->value)
        setenv(variable->name, variable->value, 1);
    else
        unsetenv(variable->name);
}

void set_variable(const char *name, const char *value) {
    const char *old = getenv(name);
    Variable saved = {name, old ? format_text("%s", old) : NULL};
    at_scope_end(apply_variable, host_copy(JP_U8, &saved, sizeof saved));
    apply_variable(&(Variable){name, value});
}

static int unlock_item(const char *path, const struct stat *status, int type, struct FTW *walk) {
    (void)status, (void)walk;
    return type == FTW_D ? chmod(path, S_IRWXU) : 0;
}

static int remove_item(const char *path, const struct stat *status, int type, struct FTW *walk) {
    (void)status, (void)type, (void)walk;
    return remove(path);
}

static void remove_folder(void *path) {
    nftw(path, unlock_item, 16, FTW_PHYS);
    nftw(path, remove_item, 16, FTW_PHYS | FTW_DEPTH);
}

static char *new_folder_in(const char *parent) {
    char *path = format_text("%s/jitprim-test-XXXXXX", parent);
    assert_non_null(mkdtemp(path));
    at_scope_end(remove_folder, path);
    return path;
}

char *new_folder(void) {
    return new_folder_in(SCRATCH_DIR);
}

/* For the many short-lived files of the cpu back end, some of which it loads. */
static char *new_fast_folder(void) {
    struct statvfs status;
    bool usable = statvfs("/dev/shm", &status) == 0 && !(status.f_flag & (ST_NOEXEC | ST_RDONLY));
    return new_folder_in(usable ? "/dev/shm" : SCRATCH_DIR);
}

bool exists(const char *path) {
    return access(path, F_OK) == 0;
}

Bytes read_file(const char *path) {
    struct stat status;
    int file = open(path, O_RDONLY);
    if (file < 0 || fstat(file, &status) != 0)
        FAIL("cannot read %s", path);
    Bytes bytes = {blank_host(JP_U8, status.st_size + 1), (size_t)status.st_size};
    assert_int_equal(read(file, bytes.data, bytes.size), bytes.size);
    bytes.data[bytes.size] = '\0';
    close(file);
    return bytes;
}

void write_file(const char *path, const void *data, size_t size) {
    int file = open(path, O_WRONLY | O_CREAT | O_TRUNC, S_IRUSR | S_IWUSR);
    if (file < 0)
        FAIL("cannot write %s", path);
    assert_int_equal(write(file, data, size), size);
    close(file);
}

void write_text(const char *path, const char *text) {
    write_file(path, text, strlen(text));
}

static void free_glob(void *found) {
    globfree(found);
}

static const glob_t *matches_of(const char *pattern) {
    glob_t *found = host_copy(JP_U8, &(glob_t){0}, sizeof *found);
    glob(pattern, 0, NULL, found);
    at_scope_end(free_glob, found);
    return found;
}

const glob_t *files_in(const char *cache, const char *pattern) {
    return matches_of(format_text("%s/v1/%s", cache, pattern));
}

const glob_t *entries_in(const char *cache) {
    return files_in(cache, "*.kernel");
}

char *index_path(const char *cache) {
    return format_text("%s/v1/index.json", cache);
}

uint64_t bytes_in(const char *cache) {
    const glob_t *files = files_in(cache, "*");
    uint64_t bytes = 0;
    struct stat status;
    for (size_t k = 0; k < files->gl_pathc; k++)
        bytes += stat(files->gl_pathv[k], &status) == 0 ? (uint64_t)status.st_size : 0;
    return bytes;
}

static void free_json(void *value) {
    cJSON_Delete(value);
}

static bool is_utf8(Bytes text) {
    size_t room = 2 * text.size;
    char *wide = blank_host(JP_U8, (int64_t)room + 1);
    iconv_t converter = iconv_open("UTF-16LE", "UTF-8");
    size_t result = iconv(converter, &text.data, &text.size, &wide, &room);
    iconv_close(converter);
    return result == 0;
}

const cJSON *parse_json(Bytes text) {
    cJSON *value = cJSON_ParseWithOpts(text.data, NULL, true);
    at_scope_end(free_json, value);
    if (!value || strlen(text.data) != text.size || !is_utf8(text))
        FAIL("not JSON: %.500s", text.data);
    return value;
}

const char *text_of(const cJSON *object, const char *name) {
    const char *text = cJSON_GetStringValue(cJSON_GetObjectItem(object, name));
    if (!text)
        FAIL("no text named %s", name);
    return text;
}

const cJSON *index_rows(const char *cache) {
    const cJSON *rows = cJSON_GetObjectItem(parse_json(read_file(index_path(cache))), "entries");
    assert_true(cJSON_IsArray(rows));
    return rows;
}

/* Both glob and the index are in order of key. */
void expect_indexed(const char *cache, size_t count) {
    const glob_t *entries = entries_in(cache);
    const cJSON *rows = index_rows(cache), *row = rows->child;
    if (entries->gl_pathc != count || (size_t)cJSON_GetArraySize(rows) != count)
        FAIL("%zu entries and %d rows, not %zu", entries->gl_pathc, cJSON_GetArraySize(rows),
             count);
    for (size_t k = 0; k < count; k++, row = row->next) {
        const char *path = entries->gl_pathv[k];
        assert_string_equal(strrchr(path, '/') + 1, text_of(row, "file"));
        struct stat status;
        assert_int_equal(stat(path, &status), 0);
        assert_int_equal(cJSON_GetNumberValue(cJSON_GetObjectItem(row, "size")), status.st_size);
    }
}

static void end_process(void *process) {
    kill_process(process);
}

Process *start_process(const char *const *arguments) {
    Process *process = host_copy(JP_U8, &(Process){.folder = new_folder()}, sizeof *process);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO; stream++)
        posix_spawn_file_actions_addopen(&actions, stream,
                                         format_text("%s/%d", process->folder, stream),
                                         O_WRONLY | O_CREAT, S_IRUSR | S_IWUSR);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    int error = posix_spawnp(&process->id, arguments[0], &actions, &attributes,
                             (char *const *)arguments, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    if (error)
        FAIL("cannot start %s: %s", arguments[0], strerror(error));
    at_scope_end(end_process, process);
    return process;
}

bool await_process(Process *process) {
    int status;
    double deadline = seconds_now() + PATIENCE_SECONDS;
    while (waitpid(process->id, &status, WNOHANG | WUNTRACED) == 0) {
        if (seconds_now() > deadline)
            FAIL("a child process hangs");
        sleep_milliseconds(1);
    }
    if (WIFSTOPPED(status))
        return false;
    process->id = 0;
    process->status = WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
    process->out = read_file(format_text("%s/%d", process->folder, STDOUT_FILENO)).data;
    process->err = read_file(format_text("%s/%d", process->folder, STDERR_FILENO)).data;
    return true;
}

void kill_process(Process *process) {
    if (!process->id)
        return;
    kill(-process->id, SIGKILL);
    waitpid(process->id, NULL, 0);
    process->id = 0;
}

Process *finish_process(Place place, Process *process, int status) {
    if (process->id && !await_process(process))
        fail_at(place, "a child process has stopped");
    if (process->status != status)
        fail_at(place, "exit status %d, not %d\n%s%s", process->status, status, process->out,
                process->err);
    return process;
}

void expect_report(Place place, const Process *client, int compiles, int disk_hits, int warnings) {
    char *expected =
        format_text("compiles %d, disk hits %d, warnings %d\n", compiles, disk_hits, warnings);
    if (strcmp(client->out, expected) != 0 || *client->err)
        fail_at(place, "expected %sbut got  %s%s", expected, client->out, client->err);
}

char *use_new_cache(void) {
    char *cache = new_folder();
    set_variable("JITPRIM_CACHE_DIR", cache);
    set_variable("JITPRIM_BACKEND", "cpu");
    set_variable("JITPRIM_CACHE_MAX_BYTES", NULL);
    set_variable("JITPRIM_LOG", NULL);
    set_variable("TMPDIR", new_fast_folder()); /* for what killed compilers leave */
    return cache;
}

char *use_new_cache_and_mock(void) {
    set_variable("JITPRIM_CXX", SOURCE_DIR "/mock_cxx.sh");
    set_variable("MOCK_IMAGES", new_folder());
    return use_new_cache();
}

char *close_gate(void) {
    char *gate = new_folder();
    set_variable("MOCK_GATE", gate);
    return gate;
}

void await_compilers(const char *gate, size_t count) {
    double deadline = seconds_now() + PATIENCE_SECONDS / 6.0;
    FOR_EACH_ROUND (k, INT64_MAX) {
        size_t waiting = matches_of(format_text("%s/waiting-*", gate))->gl_pathc;
        if (waiting >= count)
            return;
        if (seconds_now() > deadline)
            FAIL("%zu compilers run at once, not %zu", waiting, count);
        sleep_milliseconds(5);
    }
}

void open_gate(const char *gate) {
    write_text(format_text("%s/open", gate), "");
}

void skip_without_nvrtc(void) {
    Session session = OPEN_SESSION(.options = JP_OPTIONS(.backend = JP_BACKEND_COMPILE_ONLY,
                                                         .target = "sm_90", .no_disk_cache = 1));
    if (prepare_sum(session.context, JP_CODE("a + b")) != JP_ERROR_NO_COMPILER)
        return;
    print_message("This test needs NVRTC: %s\n", jp_last_error());
    skip();
}
