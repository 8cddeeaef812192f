#include "jit/text.h"

#include "jit/nesting.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"
#define WORD_BYTES LETTERS "0123456789"
#define BLANKS " \t\f\v"

/* How much of a long line a message shows on each side of the caret. */
enum { SHOWN_BYTES = 100 };

static const char keywords[] =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t"
    " char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr"
    " constinit continue decltype default delete do double dynamic_cast else enum explicit export"
    " extern false float for friend goto if inline int long mutable namespace new noexcept not"
    " not_eq nullptr operator or or_eq private protected public register reinterpret_cast requires"
    " restrict return short signed sizeof static static_assert static_cast struct switch template"
    " this thread_local throw true try typedef typeid typename typeof union unsigned using virtual"
    " void volatile wchar_t while xor xor_eq INFINITY NAN NULL jp ";

static bool is_word_byte(char byte) {
    return byte && strchr(WORD_BYTES, byte);
}

bool jpi_mentions(const char *clean, const char *word) {
    bool any_start = *word == '*', any_end = *word && word[strlen(word) - 1] == '*';
    size_t length = strlen(word += any_start) - any_end;
    const char *end = strchr(clean, '\0');
    for (const char *at = clean; at < end && (at = memmem(at, (size_t)(end - at), word, length));
         at++)
        if ((any_start || at == clean || !is_word_byte(at[-1])) &&
            (any_end || !is_word_byte(at[length])))
            return true;
    return false;
}

bool jpi_is_keyword(const char *word, size_t length) {
    char copy[32];
    snprintf(copy, sizeof copy, "%.*s", (int)length, word);
    return jpi_mentions(keywords, copy);
}

jp_status jpi_check_identifier(const char *field, const char *what, const char *name) {
    if (!strspn(name, LETTERS) || name[strspn(name, WORD_BYTES)])
        return jpi_fail(
            JP_ERROR_INVALID,
            "%s: the %s name \"%s\" is not an identifier of ASCII letters, digits and _", field,
            what, name);
    if (jpi_mentions(keywords, name))
        return jpi_fail(JP_ERROR_INVALID, "%s: the %s name \"%s\" is a reserved word in CUDA C++",
                        field, what, name);
    return JP_OK;
}

static const char *skip_mark(const char *text) {
    return strncmp(text, "\xEF\xBB\xBF", 3) ? text : text + 3;
}

static bool continues_character(char byte) {
    return (byte & 0xC0) == 0x80;
}

void jpi_point_at(char *report, size_t size, const jpi_origin *origin, long line, long column,
                  const char *message) {
    const char *start = skip_mark(origin->text);
    long reached = 1;
    for (const char *end; reached < line && *(end = start + strcspn(start, "\r\n")); reached++)
        start = end + (end[0] == '\r' && end[1] == '\n' ? 2 : 1);
    const char *end = start + strcspn(start, "\r\n");
    const char *at = reached < line || column > end - start ? end : start + (column - (column > 0));

    long characters = 1;
    for (const char *byte = start; byte < at; byte++)
        characters += !continues_character(*byte);
    if (at - start > SHOWN_BYTES)
        for (start = at - SHOWN_BYTES; start < at && continues_character(*start);)
            start++;
    if (end - at > SHOWN_BYTES)
        for (end = at + SHOWN_BYTES; end > at && continues_character(*end);)
            end--;
    char indent[SHOWN_BYTES + 1], *next = indent;
    for (const char *byte = start; byte < at; byte++)
        if (!continues_character(*byte))
            *next++ = *byte == '\t' ? '\t' : ' ';
    *next = '\0';

    size_t used = strlen(report);
    snprintf(report + used, size - used, "%s%s:%ld:%ld: error: %s\n%.*s\n%s^", used ? "\n" : "",
             origin->name, reached, characters, message, (int)(end - start), start, indent);
}

typedef struct reader {
    const jpi_origin *origin;
    char *text;
    const char *counted, *line_start; /* how far lines have been counted, and the last one there */
    long line;
    FILE *out;
    const char *copied; /* how much of the text has gone to `out` */
} reader;

