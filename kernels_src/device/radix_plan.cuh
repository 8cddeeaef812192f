// What radix_count.cu finds out and radix_sort.cu carries out. The prelude gives Count, which holds
// four times any count, and may_finish.
//
// Keys are sorted by their bytes, here called places, from the lowest up. Places at which all keys
// agree are left out. Wide keys mostly differ in their top few places, so with `may_finish` the
// plan can be to sort by those alone, and then to finish the short runs of keys that still tie.
#pragma once

#include <jitprim/device/radix_records.cuh>

namespace jp::detail {

// Rounded up to a power of two.
constexpr int places = KeyOrder::key_bytes <= 2 ? KeyOrder::key_bytes : int(sizeof(Bits));

enum class Work : uint8_t { pass, copy, finish };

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

constexpr int max_steps = 40;

// At the start of the scratch; src/primitives/radix_sort.c knows its size.
struct Plan {
    Step steps[max_steps];
    uint32_t tickets[max_steps], tiles_done[max_steps];
    uint32_t blocks_counted;
    uint32_t finish_failed;
    alignas(1024) Count bins[places][radix_bins]; // first counts, then the counts of lesser digits
};

static_assert(sizeof(Plan) == 1024 + sizeof(Plan::bins));

// Plans steps that take the records from one store to the outputs, one each way between `spare` and
// `work`, so that the last reads `spare`.
class Planner {
    Step *next;
    int passes = 0;

  public:
    JP_DEVICE explicit Planner(Plan &plan) : next(plan.steps) {}

    // A pass for each bit of `sorted`, and then perhaps a finish. A copy comes first if there would
    // be no step, or if the first would write what it reads.
    JP_DEVICE void add(uint32_t sorted, bool finishes, Store from, bool in_place) {
        int left = __popc(sorted) + finishes;
        bool is_odd = left % 2;
        int copies = from == Store::spare ? !is_odd : in_place ? is_odd + 2 * !left : !left;
        uint8_t lowest = uint8_t(greater(__ffs(int(sorted)) - 1, 0));
        for (left += copies; left-- > 0;) {
            Store to = left == 0 ? Store::views : left % 2 ? Store::spare : Store::work;
            Work work = copies-- > 0 ? Work::copy : sorted ? Work::pass : Work::finish;
            *next++ = {work,     from, to, uint8_t(__ffs(int(sorted)) - 1), lowest, uint8_t(passes),
                       left == 0};
            if (work == Work::pass) {
                sorted &= sorted - 1;
                passes++;
            }
            from = to;
        }
    }
};

} // namespace jp::detail
