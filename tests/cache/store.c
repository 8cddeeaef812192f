/* The store through its own interface, for what would take thousands of compiles through the
 * public one, and for the format, which must not depend on today's kernels. */
#include "harness.h"
#include "made_up.h"

#include "cache/index.h"
#include "cache/settings.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static int warnings;
static char last_warning[2048];

static void note_warning(void *user, int32_t level, const char *message) {
    (void)user;
    warnings += level == JP_LOG_WARNING;
    (void)snprintf(last_warning, sizeof last_warning, "%s", message);
}

#define OPEN(...) open_cache((jpi_cache_options){__VA_ARGS__})
static jpi_cache *open_cache(jpi_cache_options options) {
    static const jpi_logger logger = {note_warning};
    options.logger = &logger;
    warnings = 0;
    jpi_cache *cache;
    OK(jpi_cache_open(&options, &cache));
    return cache;
}

static char *filled_folder(uint64_t count) {
    char *dir = new_folder();
    jpi_cache *cache = OPEN(.dir = dir);
    for (uint64_t k = 0; k < count; k++)
        store_entry(cache, k);
    jpi_cache_close(cache);
    return dir;
}

static char *entry_path(const char *dir, uint64_t number) {
    return format_text("%s/v1/%s", dir, jpi_key_name(made_up_key(number), ".kernel").text);
}

static void set_age(const char *path, time_t seconds) {
    struct timespec then = {time(NULL) - seconds};
    assert_int_equal(utimensat(AT_FDCWD, path, (struct timespec[]){then, then}, 0), 0);
}

TEST(opens_a_cache_of_version_1, NO_QUEUE) {
    const char *sample = SOURCE_DIR "/sample";
    const jpi_key cubin = {0x0123456789abcdef, 0xfedcba9876543210}, ptx = {0x01ffffffffffffff, 1};
    jpi_cache *cache = OPEN(.no_dir = true, .read_only_dirs = &sample, .read_only_dir_count = 1);
    jpi_image image;
    assert_true(jpi_cache_load(cache, cubin, "nvcc 13.0", &image));
    assert_int_equal(image.format, JPI_IMAGE_CUBIN);
    assert_int_equal(image.size, 3232);
    assert_memory_equal(image.bytes, "\177ELF", 4);
    free(image.bytes);
    assert_true(jpi_cache_load(cache, ptx, NULL, &image));
    assert_int_equal(image.format, JPI_IMAGE_PTX);
    EXPECT_TEXT(image.bytes, ".entry twice");
    free(image.bytes);
    assert_false(jpi_cache_load(cache, cubin, "nvrtc 12.9", &image));
    jpi_cache_close(cache);
    assert_int_equal(warnings, 0);
    EXPECT_TEXT(COMMAND(0, "cache", "verify", "--dir", sample)->out,
                "2 sound, 0 damaged; the index is current");
}

TEST(writes_version_1_byte_for_byte, NO_QUEUE) {
    const jpi_key key = {0x0123456789abcdef, 0xfedcba9876543210};
    Bytes kept = read_file(entries_in(SOURCE_DIR "/sample")->gl_pathv[0]);
    jpi_entry entry;
    assert_true(jpi_entry_decode(kept.data, kept.size, key, &entry));
    char *dir = new_folder();
    jpi_cache *cache = OPEN(.dir = dir);
    jpi_cache_store(cache, key, &entry.record, &entry.image);
    jpi_cache_close(cache);
    Bytes written = read_file(entries_in(dir)->gl_pathv[0]);
    assert_int_equal(written.size, kept.size);
    assert_memory_equal(written.data, kept.data, kept.size);
    assert_true(cJSON_Compare(index_rows(dir)->child, index_rows(SOURCE_DIR "/sample")->child, 1));
}

