// What radix_count.cu finds out and radix_sort.cu carries out. The prelude gives Count, which holds
// four times any count, and may_finish.
//
// Keys are sorted by their bytes, here called places, from the lowest up. Places at which all keys
// agree are left out. Keys often differ in their top few places, so with `may_finish` the plan can
// be to sort by those alone, and then to finish the runs of keys that still tie. That is a guess:
// if the finish fails, the plan goes on with passes for all places.
#pragma once

#include <jitprim/device/radix_records.cuh>

namespace jp::detail {

// Rounded up to a power of two.
constexpr int places = KeyOrder::key_bytes <= 2 ? KeyOrder::key_bytes : int(sizeof(Bits));

// Only integers are likely to lie evenly; see radix_finish.cuh.
constexpr bool may_spread = may_finish && KeyOrder::is_exact;

// Bare integers that differ at one place at most are known from their counts, and are not moved but
// written anew by a `fill`.
enum class Work : uint8_t { pass, copy, finish, fill };

// `views` are the call's inputs or outputs. `work` may be the memory of the outputs, and so of the
// inputs too.
enum class Store : uint8_t { views, spare, work };

struct alignas(8) Step {
    Work work;
    Store from, to;
    uint8_t place;  // that a pass sorts by
    uint8_t lowest; // the keys are sorted by the places from here up to the last pass's
    uint8_t passes; // before this step
    bool is_last;   // unless it is a finish that fails

    // The bits from `lowest` up.
    JP_DEVICE Bits upper_bits() const { return Bits(-1) << 8 * lowest; }
};

// See radix_finish.cuh.
struct Finish {
    int stride; // from one window to the next
    bool spreads;
};

constexpr int max_steps = 40;

// At the start of the scratch; src/primitives/radix_sort.c knows its size.
struct Plan {
    Step steps[max_steps];
    uint32_t tickets[max_steps], tiles_done[max_steps];
    uint32_t blocks_counted;
    Finish finish;
    uint32_t finish_failed, finish_extensions;
    Bits first_key;                               // for a fill
    alignas(1024) Count bins[places][radix_bins]; // first counts, then the counts of lesser digits
};

static_assert(sizeof(Plan) == 1024 + sizeof(Plan::bins));

} // namespace jp::detail
