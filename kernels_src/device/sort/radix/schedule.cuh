// The steps of a radix sort, which radix_count.cu chooses on the device and radix_sort.cu makes.
//
// It is an LSD sort whose digits are bytes. Bytes in which all keys agree are left out. Keys often
// differ in their top few bytes, so with `may_finish` the schedule can be to sort by those alone, and
// then to finish the runs of keys that still tie. That is a guess: runs that prove too crowded
// are repaired, at the cost of their own records alone.
#pragma once

#include <jitprim/block/radix_sort.cuh>
#include <jitprim/device/sort/radix/radix.h>
#include <jitprim/device/sort/whole_route.cuh>

namespace jp::detail::sort {

// Rounded up to a power of two.
constexpr int digit_count = KeyOrder::key_bytes <= 2 ? KeyOrder::key_bytes : int(sizeof(Bits));

// Only integers are likely to lie evenly; see finish.cuh.
constexpr bool may_spread = may_finish && KeyOrder::is_exact;

// Bare integers that differ at one byte at most are known from their counts, and are not moved but
// written anew by a `fill`.
enum class Work : uint8_t { pass, copy, finish, repair, fill };

struct alignas(8) Step {
    Work work;
    Buffer from, to;
    uint8_t digit_index; // that a pass sorts by
    uint8_t lowest;      // the keys are sorted by the bytes from here up to the last pass's
    uint8_t passes;      // before this step
    bool is_last;

    // The bits from `lowest` up.
    JP_DEVICE Bits upper_bits() const { return Bits(-1) << 8 * lowest; }
};

// See finish.cuh.
struct Finish {
    int stride; // from one window to the next
    bool spreads;
};

// Records that the finish leaves to the repair.
struct Stretch {
    int64_t begin, end;
};

constexpr int max_steps = digit_count + 3;

struct alignas(16) Schedule {
    Count bins[digit_count][radix_bins]; // first counts, then the counts of lesser digits
    Step steps[max_steps];
    uint32_t tickets[max_steps], tiles_done[max_steps];
    uint32_t blocks_counted;
    Finish finish;
    uint32_t stretches;
    Bits first_key; // for a fill
};

static_assert(sizeof(Schedule) <= JPI_SCHEDULE_STEPS_BYTES + sizeof(Schedule::bins));

JP_DEVICE Schedule &schedule_in(const jpi_radix_memory &memory) {
    return *static_cast<Schedule *>(memory.schedule);
}

} // namespace jp::detail::sort
