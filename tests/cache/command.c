/* The jitprim command, on copies of the sample cache. */
#include "harness.h"

#include <sys/stat.h>

#define CUBIN_KEY "0123456789abcdeffedcba9876543210"
#define PTX_KEY "01ffffffffffffff0000000000000001"

static char *sample_cache(void) {
    static const char sample[] = SOURCE_DIR "/sample/v1";
    char *dir = new_folder();
    RUN(0, "cp", "-r", sample, dir);
    RUN(0, "chmod", "-R", "u+w,go-w", dir);
    set_variable("JITPRIM_CACHE_DIR", dir);
    return dir;
}

static const cJSON *listed_rows(void) {
    char *out = COMMAND(0, "cache", "list", "--json")->out;
    const cJSON *rows = parse_json((Bytes){out, strlen(out)});
    assert_true(cJSON_IsArray(rows));
    return rows;
}

TEST(prints_help_and_version, NO_QUEUE) {
    EXPECT_TEXT(COMMAND(0, "--help")->out, "cache verify");
    EXPECT_TEXT(COMMAND(0, "cache", "show", "-h")->out, "Usage: jitprim");
    assert_string_equal(COMMAND(0, "--version")->out, format_text("jitprim %s\n", jp_version()));
}

TEST(wrong_usage_names_the_cause_and_changes_nothing, NO_QUEUE) {
    static const char *const cases[][5] = {
        {"no command"},
        {"unknown command 'list'", "list"},
        {"cache needs one of", "cache"},
        {"unknown command 'cache purge'", "cache", "purge"},
        {"needs a key", "cache", "show"},
        {"unexpected argument '0123'", "cache", "clear", "0123"},
        {"does not take --max-bytes", "cache", "clear", "--max-bytes=1"},
        {"does not take --json", "cache", "prune", "--json"},
        {"--max-bytes is \"few\"", "cache", "prune", "--max-bytes", "few"},
        {"--dir is empty", "cache", "clear", "--dir", ""},
        {"--force", "cache", "clear", "--force"},
    };
    char *dir = sample_cache();
    FOR_EACH_ROUND (k, LENGTH(cases)) {
        Process *run = COMMAND(2, cases[k][1], cases[k][2], cases[k][3], cases[k][4]);
        EXPECT_TEXT(run->err, cases[k][0]);
        assert_string_equal(run->out, "");
    }
    expect_indexed(dir, 2);
}

TEST(path_prints_the_folder, NO_QUEUE) {
    set_variable("JITPRIM_CACHE_DIR", "/my cache");
    assert_string_equal(COMMAND(0, "cache", "path")->out, "/my cache\n");
    assert_string_equal(COMMAND(0, "--dir=/other", "cache", "path")->out, "/other\n");
    set_variable("JITPRIM_CACHE_DIR", NULL);
    set_variable("XDG_CACHE_HOME", NULL);
    set_variable("HOME", NULL);
    EXPECT_TEXT(COMMAND(1, "cache", "path")->err, "HOME is not set");
}

TEST(a_missing_cache_is_empty_and_is_not_made, NO_QUEUE) {
    char *dir = format_text("%s/none", new_folder());
    set_variable("JITPRIM_CACHE_DIR", dir);
    assert_string_equal(COMMAND(0, "cache", "list", "--json")->out, "[]\n");
    assert_string_equal(COMMAND(0, "cache", "list")->out, "");
    COMMAND(0, "cache", "verify");
    COMMAND(0, "cache", "prune");
    COMMAND(0, "cache", "clear");
    assert_false(exists(dir));
    write_text(dir, "a file");
    EXPECT_TEXT(COMMAND(1, "cache", "list")->err, "Not a directory");
}

TEST(a_mistyped_dir_is_a_failure, NO_QUEUE) {
    static const char *const actions[] = {"list", "verify", "prune", "clear"};
    char *empty = new_folder(), *none = format_text("%s/none", empty);
    FOR_EACH_ROUND (k, LENGTH(actions))
        EXPECT_TEXT(COMMAND(1, "cache", actions[k], "--dir", none)->err, "No such file");
    EXPECT_TEXT(COMMAND(1, "cache", "verify", "--dir", empty)->err, "holds no cache");
    COMMAND(0, "cache", "verify", "--dir", sample_cache());
}

TEST(info_fails_on_a_bad_setting_and_names_it, NO_QUEUE) {
    static const char *const cases[][2] = {{"JITPRIM_BACKEND", "gpu"},
                                           {"JITPRIM_TARGET", "junk"},
                                           {"JITPRIM_LOG", "2"},
                                           {"JITPRIM_TUNE", "junk"},
                                           {"JITPRIM_CACHE_MAX_BYTES", "lots"}};
    set_variable("JITPRIM_BACKEND", NULL);
    FOR_EACH_ROUND (k, LENGTH(cases)) {
        set_variable(cases[k][0], cases[k][1]);
        Process *run = COMMAND(1, "info");
        EXPECT_TEXT(run->err, cases[k][0]);
        assert_null(strstr(run->out, "missing"));
        set_variable(cases[k][0], NULL);
    }
}