TEST(any_changed_or_missing_byte_is_noticed, NO_QUEUE) {
    Bytes file = read_file(entry_path(filled_folder(1), 0));
    jpi_entry entry;
    for (size_t k = 0; k < file.size; k++) {
        int bit = 1 << random_between(0, 7);
        file.data[k] = (char)(file.data[k] ^ bit);
        assert_false(jpi_entry_decode(file.data, file.size, made_up_key(0), &entry));
        file.data[k] = (char)(file.data[k] ^ bit);
        assert_false(jpi_entry_decode(file.data, k, made_up_key(0), &entry));
    }
    assert_false(jpi_entry_decode(file.data, file.size, made_up_key(1), &entry));
    assert_true(jpi_entry_decode(file.data, file.size, made_up_key(0), &entry));
}

TEST(any_text_leaves_the_index_valid, NO_QUEUE) {
    static const char *const cases[][2] = {
        {"a \"+\" b\\\r\n\t\x01", "a \"+\" b\\\r\n\t\x01"},
        {"\"},{\"key\":\"x", "\"},{\"key\":\"x"},
        {"caf\xC3\xA9 \xF0\x9F\x98\x80", "caf\xC3\xA9 \xF0\x9F\x98\x80"},
        {"caf\xE9!", "caf\xEF\xBF\xBD!"},                         /* Latin-1 */
        {"\xED\xA0\x80", "\xEF\xBF\xBD\xEF\xBF\xBD\xEF\xBF\xBD"}, /* a surrogate */
        {"\xC0\x80", "\xEF\xBF\xBD\xEF\xBF\xBD"},                 /* an overlong NUL */
    };
    char *dir = new_folder();
    FOR_EACH_ROUND (k, LENGTH(cases)) {
        jpi_cache *cache = OPEN(.dir = dir);
        store_record(cache, 0, made_up_record(cases[k][0]));
        jpi_cache_close(cache);
        assert_string_equal(text_of(index_rows(dir)->child, "operator"), cases[k][1]);
    }

    enum { COUNT = 200 };
    jpi_cache *cache = OPEN(.dir = dir);
    FOR_EACH_ROUND (k, COUNT) {
        int64_t length = random_between(0, 2 * (int64_t)JPI_MAX_ROW_TEXT_BYTES);
        char *text = random_whole(JP_U8, length + 1, k % 2 ? 1 : 0x80, 0xFF);
        text[length] = '\0';
        store_record(cache, (uint64_t)k, (jpi_record){text, text, text, text, text, text});
    }
    jpi_cache_close(cache);
    expect_indexed(dir, COUNT);
}

TEST(a_long_record_is_cut_and_still_hits, NO_QUEUE) {
    char *text = blank_host(JP_U8, JPI_MAX_FIELD_BYTES + 1000), *dir = new_folder();
    text[JPI_MAX_FIELD_BYTES + 999] = '\0';
    jpi_cache *cache = OPEN(.dir = dir);
    store_record(cache, 1, made_up_record(text));
    assert_true(holds_entry(cache, 1));
    jpi_cache_close(cache);
    assert_in_range(strlen(text_of(index_rows(dir)->child, "operator")), 1000, 1024);
}

/* From all files, by this process. */
static uint64_t bytes_read(void) {
    char text[64] = "";
    int file = open("/proc/self/io", O_RDONLY);
    if (file < 0) {
        print_message("This test needs /proc/self/io.\n");
        skip();
    }
    assert_int_equal(read(file, text, sizeof text - 1), sizeof text - 1);
    close(file);
    return strtoull(text + strlen("rchar:"), NULL, 10);
}

TEST(files_past_the_limits_are_rebuilt_unread, NO_QUEUE) {
    char *dir = filled_folder(3);
    assert_int_equal(truncate(entry_path(dir, 0), JPI_MAX_ENTRY_BYTES + 1), 0);
    assert_int_equal(truncate(index_path(dir), JPI_MAX_INDEX_BYTES + 1), 0);
    uint64_t before = bytes_read();
    jpi_cache *cache = OPEN(.dir = dir);
    assert_false(holds_entry(cache, 0));
    assert_true(holds_entry(cache, 1));
    jpi_cache_close(cache);
    assert_in_range(bytes_read() - before, 0, 100000);
    expect_indexed(dir, 2);
}

