#include "jit/diagnostics.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Later errors are mostly echoes of the first. */
enum { MAX_ERRORS_SHOWN = 3 };

static const char *next_line(const char *at) {
    at += strcspn(at, "\n");
    return at + (*at == '\n');
}

static const char *find_in_line(const char *line, const char *text) {
    return memmem(line, strcspn(line, "\n"), text, strlen(text));
}

/* NVRTC gives no column, but soon after the message it quotes the line, indented by two, and puts
 * a caret under it. It counts characters, of which clean text seldom has any wider than a byte. */
static long column_of_caret(const char *line) {
    for (line = next_line(line); *line == ' '; line = next_line(line)) {
        size_t indent = strspn(line, " \t");
        if (line[indent] == '^' && (line[indent + 1] == '\n' || !line[indent + 1]))
            return (long)indent - 1;
    }
    return 1;
}

/* NoPointer is in kernels_src/device/common/views.cuh. Clang names only its operator, and NVRTC 12
 * ends the line before it says "deleted". */
static bool gives_pointer(const char *text) {
    return find_in_line(text, "deleted")
               ? find_in_line(text, "NoPointer") || find_in_line(text, "operator '->*'")
               : find_in_line(text, "NoPointer") && find_in_line(text, "(V *");
}

/* Reads "name(line): error: message" from NVRTC, or "name:line:column: error: message" from a
 * host compiler, which may put a folder before the name. */
static bool report_error(char *report, size_t size, const char *line, const char *error,
                         const jpi_origin *origin) {
    size_t length = strlen(origin->name);
    const char *name = find_in_line(line, origin->name);
    while (name && ((name > line && name[-1] != '/') || !strchr("(:", name[length])))
        name = find_in_line(name + 1, origin->name);
    if (!name || name + length >= error)
        return false;
    char *end;
    long number = strtol(name + length + 1, &end, 10);
    if (number <= 0)
        return false;
    long column = *end == ':' ? strtol(end + 1, NULL, 10) : column_of_caret(line);
    const char *text = find_in_line(error, ": ");
    text = text ? text + 2 : error;
    if (gives_pointer(text))
        text = "the result is an address; a table y is a pointer, so write y[i], or bind it as a "
               "column";
    char message[512];
    snprintf(message, sizeof message, "%.*s", (int)strcspn(text, "\n"), text);
    jpi_point_at(report, size, origin, number, column, message);
    return true;
}

static jp_status explain_assertion(const char *error) {
    static const struct {
        const char *mark;
        jp_status status;
    } marks[] = {{JPI_LAYOUT_MARK, JP_ERROR_LAYOUT},
                 {JPI_TYPE_MARK, JP_ERROR_TYPE},
                 {JPI_INVALID_MARK, JP_ERROR_INVALID}};
    for (size_t k = 0; k < JPI_LENGTH(marks); k++) {
        const char *text = find_in_line(error, marks[k].mark);
        if (text) {
            text += strlen(marks[k].mark);
            return jpi_fail(marks[k].status, "%.*s", (int)strcspn(text, "\"\n"), text);
        }
    }
    return JP_OK;
}

static const char *find_error(const char *line) {
    static const char *const labels[] = {": error", ": fatal error", ": catastrophic error"};
    for (size_t k = 0; k < JPI_LENGTH(labels) && *line != ' '; k++) {
        const char *label = find_in_line(line, labels[k]);
        if (label)
            return label + 2;
    }
    return NULL;
}

long jpi_first_refusal(const char *log) {
    while (*log && !find_error(log))
        log = next_line(log);
    const char *mark = find_in_line(log, JPI_REFUSAL_MARK);
    return mark ? strtol(mark + strlen(JPI_REFUSAL_MARK), NULL, 10) : -1;
}

jp_status jpi_explain(const char *log, const jpi_origin *origins, size_t origin_count) {
    char report[3072] = "";
    const char *first = NULL;
    int shown = 0;
    for (const char *line = log; *line && shown < MAX_ERRORS_SHOWN; line = next_line(line)) {
        const char *error = find_error(line);
        if (!error)
            continue;
        if (!first) {
            JPI_TRY(explain_assertion(error));
            first = line;
        }
        size_t k = 0;
        while (k < origin_count && !report_error(report, sizeof report, line, error, &origins[k]))
            k++;
        shown += k < origin_count;
    }
    if (shown)
        return jpi_fail(JP_ERROR_COMPILE, "%s", report);
    return jpi_fail(JP_ERROR_COMPILE, "the kernel does not compile:\n%s", first ? first : log);
}