/* Counts on to `at`, and gives its column. */
static long move_to(reader *in, const char *at) {
    if (!in->counted || at < in->counted) {
        in->counted = in->line_start = in->text;
        in->line = 1;
    }
    for (; in->counted < at; in->counted++)
        if (*in->counted == '\n') {
            in->line++;
            in->line_start = in->counted + 1;
        }
    return at - in->line_start + 1;
}

static jp_status refuse_at(jp_status status, reader *in, const char *at, const char *message) {
    long column = move_to(in, at);
    char report[2048] = "";
    jpi_point_at(report, sizeof report, in->origin, in->line, column, message);
    return jpi_fail(status, "%s", report);
}

static jp_status fail_at(reader *in, const char *at, const char *message) {
    return refuse_at(JP_ERROR_COMPILE, in, at, message);
}

static void unify_line_ends(char *text) {
    char *to = text;
    for (const char *from = text; *from; from++)
        if (*from != '\r')
            *to++ = *from;
        else if (from[1] != '\n')
            *to++ = '\n';
    *to = '\0';
}

static char *skip_quoted(char *at) {
    char quote = *at++;
    while (*at && *at != quote && *at != '\n')
        at += at[0] == '\\' && at[1] ? 2 : 1;
    return at + (*at == quote);
}

/* `at` is the quote of R"tag(...)tag". */
static char *skip_raw_string(char *at) {
    enum { MAX_TAG = 16 };
    size_t length = 0;
    while (length <= MAX_TAG && at[1 + length] && at[1 + length] != '(')
        length++;
    if (at[1 + length] != '(')
        return skip_quoted(at);
    char closer[MAX_TAG + 4];
    snprintf(closer, sizeof closer, ")%.*s\"", (int)length, at + 1);
    char *end = strstr(at, closer);
    return end ? end + strlen(closer) : at + strlen(at);
}

/* Steps over a literal, a word or a number with its digit separators, or else one byte. */
static char *skip_token(char *at) {
    if (*at == '"' || *at == '\'')
        return skip_quoted(at);
    if (!is_word_byte(*at))
        return at + 1;
    bool is_number = *at >= '0' && *at <= '9';
    while (is_word_byte(*at) || (is_number && *at == '\'' && is_word_byte(at[1])))
        at++;
    return at[-1] == 'R' && *at == '"' ? skip_raw_string(at) : at;
}

const char *jpi_skip_token(const char *at) {
    return skip_token((char *)at);
}

void jpi_blank_word(char *clean, const char *word) {
    size_t length = strlen(word);
    for (char *at = clean; *at; at = skip_token(at))
        if (strncmp(at, word, length) == 0 && !is_word_byte(at[length]))
            memset(at, ' ', length);
}

/* A line break inside a comment inside a directive does not end the directive. */
static void blank(char *from, const char *to, bool in_directive) {
    for (char *at = from; at < to; at++)
        if (*at != '\n')
            *at = ' ';
        else if (in_directive && at[-1] == ' ')
            at[-1] = '\\';
}

static jp_status blank_comments(reader *in) {
    bool in_directive = false;
    for (char *at = in->text; *at;) {
        char *end;
        if (at[0] == '/' && at[1] == '/') {
            blank(at, end = at + strcspn(at, "\n"), false);
        } else if (at[0] == '/' && at[1] == '*') {
            end = strstr(at + 2, "*/");
            if (!end)
                return fail_at(in, at, "this comment is never closed");
            blank(at, end += 2, in_directive);
        } else if (at[0] == '\xC2' &&
                   at[1] == '\xA0') { /* a no-break space, as pasted from a page */
            blank(at, end = at + 2, false);
        } else {
            in_directive = *at == '#' || (in_directive && *at != '\n');
            end = at[0] == '\\' && at[1] == '\n' ? at + 2 : skip_token(at);
        }
        at = end;
    }
    return JP_OK;
}