TEST(work_is_flat_from_10_to_10000_entries, NO_QUEUE) {
    enum { STORES = 2000 };
    static const uint64_t counts[] = {10, 10000};
    FOR_EACH_ROUND (k, LENGTH(counts)) {
        char *dir = filled_folder(counts[k]), *index = index_path(dir);
        uint64_t before = bytes_read();
        jpi_cache *cache = OPEN(.dir = dir);
        assert_true(holds_entry(cache, 5));
        jpi_cache_close(cache);
        assert_in_range(bytes_read() - before, IMAGE_BYTES, IMAGE_BYTES + 500);

        cache = OPEN(.dir = dir);
        struct stat last, now;
        assert_int_equal(stat(index, &last), 0);
        off_t index_bytes = 0;
        for (uint64_t n = 0; n < STORES; n++, last = now) {
            store_entry(cache, counts[k] + n);
            assert_int_equal(stat(index, &now), 0);
            index_bytes += now.st_size != last.st_size ? now.st_size : 0;
        }
        jpi_cache_close(cache);
        assert_in_range(index_bytes / STORES, 1, IMAGE_BYTES / 2);
        expect_indexed(dir, counts[k] + STORES);
    }
}

static void store_and_close(const char *dir, uint64_t first, uint64_t count, const char *op) {
    jpi_cache *cache = OPEN(.dir = dir);
    for (uint64_t k = 0; k < 2 * count; k++)
        store_record(cache, first + k / 2, made_up_record(op));
    jpi_cache_close(cache);
}

/* Number 0 has the lowest key. The bytes read show that no entry but the new ones was opened, since
 * all are young enough for a full merge to read them again. */
TEST(a_few_stores_join_a_large_index_without_a_look_at_the_rest, NO_QUEUE) {
    enum { OLD = 300, MOST = 4 };
    char *dir = filled_folder(OLD);
    uint64_t count = OLD;
    FOR_EACH_ROUND (k, 40) {
        uint64_t added = (uint64_t)random_between(1, MOST), before = bytes_read();
        uint64_t first = k == 0 ? 0 : k % 2 ? count : (uint64_t)random_between(0, OLD - MOST);
        store_and_close(dir, first, added, format_text("a + b + %d", (int)k));
        assert_in_range(bytes_read() - before, 0, OLD * IMAGE_BYTES / 10);
        count += first == count ? added : 0;
        expect_indexed(dir, count);
    }
    EXPECT_TEXT(COMMAND(0, "cache", "verify", "--dir", dir)->out, "the index is current");

    jpi_cache *other = OPEN(.dir = dir);
    store_entry(other, count);
    store_and_close(dir, count + 1, 1, "a + b");
    expect_indexed(dir, count + 2);
    jpi_cache_close(other);
}

TEST(the_least_recently_used_go_first, NO_QUEUE) {
    char *dir = filled_folder(10);
    for (uint64_t k = 0; k < 10; k++)
        set_age(entry_path(dir, k), 1000 - (time_t)k);
    jpi_cache *cache = OPEN(.dir = dir, .max_bytes = bytes_in(dir) + 1000);
    assert_true(holds_entry(cache, 0));
    store_entry(cache, 10);
    for (uint64_t k = 0; k <= 10; k++)
        assert_int_equal(holds_entry(cache, k), k != 1 && k != 2);
    jpi_cache_close(cache);
    expect_indexed(dir, 9);
}

TEST(writers_that_share_a_folder_share_its_cap, NO_QUEUE) {
    enum { CAP = 100000 };
    char *dir = new_folder();
    jpi_cache *caches[4];
    for (int k = 0; k < LENGTH(caches); k++)
        caches[k] = OPEN(.dir = dir, .max_bytes = CAP);
    FOR_EACH_ROUND (k, 300) {
        store_entry(caches[random_between(0, 3)], (uint64_t)random_between(0, 99));
        assert_in_range(bytes_in(dir), IMAGE_BYTES, CAP);
    }
    for (int k = 0; k < LENGTH(caches); k++)
        jpi_cache_close(caches[k]);
    assert_int_equal(warnings, 0);
}

