#include "primitives/common/segments.h"

#include "base/versioned.h"

#include <inttypes.h>

static jp_status check_inner(const jp_segments *given) {
    JPI_TRY(jpi_check_count("segments.inner", given->inner));
    if (given->inner > 1 && (given->offsets.kind || given->begins.kind || given->ends.kind))
        return jpi_fail(JP_ERROR_INVALID, "segments.inner goes with length, not with %s",
                        given->offsets.kind ? "offsets" : "begins and ends");
    if (given->inner > 1 && given->count > 0 && given->count % given->inner)
        return jpi_fail(JP_ERROR_COUNT,
                        "segments.count is %" PRId64 ", which is no multiple of inner, %" PRId64,
                        given->count, given->inner);
    return JP_OK;
}

static jp_status check_form(const jp_segments *given, int64_t n) {
    if (!jpi_all_zero(given->reserved, sizeof given->reserved))
        return jpi_fail(JP_ERROR_TOO_NEW, "segments sets a reserved word");
    if (given->length < 0)
        return jpi_fail(JP_ERROR_COUNT, "segments.length is %" PRId64 "; it must not be negative",
                        given->length);
    bool has_ranges = given->begins.kind || given->ends.kind;
    if ((given->offsets.kind != 0) + has_ranges + (given->length != 0) > 1)
        return jpi_fail(JP_ERROR_INVALID,
                        "segments sets more than one of offsets, begins with ends, and length");
    if (given->offsets.kind || has_ranges || n == 0 || given->count < 0)
        return JP_OK;
    if (!given->length)
        return jpi_fail(JP_ERROR_MISSING, "segments needs offsets, begins with ends, or length");
    if (!given->count)
        return jpi_fail(JP_ERROR_MISSING, "segments.count is missing, which length needs");
    return JP_OK;
}

jp_status jpi_add_segments(jpi_plan *plan, const jp_segments *given, int64_t n,
                           jpi_segments *segments) {
    JPI_TRY(check_form(given, n));
    JPI_TRY(check_inner(given));
    *segments = (jpi_segments){.form = given->offsets.kind                      ? JPI_OFFSETS
                                       : given->begins.kind || given->ends.kind ? JPI_RANGES
                                                                                : JPI_FIXED,
                               .count = given->count,
                               .length = given->length,
                               .inner = jpi_max(1, given->inner)};
    JPI_TRY(jpi_check_count("segments.count", segments->count));
    if (segments->form == JPI_FIXED)
        jpi_cover_shapes(plan, n, &segments->count, &segments->length, &segments->inner);
    else
        jpi_cover_smaller(plan, &segments->count);
    int64_t count = segments->count;
    const unsigned optional = JPI_INDEX | JPI_OPTIONAL;
    unsigned range = segments->form == JPI_RANGES ? JPI_INDEX : optional;
    jpi_segments_group *group = &segments->group;
    JPI_TRY(jpi_number(plan, &group->segments_count, count));
    JPI_TRY(jpi_number(plan, &group->segments_length, segments->length));
    if (segments->inner > 1)
        JPI_TRY(jpi_number(plan, &group->segments_inner, segments->inner));
    JPI_TRY(jpi_input(plan, &group->segments_count_device, "segments.count_device",
                      &given->count_device, 1, optional));
    JPI_TRY(jpi_input(plan, &group->segments_offsets, "segments.offsets", &given->offsets,
                      count ? count + 1 : 0, optional));
    JPI_TRY(
        jpi_input(plan, &group->segments_begins, "segments.begins", &given->begins, count, range));
    return jpi_input(plan, &group->segments_ends, "segments.ends", &given->ends, count, range);
}

jp_status jpi_add_one_segment(jpi_plan *plan, int64_t n, jpi_segments *segments) {
    *segments = (jpi_segments){JPI_FIXED, .count = 1, .length = n, .inner = 1};
    JPI_TRY(jpi_number(plan, &segments->group.segments_count, 1));
    return jpi_number(plan, &segments->group.segments_length, n);
}

jp_status jpi_map_segments(const char *name, const jpi_segments *segments, int64_t n,
                           jpi_segment_map *map) {
    if (segments->form == JPI_RANGES)
        return jpi_fail(JP_ERROR_INVALID,
                        "%s must be given by offsets or length here, not by begins and ends", name);
    int64_t span = jpi_max(1, jpi_longest_segment(segments, n)) * segments->inner;
    *map = (jpi_segment_map){span, jpi_divisor_of(span), jpi_divisor_of(segments->inner)};
    return JP_OK;
}