TEST(list_needs_no_index, NO_QUEUE) {
    char *dir = sample_cache();
    const cJSON *rows = index_rows(dir);
    write_text(index_path(dir), "[");
    assert_true(cJSON_Compare(listed_rows(), rows, true));
    char *table = COMMAND(0, "cache", "list")->out;
    EXPECT_TEXT(table, "0123456789ab ");
    EXPECT_TEXT(table, "x + x /* \"doublé\" */\n");
}

TEST(output_that_cannot_be_written_is_a_failure, NO_QUEUE) {
    sample_cache();
    EXPECT_TEXT(RUN(1, "sh", "-c", "\"$0\" cache list >/dev/full", COMMAND_PATH)->err, "output");
}

TEST(show_gives_the_record_registers_and_source, NO_QUEUE) {
    char *file = format_text("%s/v1/" CUBIN_KEY ".kernel", sample_cache());
    char *out = COMMAND(0, "cache", "show", CUBIN_KEY)->out;
    EXPECT_TEXT(out, "operator   2 * x\n");
    EXPECT_TEXT(out, "registers  10\n");
    EXPECT_TEXT(out, "__global__ void twice");
    assert_string_equal(COMMAND(0, "cache", "show", "0123456789AB")->out, out);
    assert_string_equal(COMMAND(0, "cache", "show", file)->out, out);
    EXPECT_TEXT(COMMAND(0, "cache", "show", PTX_KEY)->out, "PTX");
    EXPECT_TEXT(COMMAND(1, "cache", "show", "01")->err, "several keys");
    EXPECT_TEXT(COMMAND(1, "cache", "show", "../index.json")->err, "no key");
}

TEST(verify_finds_damage_and_prune_mends_it, NO_QUEUE) {
    char *dir = sample_cache(), *file = entries_in(dir)->gl_pathv[0];
    Bytes bytes = read_file(file);
    bytes.data[100] ^= 1;
    write_file(file, bytes.data, bytes.size);
    Process *run = COMMAND(1, "cache", "verify");
    EXPECT_TEXT(run->err, CUBIN_KEY);
    EXPECT_TEXT(run->out, "1 sound, 1 damaged");
    assert_int_equal(cJSON_GetArraySize(listed_rows()), 1);
    assert_true(exists(file));
    EXPECT_TEXT(COMMAND(0, "cache", "prune")->out, "removed 1, kept 1");
    expect_indexed(dir, 1);

    write_text(index_path(dir), "{");
    EXPECT_TEXT(COMMAND(1, "cache", "verify")->out, "the index is damaged");
    COMMAND(0, "cache", "prune");
    EXPECT_TEXT(COMMAND(0, "cache", "verify")->out, "the index is current");
}

TEST(prune_keeps_the_most_recent_under_the_cap, NO_QUEUE) {
    char *dir = sample_cache();
    RUN(0, "touch", "-t", "200001010000", entries_in(dir)->gl_pathv[1]);
    COMMAND(0, "cache", "prune", "--max-bytes", "4.5 KiB");
    expect_indexed(dir, 1);
    assert_string_equal(text_of(index_rows(dir)->child, "key"), CUBIN_KEY);
    set_variable("JITPRIM_CACHE_MAX_BYTES", "1000");
    COMMAND(0, "cache", "prune");
    expect_indexed(dir, 0);
}

TEST(only_our_own_files_are_removed, NO_QUEUE) {
    static const char *const foreign[] = {"notes.txt", "v1/notes.txt", "v1/my.kernel",
                                          "v1/" CUBIN_KEY ".kernel.bak", "v2/" CUBIN_KEY ".kernel"};
    char *dir = sample_cache();
    mkdir(format_text("%s/v2", dir), S_IRWXU);
    for (int k = 0; k < LENGTH(foreign); k++)
        write_text(format_text("%s/%s", dir, foreign[k]), "mine");
    write_text(format_text("%s/v1/" PTX_KEY ".partial", dir), "ours");
    COMMAND(0, "cache", "prune");
    EXPECT_TEXT(COMMAND(0, "cache", "clear")->out, "removed 2, kept 0");
    assert_int_equal(files_in(dir, "*")->gl_pathc, 3);
    for (int k = 0; k < LENGTH(foreign); k++)
        assert_string_equal(read_file(format_text("%s/%s", dir, foreign[k])).data, "mine");

    write_text(index_path(dir), "another program's");
    COMMAND(0, "cache", "prune");
    COMMAND(0, "cache", "clear");
    assert_string_equal(read_file(index_path(dir)).data, "another program's");
}