TEST(an_entry_that_cannot_fit_evicts_nothing, NO_QUEUE) {
    char *dir = filled_folder(1);
    jpi_cache *cache = OPEN(.dir = dir, .max_bytes = IMAGE_BYTES + 1000);
    store_record(cache, 1, made_up_record(format_text("%2000s", "a + b")));
    assert_true(holds_entry(cache, 0));
    assert_false(holds_entry(cache, 1));
    jpi_cache_close(cache);
    assert_int_equal(warnings, 1);
    EXPECT_TEXT(last_warning, "larger than the cap");
}

TEST(a_limit_on_file_size_costs_a_warning, NO_QUEUE) {
    jpi_cache *cache = OPEN(.dir = new_folder());
    struct rlimit old;
    getrlimit(RLIMIT_FSIZE, &old);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){IMAGE_BYTES / 2, old.rlim_max});
    store_entry(cache, 0);
    setrlimit(RLIMIT_FSIZE, &old);
    jpi_cache_close(cache);
    assert_int_equal(warnings, 1);
}

TEST(a_merge_removes_only_abandoned_temporary_files, NO_QUEUE) {
    char *dir = filled_folder(1);
    char *old = format_text("%s/v1/%032d.partial", dir, 1);
    char *fresh = format_text("%s/v1/%032d.partial", dir, 2);
    char *foreign = format_text("%s/v1/notes.partial", dir);
    write_text(old, "x");
    write_text(fresh, "x");
    write_text(foreign, "x");
    set_age(old, 3600);
    set_age(foreign, 3600);
    jpi_cache *cache = OPEN(.dir = dir);
    store_entry(cache, 1);
    jpi_cache_close(cache);
    assert_true(!exists(old) && exists(fresh) && exists(foreign));
}

TEST(a_pipe_in_place_of_a_file_blocks_nothing, NO_QUEUE) {
    char *dir = filled_folder(1);
    char *paths[] = {entry_path(dir, 0), index_path(dir), format_text("%s/v1/tally", dir)};
    for (int k = 0; k < LENGTH(paths); k++)
        assert_true(unlink(paths[k]) == 0 && mkfifo(paths[k], S_IRWXU) == 0);
    jpi_cache *cache = OPEN(.dir = dir);
    assert_false(holds_entry(cache, 0));
    store_entry(cache, 0);
    assert_true(holds_entry(cache, 0));
    jpi_cache_close(cache);
    expect_indexed(dir, 1);
}

static mode_t mode_of(const char *path) {
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    return status.st_mode & ALLPERMS;
}

TEST(all_that_is_made_is_private, NO_QUEUE) {
    char *parent = format_text("%s/a", new_folder()), *dir = format_text("%s/b", parent);
    mode_t old = umask(0);
    jpi_cache *cache = OPEN(.dir = dir);
    assert_false(holds_entry(cache, 0) || exists(parent));
    store_entry(cache, 0);
    jpi_cache_close(cache);
    umask(old);
    assert_int_equal(mode_of(parent), 0700);
    assert_int_equal(mode_of(format_text("%s/v1", dir)), 0700);
    const glob_t *files = files_in(dir, "*");
    assert_int_equal(files->gl_pathc, 3);
    for (size_t k = 0; k < files->gl_pathc; k++)
        assert_int_equal(mode_of(files->gl_pathv[k]), 0600);
}

static bool hits(const char *dir, bool read_only) {
    jpi_cache *cache = OPEN(.dir = dir, .no_dir = read_only, .read_only_dirs = &dir,
                            .read_only_dir_count = read_only);
    bool hit = holds_entry(cache, 0);
    jpi_cache_close(cache);
    assert_int_equal(warnings, !hit);
    return hit;
}

