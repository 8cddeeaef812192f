/* Which kernels and fallbacks a test's calls ran, so that a test of a path fails if it is missed.
 *
 *     OK(jp_top_k(q, ...));
 *     EXPECT_RAN("rank_filter", "rank_select");
 *     EXPECT_NOT_RAN("top_k_finish");
 *
 * A check sees what ran since the test began, since forget_trace, or since the check before. Checks
 * with no launch between them see the same. Contexts from OPEN_SESSION count too. */
#ifndef TEST_TRACE_H
#define TEST_TRACE_H

#include "checks.h"

/* A kernel has the name of its file in kernels_src/device, less folders and ".cu". */
#define EXPECT_RAN(...) EXPECT_TRACED_("kernel", true, __VA_ARGS__)
#define EXPECT_NOT_RAN(...) EXPECT_TRACED_("kernel", false, __VA_ARGS__)

/* For the names in JP_FALLBACK. A GPU does not trace them, so there these check nothing. */
#define EXPECT_FALLBACK(...) EXPECT_TRACED_("fallback", true, __VA_ARGS__)
#define EXPECT_NO_FALLBACK(...) EXPECT_TRACED_("fallback", false, __VA_ARGS__)

/* Also adds what was traced to the file that TEST_REACHED names, for tools/check_reached.py. */
void forget_trace(void);

/* For the fixture: this process's JITPRIM_TRACE. */
const char *trace_path(void);

#define EXPECT_TRACED_(what, wanted, ...)                                                          \
    expect_traced(HERE, what, wanted, (const char *const[]){__VA_ARGS__, NULL})
void expect_traced(Place place, const char *what, bool wanted, const char *const *names);

#endif
