// How a warp of a kernel made from compaction.cuh writes what it has picked, with neighbouring lanes
// writing neighbouring items. Items never move within shared memory.
//
// A warp with few picks lists their places and walks the list. A list for every item would take
// the room of half as many items again, so a warp with many goes through its masks instead.
#pragma once

#include <jitprim/device/compaction.cuh>

namespace jp::detail {

// An item that a warp has picked. Places count from the warp's first item.
struct Pick {
    int number; // among the warp's picks
    int place;
    int previous; // the place of the pick before, if the number is not 0
};

// All lanes of the warp make every call together.
class Picks {
    static constexpr int mask_words = sizeof(Mask) / 4;

    uint16_t *list;
    Mask mask;
    int rank, count; // of the picks of earlier lanes, and of all lanes

    JP_DEVICE Picks(uint16_t *list, Mask mask) : list(list), mask(mask) {
        int through = warp_inclusive_scan(count_of(mask), Sum{});
        rank = through - count_of(mask);
        count = shuffle(through, 31);
        if (is_listed())
            list_mine(list + through);
        __syncwarp();
    }

  public:
    JP_DEVICE Picks(Tile &tile, Mask mask) : Picks(take_list(tile), mask) {}

    // Further picks, among items not yet picked. The list must have room for every item.
    JP_DEVICE Picks then(Mask next_mask) const { return Picks(list + count, next_mask); }

    JP_DEVICE int size() const { return count; }

    // Calls use(pick) for each, in one lane.
    template <class Use>
    JP_DEVICE void for_each(const Use &use) const {
        if (!is_listed())
            return walk_masks(use);
        JP_UNROLL_BY(4)
        for (int number = lane_index(); number < count; number += 32)
            use(listed(number));
    }

    // Calls use(pick, item) for each, in one lane.
    template <class Items, class Use>
    JP_DEVICE void for_each_item(Items &items, const Use &use) const {
        if constexpr (Items::staged)
            for_each(
                [&](Pick pick) { use(pick, load_pack<1, true>(items.of_warp() + pick.place)[0]); });
        else if (mask)
            use(listed(rank), *items.mine());
    }

    // Writes each item to the position start + Step * its number.
    template <int Step = 1, class Items, class Out>
    JP_DEVICE void store(Items &items, const Out &out, int64_t start) const {
        if constexpr (given<Out>) {
            using T = typename Items::Item;
            if constexpr (Items::staged && is_array_of<Out, T>)
                copy<Step>(items.of_warp(), in_global(out.data + start));
            else
                for_each_item(items, [&](Pick pick, const T &item) {
                    out.put(start + Step * pick.number, item);
                });
        }
    }

  private:
    JP_DEVICE static uint16_t *take_list(Tile &tile) {
        void *lists = tile.take_memory(threads / 32 * list_items * sizeof(uint16_t));
        return static_cast<uint16_t *>(lists) + warp_index() * list_items;
    }

    JP_DEVICE bool is_listed() const { return list_items == warp_items || count <= list_items; }

    JP_DEVICE Pick listed(int number) const {
        return {number, list[number], number > 0 ? list[number - 1] : 0};
    }

    JP_DEVICE void list_mine(uint16_t *end) const {
        JP_UNROLL
        for (int word = mask_words - 1; word >= 0; word--) {
            JP_NO_UNROLL
            for (uint32_t bits = uint32_t(mask >> 32 * word); bits;) {
                int k = last_of(bits);
                *--end = uint16_t(lane_index() * thread_items + 32 * word + k);
                bits ^= 1u << k;
            }
        }
    }

    // The warp takes each word of each lane's mask in turn, and each lane looks at one bit of it.
    template <class Use>
    JP_DEVICE void walk_masks(const Use &use) const {
        uint32_t my_bit = 1u << lane_index();
        int last = 0;
        JP_UNROLL_BY(4)
        for (int owner = 0; owner < 32; owner++) {
            JP_UNROLL
            for (int word = 0; word < mask_words; word++) {
                uint32_t bits = shuffle(uint32_t(mask >> 32 * word), owner);
                int before = shuffle(rank + (word ? __popc(uint32_t(mask)) : 0), owner);
                int first = owner * thread_items + 32 * word;
                uint32_t below = bits & (my_bit - 1);
                if (bits & my_bit)
                    use(Pick{before + __popc(below), first + lane_index(),
                             below ? first + last_of(below) : last});
                last = bits ? first + last_of(bits) : last;
            }
        }
    }

    // Listed items too wide for one access are shared among lanes, so that writes stay contiguous.
    template <int Step, class T>
    JP_DEVICE void copy(const T *from, T *to) const {
        using Item = Chunks<sizeof(T), alignof(T)>;
        using Chunk = typename Item::Chunk;
        auto copy_chunk = [&](Pick pick, int chunk) {
            reinterpret_cast<Chunk *>(to + Step * pick.number)[chunk] =
                reinterpret_cast<const Chunk *>(from + pick.place)[chunk];
        };
        if (!is_listed())
            return walk_masks([&](Pick pick) {
                for (int chunk = 0; chunk < Item::count; chunk++)
                    copy_chunk(pick, chunk);
            });
        JP_UNROLL_BY(4)
        for (unsigned c = lane_index(); c < unsigned(count * Item::count); c += 32)
            copy_chunk(listed(int(c / Item::count)), int(c % Item::count));
    }
};

} // namespace jp::detail
