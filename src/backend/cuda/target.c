#include "backend/cuda/target.h"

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

jp_status jpi_parse_target(const char *name, int *sm) {
    const char *number = strncasecmp(name, "sm_", 3) == 0 ? name + 3 : "";
    size_t digits = strspn(number, "0123456789");
    if (digits < 2 || digits > 3 || number[digits])
        return jpi_fail(JP_ERROR_INVALID,
                        "the target \"%s\" (options.target or JITPRIM_TARGET) is not of the form "
                        "sm_90",
                        name);
    *sm = (int)strtol(number, NULL, 10);
    if (*sm < JPI_OLDEST_SM)
        return jpi_fail(JP_ERROR_INVALID, "the target %s is too old; the oldest is sm_%d", name,
                        JPI_OLDEST_SM);
    /* A number a little past the table may be a GPU that is newer than this release. */
    int newest = architectures[JPI_LENGTH(architectures) - 1].sm;
    if (!find(*sm) && (*sm < newest || *sm > 2 * newest))
        return jpi_fail(JP_ERROR_INVALID, "the target %s is no GPU's architecture", name);
    return JP_OK;
}

uint32_t jpi_max_shared_bytes(int sm) {
    enum { LEAST_KIB_SINCE_SM_80 = 99 };
    const struct architecture *known = find(sm);
    return (known ? known->shared_kib : LEAST_KIB_SINCE_SM_80) << 10;
}
