#include "test.h"

#include <ctype.h>
#include <inttypes.h>

enum { SHOWN_BYTES = 16 };

static char case_text[256], size_text[32];

void describe_case(const char *format, ...) {
    va_list values;
    va_start(values, format);
    (void)vsnprintf(case_text, sizeof case_text, format, values);
    va_end(values);
}

void describe_size(int64_t n) {
    size_text[0] = '\0';
    if (n >= 0)
        (void)snprintf(size_text, sizeof size_text, "n = %" PRId64, n);
}

void forget_case(void) {
    case_text[0] = size_text[0] = '\0';
}

void fail_at(Place place, const char *format, ...) {
    va_list values;
    va_start(values, format);
    (void)vfprintf(stderr, format, values);
    va_end(values);
    (void)fputc('\n', stderr);
    if (case_text[0] || size_text[0])
        print_error("Case: %s%s%s\n", case_text, case_text[0] && size_text[0] ? ", " : "",
                    size_text);
    _fail(place.file, place.line);
    abort();
}

void expect_ok(Place place, jp_status status) {
    if (status != JP_OK)
        fail_at(place, "%s: %s", jp_status_name(status), jp_last_error());
}

static bool is_word_part(char c) {
    return isalnum((unsigned char)c) || c == '_';
}

static bool mentions(const char *message, const char *text) {
    size_t length = strlen(text);
    for (const char *at = strstr(message, text); at; at = strstr(at + 1, text)) {
        bool joins_before = at > message && is_word_part(at[-1]) && is_word_part(text[0]);
        bool joins_after = is_word_part(at[length]) && is_word_part(text[length - 1]);
        if (!joins_before && !joins_after)
            return true;
    }
    return false;
}

void expect_error(Place place, jp_status expected, jp_status status, const char *const *texts) {
    if (status != expected)
        fail_at(place, "expected %s, got %s: %s", jp_status_name(expected), jp_status_name(status),
                status == JP_OK ? "" : jp_last_error());
    for (; *texts; texts++)
        if (!mentions(jp_last_error(), *texts))
            fail_at(place, "the message lacks \"%s\": %s", *texts, jp_last_error());
}

/* A number's value and bytes, or a struct's bytes from `start` on. */
static const char *show_item(const jp_type *type, const unsigned char *item, size_t start) {
    const char *text = "";
    if (kind_of(type) != STRUCT) {
        Number number = load_number(type, item, 0);
        text = kind_of(type) == COMPLEX ? format_text("%.17Lg%+.17Lgi, ", number.re, number.im)
                                        : format_text("%.20Lg, ", number.re);
        start = 0;
    }
    text = format_text("%sbytes from %zu:", text, start);
    for (size_t k = start; k < type->size && k < start + SHOWN_BYTES; k++)
        text = format_text("%s %02x", text, item[k]);
    return text;
}

static bool same_part(long double a, long double b) {
    return a == b || (isnan(a) && isnan(b));
}

static bool same_item(const jp_type *type, const void *a, const void *b, bool bitwise) {
    if (memcmp(a, b, type->size) == 0)
        return true;
    if (bitwise || !(kind_of(type) & (REAL | COMPLEX)))
        return false;
    Number x = load_number(type, a, 0), y = load_number(type, b, 0);
    return same_part(x.re, y.re) && same_part(x.im, y.im);
}

static void compare_items(Place place, const jp_type *type, const void *got, const void *expected,
                          int64_t n, bool bitwise) {
    int64_t first = 0, wrong = 0;
    for (int64_t i = 0; i < n; i++)
        if (!same_item(type, item_at(type, got, i), item_at(type, expected, i), bitwise) &&
            !wrong++)
            first = i;
    if (!wrong)
        return;
    const unsigned char *a = item_at(type, got, first), *b = item_at(type, expected, first);
    size_t byte = 0;
    while (a[byte] == b[byte])
        byte++;
    byte -= byte % SHOWN_BYTES;
    fail_at(place,
            "%" PRId64 " of %" PRId64 " %s items differ, the first at %" PRId64
            "\n  got      %s\n  expected %s",
            wrong, n, type->name, first, show_item(type, a, byte), show_item(type, b, byte));
}

void expect_items(Place place, const jp_type *type, const void *device, const void *expected,
                  int64_t n, bool bitwise) {
    int64_t scope = begin_scope();
    void *got = blank_host(type, n);
    expect_ok(place, jp_download(test_queue(), got, device, (uint64_t)n * type->size));
    if (n && memcmp(got, expected, (size_t)n * type->size) != 0)
        compare_items(place, type, got, expected, n, bitwise);
    end_scope(scope);
}

void expect_compiles_for_gpus(Place place, const void *args) {
    static const char *const targets[] = {"sm_75", "sm_80", "sm_120"};
    FOR_EACH_ROUND (k, LENGTH(targets)) {
        Session session = OPEN_SESSION(.options = JP_OPTIONS(.backend = JP_BACKEND_COMPILE_ONLY,
                                                             .target = targets[k]));
        jp_status status = jp_prepare(session.context, args, NULL);
        if (status == JP_ERROR_NO_COMPILER) {
            print_message("This test needs NVRTC: %s\n", jp_last_error());
            skip();
        }
        if (status != JP_OK)
            fail_at(place, "%s: %s: %s", targets[k], jp_status_name(status), jp_last_error());
        if (!kernels_fetched(session.context))
            fail_at(place, "%s: the call has no kernel", targets[k]);
    }
}