/* Copies the start of the directive at `at` with its lines joined, and returns its end. */
static char *read_directive(char *at, char *line, size_t size) {
    size_t used = 0;
    for (; *at && *at != '\n'; at++) {
        size_t trailing = *at == '\\' ? strspn(at + 1, BLANKS) : 0;
        bool is_blank = strchr(BLANKS, *at) != NULL;
        if (*at == '\\' && at[1 + trailing] == '\n')
            at += 1 + trailing;
        else if (used + 1 < size && !(is_blank && (!used || line[used - 1] == ' ')))
            line[used++] = (char)(is_blank ? ' ' : *at);
    }
    line[used] = '\0';
    return at;
}

/* Has the include from `start` to `end` replaced. `operand` begins with the header's name. */
static jp_status replace_include(reader *in, const char *start, const char *end,
                                 const char *operand, const jpi_directives *directives) {
    char name[PATH_MAX] = "";
    jpi_include include = {
        .is_quoted = *operand == '"', .only_asks = *start == '_', .origin = in->origin};
    size_t length = *operand ? strcspn(operand + 1, ">\"\n") : 0;
    if ((*operand == '<' || *operand == '"') &&
        operand[1 + length] == (include.is_quoted ? '"' : '>')) {
        snprintf(name, sizeof name, "%.*s", (int)length, operand + 1);
        include.name = name;
    }
    include.column = move_to(in, start);
    include.line = in->line;
    fwrite(in->copied, 1, (size_t)(start - in->copied), in->out);
    JPI_TRY(directives->include(directives->user, &include, in->out));
    for (in->copied = start; in->copied < end; in->copied++)
        if (*in->copied == '\n')
            fputs(include.only_asks ? "\\\n" : "\n", in->out);
    return JP_OK;
}

/* Replaces each `__has_include(...)` of a directive. */
static jp_status replace_tests(reader *in, char *at, const char *end,
                               const jpi_directives *directives) {
    static const char test[] = "__has_include", gap[] = BLANKS "\\\n";
    for (char *next; at < end; at = next) {
        next = skip_token(at);
        char *open = next + strspn(next, gap);
        if ((size_t)(next - at) != strlen(test) || strncmp(at, test, strlen(test)) != 0 ||
            open >= end || *open != '(')
            continue;
        char *operand = open + 1 + strspn(open + 1, gap),
             *close = memchr(open, ')', (size_t)(end - open));
        if (close && strchr("<\"", *operand))
            JPI_TRY(replace_include(in, at, next = close + 1, operand, directives));
    }
    return JP_OK;
}

/* `line` is the start of the directive that lies from `at` to `end`. */
static jp_status report_directive(reader *in, char *at, const char *end, char *line,
                                  const jpi_directives *directives) {
    size_t length = strspn(line, WORD_BYTES);
    char *operand = line + length + strspn(line + length, " ");
    char word[16];
    snprintf(word, sizeof word, "%.*s", (int)length, line);
    if (length && jpi_mentions("include include_next import embed", word))
        return replace_include(in, at, end, strcmp(word, "include") ? "" : operand, directives);
    JPI_TRY(replace_tests(in, at, end, directives));
    operand[strspn(operand, WORD_BYTES)] = '\0';
    if (strcmp(word, "define") == 0 && *operand)
        return directives->define(directives->user, operand);
    return JP_OK;
}

/* Finds the directives, and checks the braces unless an #if may choose between them. */
static jp_status read_structure(reader *in, const jpi_directives *directives) {
    const char *outermost = NULL, *stray = NULL;
    long depth = 0;
    bool has_conditions = false, starts_line = true;
    for (char *at = in->text; *at;) {
        size_t hash = *at == '#' ? 1 : at[0] == '%' && at[1] == ':' ? 2 : 0;
        if (hash && starts_line) {
            char line[PATH_MAX];
            char *end = read_directive(at + hash, line, sizeof line);
            has_conditions |= strncmp(line, "if", 2) == 0 || strpbrk(line, "{}");
            JPI_TRY(report_directive(in, at, end, line, directives));
            at = end;
            continue;
        }
        if (*at == '{' && depth++ == 0)
            outermost = at;
        if (*at == '}' && depth-- == 0 && !stray)
            stray = at;
        starts_line = *at == '\n' || (starts_line && strchr(BLANKS, *at));
        at = skip_token(at);
    }
    if (stray && !has_conditions)
        return fail_at(in, stray, "this } closes nothing");
    if (depth && !has_conditions)
        return fail_at(in, outermost, "this { is never closed");
    return JP_OK;
}

