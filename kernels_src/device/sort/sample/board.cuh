// How the blocks of a sample sort share out work that only the data decide.
//
// Jobs come in steps, and a step's jobs in *shares*, at most one for each block. Tickets number the
// shares of all steps in one sequence. A block whose ticket lies past the current step waits, and
// whoever finishes a step posts the next. Only blocks that have started hold tickets, so this works
// however few of them run at once.
#pragma once

#include <jitprim/device/sort/sample/bucket_map.cuh>

namespace jp::detail::sort {

// Records whose place as a whole is settled, and which are too many for a leaf.
struct Segment {
    int64_t begin, size;
    Buffer buffer;
};

// A segment, while it is cut into buckets.
struct Split {
    BucketMap map;
    Segment segment;
    uint32_t first_tile, tiles, tiles_counted;
    bool has_one_key[bucket_count];
    Count starts[bucket_count]; // of the buckets
};

enum class Work : uint8_t { none, learn, count, fill, copy, partition, sort };

struct alignas(8) Job {
    int64_t first;
    int count;
    Work work;
    Buffer from, to;
    bool opens_piece; // see count.cuh
    uint32_t number, split;
    int base_chunk; // whose counts precede the tile's piece, or -1
};

static_assert(sizeof(Split) <= jpi_split_bytes(sizeof(Bits)) &&
              greater(sizeof(Job), sizeof(Segment)) <= JPI_SAMPLE_ENTRY_BYTES);

// A round has these three steps. The leaves of one round are sorted while the next learns its maps.
enum class Phase : uint8_t { learn, count, move };

struct Step {
    uint64_t first_ticket;
    uint32_t jobs, shares;
    uint32_t splits, first_pending; // this round's segments
    uint32_t tiles, chunk;          // of those; one block counts `chunk` tiles
    Phase phase;
};

struct Board {
    unsigned long long tickets, done;
    uint64_t end; // of the step's tickets, and written last. The last step has none.
    Step step;
    uint32_t pending, tiles, leaves; // the lengths of the lists
};

static_assert(sizeof(Board) <= sizeof(jpi_turns::boards[0]));

struct Lists {
    const Parameters &params;
    const jpi_sample_memory &memory = params.memory;

    JP_DEVICE Board &board() const {
        return *reinterpret_cast<Board *>(params.turns->boards[order_is_bare]);
    }
    JP_DEVICE Segment *pending() const { return static_cast<Segment *>(memory.pending); }
    JP_DEVICE Split *splits() const { return static_cast<Split *>(memory.splits); }
    JP_DEVICE Job *tiles() const { return static_cast<Job *>(memory.tiles); }
    JP_DEVICE Job *leaves() const { return static_cast<Job *>(memory.leaves); }

    // Thread d has the counts of bucket d.
    JP_DEVICE Count &tile_count(uint32_t tile) const { return in_row(memory.tile_counts, tile); }
    JP_DEVICE Count &chunk_count(uint32_t chunk) const {
        return in_row(memory.chunk_counts, chunk);
    }

  private:
    JP_DEVICE static Count &in_row(void *rows, int64_t row) {
        return in_global(static_cast<Count *>(rows))[row * bucket_count + thread_index()];
    }
};

// A block's share of a step. It is in shared memory, and all threads call.
class Share {
    uint64_t end; // of the step's tickets
    uint32_t next_number;
    Job jobs[32]; // a lane fetches each, and the last only to prefetch its records
    int turn, listed;

    JP_DEVICE void post(Board &board) {
        step.first_ticket = end;
        step.shares = lesser(step.jobs, gridDim.x);
        board.step = step;
        __threadfence();
        bool is_last = step.phase == Phase::learn && step.splits == 0;
        store_relaxed(&board.end, is_last ? ~uint64_t(0) : end + step.shares);
    }

    JP_DEVICE void choose_next_step(Board &board, const Parameters &params) {
        if (order_is_bare && params.turns->verdict & JPI_NOT_BARE) {
            step = {}; // before anything has moved; the next launch takes over
        } else if (step.phase == Phase::learn) {
            step.phase = Phase::count;
            step.tiles = board.tiles;
            step.chunk = divide_up<uint32_t>(step.tiles, gridDim.x);
            step.jobs = divide_up(step.tiles, step.chunk);
        } else if (step.phase == Phase::count) {
            step.phase = Phase::move;
            step.jobs = step.tiles;
        } else { // Pending segments are a stack, of which a round takes as many as it has Splits for.
            step.phase = Phase::learn;
            step.splits = lesser<uint32_t>(board.pending, params.most_splits);
            step.first_pending = board.pending -= step.splits;
            step.jobs = step.splits + board.leaves;
            board.tiles = board.leaves = 0;
        }
    }

    JP_DEVICE void take_ticket(const Args &args, const Parameters &params) {
        Lists lists = {params};
        Board &board = lists.board();
        __threadfence();
        uint64_t ticket = atomicAdd(&board.tickets, 1ULL);
        if (ticket == 0)
            lists.pending()[board.pending++] = {0, item_count(args.n_device, params.bound),
                                                Buffer::views};
        if (end == 0 ? ticket == 0 : atomicAdd(&board.done, 1ULL) + 1 == end) {
            __threadfence();
            choose_next_step(board, params);
            post(board);
        }
        while ((end = load_relaxed(&board.end)) <= ticket) {
        }
        __threadfence();
        step = board.step;
        next_number = ticket - step.first_ticket < step.shares
                          ? uint32_t(ticket - step.first_ticket)
                          : step.jobs;
    }

    JP_DEVICE Job job_at(const Lists &lists, uint32_t number) const {
        if (number >= step.jobs)
            return {};
        if (step.phase == Phase::move)
            return lists.tiles()[number];
        if (step.phase == Phase::count)
            return {.work = Work::count, .number = number};
        if (number >= step.splits)
            return lists.leaves()[number - step.splits];
        return {.work = Work::learn,
                .from = lists.pending()[step.first_pending + number].buffer,
                .number = number};
    }

    // Once a share is used up, reports it as done and takes another.
    JP_DEVICE void list_jobs(const Args &args, const Parameters &params) {
        int lane = thread_index();
        if (lane == 0 && next_number >= step.jobs)
            take_ticket(args, params);
        __syncwarp();
        uint32_t number = next_number + lane * step.shares;
        jobs[lane] = job_at({params}, number);
        int found = __popc(__ballot_sync(all_lanes, lane < 31 && number < step.jobs));
        if (lane == 31) {
            next_number = number;
            listed = found;
            turn = 0;
        }
    }

  public:
    Step step;
    Records buffers[3];

    JP_DEVICE void start(const jpi_sample_memory &memory) {
        if (threadIdx.x < 3)
            buffers[threadIdx.x] = records_of(Buffer(threadIdx.x), memory.spare, memory.work);
        if (threadIdx.x == 0) {
            end = next_number = turn = listed = 0;
            step = {.phase = Phase::move};
        }
    }

    // Moves on to the next job, if there is one. All that earlier steps wrote can then be seen.
    JP_DEVICE bool advance(const Args &args, const Parameters &params) {
        bool is_listed = turn + 1 < listed;
        __syncthreads();
        if (is_listed && threadIdx.x == 0)
            turn++;
        else if (!is_listed && threadIdx.x < 32)
            list_jobs(args, params);
        __syncthreads();
        return uniform(listed) > 0;
    }

    JP_DEVICE const Job &job(int ahead = 0) const { return jobs[turn + ahead]; }
};

} // namespace jp::detail::sort
