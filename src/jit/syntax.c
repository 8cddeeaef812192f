#include "jit/syntax.h"

#include "jit/text.h"

#include <ctype.h>
#include <string.h>

/* A token, or a pair of brackets with all that is in them. It is empty at the end of the text. */
typedef struct piece {
    const char *start, *end;
} piece;

static const char *skip_blanks_and_directives(const char *at) {
    for (at += strspn(at, " \t\f\v\n"); *at == '#'; at += strspn(at, " \t\f\v\n"))
        while (*at && *at != '\n')
            at += at[0] == '\\' && at[1] ? 2 : 1;
    return at;
}

static piece piece_at(const char *at) {
    piece found = {skip_blanks_and_directives(at)};
    found.end = at = found.start;
    for (int depth = 0; *at; at = skip_blanks_and_directives(found.end)) {
        depth += (strchr("([{", *at) != NULL) - (strchr(")]}", *at) != NULL);
        found.end = jpi_skip_token(at);
        if (depth <= 0)
            break;
    }
    return found;
}

static piece after(piece p) {
    return piece_at(p.end);
}

static bool is(piece p, const char *token) {
    size_t length = (size_t)(p.end - p.start);
    return strlen(token) == length && memcmp(p.start, token, length) == 0;
}

static bool is_word(piece p) {
    return isalpha((unsigned char)*p.start) || *p.start == '_';
}

static bool is_name(piece p) {
    return is_word(p) && !is(p, "__attribute__") &&
           !jpi_is_keyword(p.start, (size_t)(p.end - p.start));
}

static bool holds(piece brackets, const char *token) {
    for (const char *at = brackets.start; at < brackets.end; at = jpi_skip_token(at))
        if (is((piece){at, jpi_skip_token(at)}, token))
            return true;
    return false;
}

static int count_parameters(piece list) {
    piece p = piece_at(list.start + 1);
    if (*p.start == ')' || (is(p, "void") && *after(p).start == ')'))
        return 0;
    int count = 1;
    for (int angles = 0; p.end < list.end && *p.start; p = after(p)) {
        angles += is(p, "<") - is(p, ">");
        count += is(p, ",") && angles <= 0;
    }
    return count;
}

static jpi_syntax named(piece name, piece parameters, bool is_type) {
    return (jpi_syntax){JPI_DEFINITIONS, name.start, (int)(name.end - name.start),
                        count_parameters(parameters), is_type};
}

static jpi_syntax read_functor(piece name, piece body) {
    for (piece p = piece_at(body.start + 1); p.end < body.end && *p.start; p = after(p))
        if (is(p, "operator") && *after(p).start == '(' && *after(after(p)).start == '(')
            return named(name, after(after(p)), true);
    return (jpi_syntax){0};
}

/* Whether it can follow a function's parameters. */
static bool ends_head(piece p) {
    return *p.start == '{' || is(p, "noexcept") || strncmp(p.start, "->", 2) == 0;
}

/* Reads from *p to past the next semicolon or braces. Gives the function or functor that this
 * defines, if any. `a * TYPE(b){1}` and `UNROLL EACH(k) {...}` look like functions, so one must
 * return something or be void. */
static jpi_syntax read_declaration(piece *p) {
    piece previous = {"", ""}, function = previous, parameters = previous, type = previous;
    bool is_void = false, has_type = false;
    for (; *p->start && !is(*p, ";") && *p->start != '{'; previous = *p, *p = after(*p)) {
        is_void |= is(*p, "void");
        if (has_type && *after(*p).start == '(' && is_name(*p) && ends_head(after(after(*p)))) {
            function = *p;
            parameters = after(*p);
        } else if ((is(previous, "struct") || is(previous, "class")) && is_name(*p)) {
            type = *p;
        }
        has_type = (is_word(*p) && !is(*p, "else")) || strchr("*&>", *p->start);
    }
    piece body = *p;
    *p = after(*p);
    if (*body.start != '{')
        return (jpi_syntax){0};
    if (*function.start && (is_void || holds(body, "return")))
        return named(function, parameters, false);
    return *type.start ? read_functor(type, body) : (jpi_syntax){0};
}

/* A lambda with nothing after it, such as a call. */
static jpi_syntax read_lambda(piece p) {
    jpi_syntax lambda = {JPI_CALLABLE};
    if (*p.start != '[' || p.start[1] == '[')
        return (jpi_syntax){0};
    while (*p.start && !strchr("({", *p.start))
        p = after(p);
    lambda.arity = *p.start == '(' ? count_parameters(p) : 0;
    while (*p.start && *p.start != '{')
        p = after(p);
    return *p.start && !*after(p).start ? lambda : (jpi_syntax){0};
}

/* Steps inside an `extern "C" {`, as the headers of C programs have. */
static piece enter_linkage(piece p) {
    piece braces = is(p, "extern") && *after(p).start == '"' ? after(after(p)) : p;
    return braces.start != p.start && *braces.start == '{' ? piece_at(braces.start + 1) : p;
}

jpi_syntax jpi_read_name(const char *text, const char *declarations) {
    piece name = piece_at(text), brackets = after(name);
    bool is_bare = !*brackets.start;
    if (!is_name(name) || !(is_bare || (strchr("({", *brackets.start) && !*after(brackets).start)))
        return (jpi_syntax){0};
    for (piece p = piece_at(declarations); *p.start;) {
        p = enter_linkage(p);
        jpi_syntax found = read_declaration(&p);
        if (found.name && found.name_length == name.end - name.start &&
            memcmp(found.name, name.start, (size_t)found.name_length) == 0 &&
            (is_bare || found.is_type))
            return (jpi_syntax){JPI_CALLABLE, .arity = found.arity,
                                .is_type = found.is_type && is_bare};
    }
    return (jpi_syntax){0};
}

/* No expression has these outside its brackets. */
static bool has_statements(piece p) {
    for (; *p.start; p = after(p))
        if (is(p, ";") || is(p, "return") || is(p, "if") || is(p, "for") || is(p, "while") ||
            is(p, "switch"))
            return true;
    return false;
}

jpi_syntax jpi_read_syntax(const char *text, bool has_result) {
    piece first = piece_at(text);
    if (*first.start == '{' || is(first, "return"))
        return (jpi_syntax){JPI_STATEMENTS};
    jpi_syntax found = read_lambda(first);
    if (found.kind)
        return found;
    for (piece p = first; *p.start;)
        found = read_declaration(&p);
    if (found.kind)
        return found;
    bool returns = has_statements(first) && jpi_mentions(text, "return");
    return (jpi_syntax){returns || !has_result ? JPI_STATEMENTS : JPI_EXPRESSION};
}