TEST(an_entry_that_others_can_write_is_not_used, NO_QUEUE) {
    char *dir = filled_folder(1);
    chmod(entry_path(dir, 0), 0666);
    assert_false(hits(dir, false) || hits(dir, true));
    EXPECT_TEXT(last_warning, "another user");
    chmod(entry_path(dir, 0), 0664);
    assert_true(!hits(dir, false) && hits(dir, true));
}

TEST(another_user_s_entry_is_used_only_as_part_of_an_installation, NO_QUEUE) {
    enum { NOBODY = 65534 };
    char *dir = filled_folder(1);
    if (chown(entry_path(dir, 0), NOBODY, NOBODY) != 0 || geteuid() == NOBODY) {
        print_message("This test needs the right to give a file away.\n");
        skip();
    }
    assert_true(!hits(dir, false) && hits(dir, true));
    chmod(format_text("%s/v1", dir), 0777);
    assert_false(hits(dir, true));
}

TEST(nothing_is_written_through_a_link_or_into_an_open_folder, NO_QUEUE) {
    char *dir = new_folder(), *elsewhere = new_folder(), *v1 = format_text("%s/v1", dir);
    FOR_EACH_ROUND (linked, 2) {
        assert_int_equal(linked ? symlink(elsewhere, v1) : mkdir(v1, 0) || chmod(v1, 0777), 0);
        jpi_cache *cache = OPEN(.dir = dir);
        store_entry(cache, 0);
        jpi_cache_close(cache);
        assert_int_equal(warnings, 1);
        assert_int_equal(files_in(dir, "*")->gl_pathc, 0);
        assert_int_equal(remove(v1), 0);
    }
}

TEST(the_folder_follows_the_environment, NO_QUEUE) {
    char *here = getcwd(NULL, 0);
    at_scope_end(free, here);
    const char *const cases[][4] = {
        /* JITPRIM_CACHE_DIR, XDG_CACHE_HOME, HOME, the folder */
        {"/my caché", "/x", "/h", "/my caché"},
        {"/c\r", "/x", "/h", "/c"},
        {" /my c \t", "/x", "/h", "/my c"},
        {" ~/c", "/x", "/h", "/h/c"},
        {"~/c", "/x", "/h", "/h/c"},
        {"c", "/x", "/h", format_text("%s/c", here)},
        {"", "/x", "/h", "/x/jitprim"},
        {NULL, "x", "/h", "/h/.cache/jitprim"},
        {NULL, NULL, NULL, ""},
    };
    FOR_EACH_ROUND (k, LENGTH(cases)) {
        set_variable("JITPRIM_CACHE_DIR", cases[k][0]);
        set_variable("XDG_CACHE_HOME", cases[k][1]);
        set_variable("HOME", cases[k][2]);
        jpi_cache *cache = OPEN(0);
        assert_string_equal(jpi_cache_dir(cache), cases[k][3]);
        jpi_cache_close(cache);
    }
}

TEST(the_cap_is_read_as_people_write_it, NO_QUEUE) {
    static const struct {
        const char *text;
        uint64_t bytes;
    } good[] = {
        {"1000000", 1000000}, {" 1000000\r\n", 1000000}, {"500 MB", 500000000}, {"64k", 64 << 10},
        {"1.5GiB", 3 << 29},  {"2 gb", 2000000000},      {"", 1 << 30},         {"0", 0},
        {"64kB", 64000}};
    static const char *const bad[] = {"-1", "lots", "1e6", "1,000", "10 MBs", "0.5", "9999999999T"};
    uint64_t bytes;
    for (int k = 0; k < LENGTH(good); k++) {
        set_variable("JITPRIM_CACHE_MAX_BYTES", good[k].text);
        OK(jpi_settings_max_bytes(0, &bytes));
        assert_int_equal(bytes, good[k].bytes);
    }
    for (int k = 0; k < LENGTH(bad); k++) {
        set_variable("JITPRIM_CACHE_MAX_BYTES", bad[k]);
        EXPECT_ERROR(JP_ERROR_INVALID, jpi_settings_max_bytes(0, &bytes), "JITPRIM_CACHE_MAX_BYTES",
                     bad[k]);
    }
}
