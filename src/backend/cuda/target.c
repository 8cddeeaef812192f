#include "backend/cuda/target.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const struct architecture {
    int sm;
    uint32_t shared_kib;
} architectures[] = {{75, 64},   {80, 163},  {86, 99},   {87, 163},  {88, 99},  {89, 99}, {90, 227},
                     {100, 227}, {101, 227}, {103, 227}, {110, 227}, {120, 99}, {121, 99}};

static const struct architecture *find(int sm) {
    for (size_t k = 0; k < JPI_LENGTH(architectures); k++)
        if (architectures[k].sm == sm)
            return &architectures[k];
    return NULL;
}

jp_status jpi_parse_target(const char *name, jpi_target *target) {
    target->is_ptx = strncasecmp(name, "compute_", 8) == 0;
    const char *number =
        target->is_ptx || strncasecmp(name, "sm_", 3) == 0 ? strchr(name, '_') + 1 : "";
    size_t digits = strspn(number, "0123456789");
    if (digits < 2 || digits > 3 || number[digits])
        return jpi_fail(JP_ERROR_INVALID,
                        "the target \"%s\" (options.target or JITPRIM_TARGET) is not of the form "
                        "sm_90, or compute_90 for PTX",
                        name);
    int sm = target->sm = (int)strtol(number, NULL, 10);
    if (sm < JPI_OLDEST_SM)
        return jpi_fail(JP_ERROR_INVALID, "the target %s is too old; the oldest is sm_%d", name,
                        JPI_OLDEST_SM);
    /* A number a little past the table may be a GPU that is newer than this release. */
    int newest = architectures[JPI_LENGTH(architectures) - 1].sm;
    if (!find(sm) && (sm < newest || sm > 2 * newest))
        return jpi_fail(JP_ERROR_INVALID, "the target %s is no GPU's architecture", name);
    return JP_OK;
}

uint32_t jpi_max_shared_bytes(int sm) {
    enum { LEAST_KIB_SINCE_SM_80 = 99 };
    const struct architecture *known = find(sm);
    return (known ? known->shared_kib : LEAST_KIB_SINCE_SM_80) << 10;
}

void jpi_name_target(jpi_target target, char *name, size_t size) {
    snprintf(name, size, "%s_%d", target.is_ptx ? "compute" : "sm", target.sm);
}

bool jpi_runs_on(jpi_target target, int sm) {
    return target.sm <= sm && (target.is_ptx || target.sm / 10 == sm / 10);
}

/* Machine code comes before PTX, and the newer before the older. */
void jpi_find_stand_ins(int sm, jpi_device *device) {
    _Static_assert(2 * JPI_LENGTH(architectures) <= JPI_MAX_STAND_INS, "each may stand in twice");
    for (int is_ptx = 0; is_ptx < 2; is_ptx++)
        for (size_t k = JPI_LENGTH(architectures); k--;) {
            jpi_target other = {architectures[k].sm, is_ptx};
            if (!jpi_runs_on(other, sm) || (other.sm == sm && !is_ptx))
                continue;
            jpi_stand_in *added = &device->stand_ins[device->stand_in_count++];
            jpi_name_target(other, added->target, sizeof added->target);
            added->only_shipped = is_ptx;
        }
}

uint32_t jpi_next_shared_bytes(jpi_target target, uint32_t bytes) {
    uint32_t next = jpi_max_shared_bytes(target.sm) < bytes ? jpi_max_shared_bytes(target.sm) : 0;
    for (size_t k = 0; k < JPI_LENGTH(architectures); k++) {
        uint32_t each = architectures[k].shared_kib << 10;
        if (jpi_runs_on(target, architectures[k].sm) && each < bytes && each > next)
            next = each;
    }
    return next;
}