/* Each directive counts apart from the text around it. */
static jp_status check_nesting(reader *in) {
    jpi_nesting of_text = {0}, of_directive, *nesting = &of_text;
    for (char *at = in->text, *end; *at; at = end) {
        bool joins_lines = at[0] == '\\' && at[1] == '\n';
        end = joins_lines || (at[0] == '<' && at[1] == '<') ? at + 2 : skip_token(at);
        if (*at == '\n') {
            nesting = &of_text;
        } else if (*at == '#' && nesting == &of_text) {
            of_directive = (jpi_nesting){0};
            nesting = &of_directive;
        } else if (!joins_lines && !strchr(BLANKS, *at)) {
            const char *excess = jpi_nest(nesting, at, (size_t)(end - at));
            if (excess)
                return refuse_at(JP_ERROR_LIMIT, in, at, excess);
        }
    }
    return JP_OK;
}

/* `(Name){` is a compound literal unless it follows what a call, an `if`, a function's head or a
 * lambda has there: a word other than `return`, or a closing bracket or an operator's symbol. */
static void rewrite_compound_literals(char *text) {
    bool may_start = true, in_operator_name = false;
    for (char *at = text, *end; *at; at = end) {
        end = skip_token(at);
        if (strchr(BLANKS "\n\\", *at))
            continue;
        if (*at == '(' && may_start && !in_operator_name) {
            char *name = at + 1 + strspn(at + 1, BLANKS);
            char *word = strncmp(name, "struct ", 7) ? name : name + 7 + strspn(name + 7, BLANKS);
            char *close = word + strspn(word, WORD_BYTES);
            close += strspn(close, BLANKS);
            if (strspn(word, LETTERS) && *close == ')' &&
                close[1 + strspn(close + 1, BLANKS "\n")] == '{') {
                memset(at, ' ', (size_t)(word - at));
                *close = ' ';
            }
        }
        in_operator_name =
            (end - at == 8 && strncmp(at, "operator", 8) == 0) || (in_operator_name && *at != '(');
        may_start = is_word_byte(*at) ? end - at == 6 && strncmp(at, "return", 6) == 0
                                      : *at != ')' && *at != ']';
    }
}

static jp_status clean_into(reader *in, const jpi_directives *directives) {
    unify_line_ends(in->text);
    JPI_TRY(blank_comments(in));
    JPI_TRY(check_nesting(in));
    rewrite_compound_literals(in->text);
    JPI_TRY(read_structure(in, directives));
    fputs(in->copied, in->out);
    return ferror(in->out) ? jpi_no_memory() : JP_OK;
}

jp_status jpi_clean_text(const jpi_origin *origin, const jpi_directives *directives, char **clean) {
    size_t size;
    *clean = NULL;
    char *text = strdup(skip_mark(origin->text));
    reader in = {origin, text, .out = open_memstream(clean, &size), .copied = text};
    jp_status status = in.text && in.out ? clean_into(&in, directives) : jpi_no_memory();
    if (in.out && (fclose(in.out) != 0 || !*clean) && status == JP_OK)
        status = jpi_no_memory();
    free(text);
    return status;
}

size_t jpi_leading_includes(const char *clean) {
    size_t length = 0;
    bool has_include = false;
    char *at = (char *)clean, line[16];
    for (int depth = 0; *(at += strspn(at, BLANKS "\n")) == '#';) {
        at = read_directive(at + 1, line, sizeof line);
        depth += (strncmp(line, "if", 2) == 0) - (strncmp(line, "endif", 5) == 0);
        has_include |= strncmp(line, "include", 7) == 0;
        if (has_include && depth == 0) {
            length = (size_t)(at - clean);
            has_include = false;
        }
    }
    return length;
}
