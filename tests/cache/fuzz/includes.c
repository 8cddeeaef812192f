/* Text is either refused with a message, or cleaned so that it keeps its lines and each #include in
 * it has been replaced. */
#include "fuzz.h"

#include "jit/text.h"

static jp_status pass_over(void *user, const jpi_include *include, FILE *out) {
    (void)user;
    REQUIRE(!include->name || !strpbrk(include->name, "\">\n"));
    REQUIRE(include->line > 0 && include->column > 0);
    fputs(include->only_asks ? "0" : "#pragma", out);
    return JP_OK;
}

static jp_status check_define(void *user, const char *name) {
    (void)user;
    REQUIRE(*name && !strpbrk(name, " \n("));
    return JP_OK;
}

static size_t count_lines(const char *text) {
    size_t count = 0;
    for (; *text; text++)
        count += *text == '\n' || (*text == '\r' && text[1] != '\n');
    return count;
}

/* A plain count, which is right for text with no raw string and no joined lines. */
static size_t count_plain_includes(const char *clean) {
    static const char blanks[] = " \t\f\v";
    size_t count = 0;
    for (const char *at = clean; *at; at += strcspn(at, "\n"), at += *at == '\n') {
        at += strspn(at, blanks);
        if (*at != '#')
            continue;
        at += 1 + strspn(at + 1, blanks);
        count += strncmp(at, "include", 7) == 0 && at[7] && strchr(" \t\"<", at[7]);
    }
    return count;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = strndup((const char *)data, size), *clean;
    jp_status status = jpi_clean_text(&(jpi_origin){"op", text},
                                      &(jpi_directives){pass_over, check_define}, &clean);
    if (status == JP_OK) {
        REQUIRE(count_lines(clean) == count_lines(text));
        if (!strchr(clean, '\\') && !strstr(clean, "R\""))
            REQUIRE(count_plain_includes(clean) == 0);
    } else {
        REQUIRE(status == JP_ERROR_COMPILE && strncmp(jp_last_error(), "op:", 3) == 0);
    }
    free(clean);
    free(text);
    return 0;
}
