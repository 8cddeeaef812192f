#include "cache/settings.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SPACES " \t\r\n"

/* An empty variable counts as unset, and a privileged process takes no code from its caller. */
static const char *variable(const char *name) {
    const char *value = secure_getenv(name);
    return value && value[strspn(value, SPACES)] ? value : NULL;
}

/* A line end, which a file of settings saved with CRLF leaves behind, is no part of a path. */
static jp_status join(const char *parent, const char *child, char **path) {
    const char *slash = *parent ? "/" : "";
    if (asprintf(path, "%s%s%.*s", parent, slash, (int)strcspn(child, "\r\n"), child) >= 0)
        return JP_OK;
    *path = NULL;
    return jpi_no_memory();
}

jp_status jpi_settings_path(const char *given, char **path) {
    const char *home = variable("HOME");
    if (home && strncmp(given, "~/", 2) == 0)
        return join(home, given + 2, path);
    char current[PATH_MAX];
    return join(given[0] != '/' && getcwd(current, sizeof current) ? current : "", given, path);
}

/* `given` has more than white space before the first of `ends`, or its own end. */
static jp_status trimmed_path(const char *given, const char *ends, char **path) {
    given += strspn(given, SPACES);
    size_t length = strcspn(given, ends);
    while (strchr(SPACES, given[length - 1]))
        length--;
    char *trimmed = strndup(given, length);
    jp_status status = trimmed ? jpi_settings_path(trimmed, path) : jpi_no_memory();
    free(trimmed);
    return status;
}

jp_status jpi_settings_dir(const char *given, char **dir, char **home) {
    *home = NULL;
    if (given && *given)
        return jpi_settings_path(given, dir);
    given = variable("JITPRIM_CACHE_DIR");
    if (given)
        return trimmed_path(given, "", dir);
    const char *base = variable("XDG_CACHE_HOME");
    if (base && base[0] == '/') /* the XDG specification has a relative path ignored */
        return join(base, "jitprim", dir);
    base = variable("HOME");
    if (!base)
        return join("", "", dir);
    JPI_TRY(jpi_settings_path(base, home));
    return join(*home, ".cache/jitprim", dir);
}

jp_status jpi_settings_dirs(const char *name, char *dirs[JPI_MAX_DIRS], size_t *count) {
    for (const char *rest = variable(name); rest; rest = strchr(rest, ':')) {
        /* An empty item names nothing. As the current folder, it would run whatever lies there. */
        rest += strspn(rest, ":" SPACES);
        if (!*rest)
            break;
        if (*count == JPI_MAX_DIRS)
            return jpi_fail(JP_ERROR_LIMIT, "%s names more than %d folders", name, JPI_MAX_DIRS);
        JPI_TRY(trimmed_path(rest, ":", &dirs[(*count)++]));
    }
    return JP_OK;
}

/* Reads "", "B", "K", "KB", "KiB" and so on, in either case. */
static double read_unit(const char **text) {
    static const char prefixes[] = "kmgt";
    const char *prefix = **text ? strchr(prefixes, tolower((unsigned char)**text)) : NULL;
    double unit = 1;
    if (prefix) {
        ++*text;
        double step = tolower((unsigned char)**text) == 'b' ? 1000 : 1024;
        for (const char *p = prefixes; p <= prefix; p++)
            unit *= step;
        *text += tolower((unsigned char)**text) == 'i';
    }
    *text += tolower((unsigned char)**text) == 'b';
    return unit;
}

/* strtod would follow the application's locale, and take signs, hexadecimal and "inf". */
static double read_decimal(const char **text) {
    double value = 0, scale = 1;
    for (; isdigit((unsigned char)**text); ++*text)
        value = value * 10 + (**text - '0');
    if (**text == '.') {
        for (++*text; isdigit((unsigned char)**text); ++*text) {
            value = value * 10 + (**text - '0');
            scale *= 10;
        }
    }
    return value / scale;
}

jp_status jpi_settings_parse_bytes(const char *text, const char *what, uint64_t *bytes) {
    const char *start = text + strspn(text, SPACES), *rest = start;
    double value = read_decimal(&rest);
    rest += strspn(rest, SPACES);
    value *= read_unit(&rest);
    if (!isdigit((unsigned char)*start) || rest[strspn(rest, SPACES)] || !(value < 0x1p63) ||
        (value > 0 && value < 1))
        return jpi_fail(JP_ERROR_INVALID,
                        "%s is \"%s\"; give a size such as 1000000, 500MB or 2GiB", what, text);
    *bytes = (uint64_t)value;
    return JP_OK;
}

jp_status jpi_settings_max_bytes(uint64_t given, uint64_t *max_bytes) {
    static const char name[] = "JITPRIM_CACHE_MAX_BYTES";
    const char *text = variable(name);
    *max_bytes = given ? given : UINT64_C(1) << 30;
    return !given && text ? jpi_settings_parse_bytes(text, name, max_bytes) : JP_OK;
}
