/* Exact splitters, by multi-sequence selection with regular sampling.
 *
 * Rank r looks for the cut at the end of its own part. In each rank's keys that cut lies within a
 * window. In a step, every rank sends r the last key of each of up to SAMPLES equal blocks of its
 * window. A sample's place among all samples bounds its place among all keys, so r sorts them and
 * replies with narrower windows. Their total width falls more than SAMPLES / 4 times in a step, and
 * to nothing once no window is wider than SAMPLES.
 *
 * Samples are sorted stably in the order of their ranks, so equal keys are split like any others. */
#include "primitives/comm/splitters.h"

#include <string.h>

enum { SAMPLES = 128 };

/* The cut is at one of the positions from `begin` to `end`, both included. */
typedef struct window {
    int64_t begin, end;
    int64_t goes_on; /* in a reply: some window of that cut is still open */
} window;

typedef struct search {
    jpi_team *team;
    const jpi_split *split;
    int ranks;
    window *asked;     /* [r]: in this rank's keys, of rank r's cut */
    window *sought;    /* [r]: in rank r's keys, of this rank's cut */
    jpi_routes routes; /* of the samples */
    int64_t room;      /* for samples, in each list below */
    int64_t *positions, *senders, *order;
    jp_view device_positions, sent, received;
} search;

static int64_t block_of(window w) {
    return jpi_max(1, jpi_divide_up(w.end - w.begin, SAMPLES));
}

static int64_t samples_of(window w) {
    return (w.end - w.begin) / block_of(w);
}

/* All that the counts tell of where the cut of `seeker` lies in the keys of `holder`. */
static window first_window(const search *s, int seeker, int holder) {
    const int64_t *starts = s->split->starts;
    int64_t cut = starts[seeker + 1], held = jpi_size_of_part(starts, holder);
    return (window){jpi_max(0, cut - (starts[s->ranks] - held)), jpi_min(held, cut)};
}

static jp_status begin_search(search *s) {
    jpi_team *team = s->team;
    const jp_type *key = s->split->keys.type;
    s->room = (int64_t)SAMPLES * s->ranks;
    JPI_TRY(jpi_host_buffer(team, &s->asked, 2 * (int64_t)s->ranks, sizeof *s->asked));
    JPI_TRY(jpi_host_buffer(team, &s->positions, 3 * s->room, sizeof *s->positions));
    s->sought = s->asked + s->ranks;
    s->senders = s->positions + s->room;
    s->order = s->senders + s->room;
    for (int r = 0; r < s->ranks; r++) {
        s->asked[r] = first_window(s, r, team->comm.rank);
        s->sought[r] = first_window(s, team->comm.rank, r);
    }
    JPI_TRY(jpi_new_routes(team, &s->routes));
    JPI_TRY(jpi_new_array(team, &s->device_positions, JP_I64, s->room));
    JPI_TRY(jpi_new_array(team, &s->sent, key, s->room));
    return jpi_new_array(team, &s->received, key, s->room);
}

/* Copies the keys of `from` at the first `count` positions to `sent`. */
static jp_status gather(search *s, jp_view from, int64_t count) {
    JPI_TRY(
        jpi_to_device(s->team, s->device_positions.data, s->positions, count * sizeof(int64_t)));
    const jp_code *code = JP_CODE("keys[at]", JP_TABLE("keys", from.type, from.data),
                                  JP_COLUMN("at", JP_I64, s->device_positions.data));
    return jpi_call_locally(s->team, JP_ARGS(transform, .in = JP_COMPUTED(from.type, code),
                                             .out = s->sent, .n = count));
}

/* Gives each rank the samples of its windows in `asked`, and gets those of `sought`. */
static jp_status swap_samples(search *s, const window *asked, const window *sought) {
    int64_t sent = 0, received = 0;
    for (int r = 0; r < s->ranks; r++) {
        for (int64_t k = 1; k <= samples_of(asked[r]); k++)
            s->positions[sent++] = asked[r].begin + k * block_of(asked[r]) - 1;
        for (int64_t k = 1; k <= samples_of(sought[r]); k++)
            s->senders[received++] = r;
        s->routes.sent[r + 1] = sent;
        s->routes.received[r + 1] = received;
    }
    JPI_TRY(gather(s, s->split->keys, sent));
    return jpi_exchange(s->team, s->routes, s->sent, s->received);
}

/* Fills `order` with the numbers of the samples, as a stable sort puts them. */
static jp_status sort_samples(search *s, jp_view samples, int64_t count) {
    const jp_sort_args *by = &s->split->order;
    JPI_TRY(jpi_call_locally(s->team, JP_ARGS(sort, .keys = samples, .indices = s->device_positions,
                                              .n = count, .less = by->less, .fields = by->fields,
                                              .bits = by->bits, .descending = by->descending)));
    return jpi_to_host(s->team, s->order, s->device_positions.data, count * sizeof(int64_t));
}

/* The keys up to a sample are at least the blocks of the samples up to it, and at most `slack` more.
 * So the blocks up to `wanted` - `slack` keys are before the cut, and once the blocks make `wanted`,
 * the next sample of each rank is after it. */
static void narrow(const search *s, window *narrowed) {
    int64_t wanted = s->split->starts[s->team->comm.rank + 1], slack = 0, blocks = 0;
    for (int r = 0; r < s->ranks; r++) {
        window w = s->sought[r];
        wanted -= w.begin;
        slack += block_of(w) - 1;
        narrowed[r] = (window){w.begin, w.begin + block_of(w) - 1};
    }
    for (int64_t k = 0; k < s->routes.received[s->ranks] && blocks < wanted; k++) {
        int64_t r = s->senders[s->order[k]], block = block_of(s->sought[r]);
        blocks += block;
        narrowed[r].end += block;
        if (blocks + slack <= wanted)
            narrowed[r].begin += block;
    }
    bool goes_on = false;
    for (int r = 0; r < s->ranks; r++) {
        narrowed[r].end = jpi_min(narrowed[r].end, s->sought[r].end);
        goes_on |= narrowed[r].begin < narrowed[r].end;
    }
    for (int r = 0; r < s->ranks; r++)
        narrowed[r].goes_on = goes_on;
}

static jp_status reply(search *s) {
    return jpi_swap_records(s->team, s->sought, s->asked, sizeof(window));
}

/* `spare` has room for a window for each rank. */
static jp_status find_cuts(search *s, window *spare) {
    for (bool goes_on = true; goes_on;) {
        JPI_TRY(swap_samples(s, s->asked, s->sought));
        JPI_TRY(sort_samples(s, s->received, s->routes.received[s->ranks]));
        narrow(s, spare);
        memcpy(s->sought, spare, (size_t)s->ranks * sizeof *spare);
        JPI_TRY(reply(s));
        goes_on = false;
        for (int r = 0; r < s->ranks; r++)
            goes_on |= s->asked[r].goes_on != 0;
    }
    return JP_OK;
}

/* The key on each side of a cut, as far as there is one. */
static window around(window cut, int64_t held) {
    return (window){jpi_max(cut.begin - 1, 0), jpi_min(cut.begin + 1, held)};
}

/* Moves the cut past the keys that tie with the last one before it. Those come from later ranks than
 * that key, so when the samples are reversed and sorted, they alone cross to its other side. */
static jp_status pass_ties(search *s, window *spare) {
    const int64_t *starts = s->split->starts;
    window *asked = spare, *sought = spare + s->ranks;
    for (int r = 0; r < s->ranks; r++) {
        asked[r] = around(s->asked[r], jpi_size_of_part(starts, s->team->comm.rank));
        sought[r] = around(s->sought[r], jpi_size_of_part(starts, r));
    }
    JPI_TRY(swap_samples(s, asked, sought));
    int64_t count = s->routes.received[s->ranks];
    for (int64_t k = 0; k < count; k++)
        s->positions[k] = count - 1 - k;
    JPI_TRY(gather(s, s->received, count));
    JPI_TRY(sort_samples(s, s->sent, count));

    bool has_crossed = false;
    for (int64_t k = count - 1; k >= 0; k--) {
        int64_t sample = count - 1 - s->order[k], r = s->senders[sample];
        bool is_before = sought[r].begin + sample - s->routes.received[r] < s->sought[r].begin;
        s->sought[r].end += has_crossed && !is_before;
        has_crossed |= is_before;
    }
    return reply(s);
}

/* Cuts that fall prove that `less` is no order. The rank that sees them tells all by a size of -1. */
static jp_status route_by_cuts(search *s, jpi_routes routes) {
    int64_t *sizes = s->positions, *coming = s->order;
    bool falls = false;
    for (int r = 0; r < s->ranks; r++) {
        routes.sent[r + 1] = s->asked[r].end;
        falls |= routes.sent[r + 1] < routes.sent[r];
    }
    for (int r = 0; r < s->ranks; r++)
        sizes[r] = falls ? -1 : jpi_size_of_part(routes.sent, r);
    JPI_TRY(jpi_swap_records(s->team, sizes, coming, sizeof *sizes));
    for (int r = 0; r < s->ranks; r++) {
        routes.received[r + 1] = routes.received[r] + coming[r];
        falls |= coming[r] < 0;
    }
    int rank = s->team->comm.rank;
    for (int r = 0; falls && r < s->ranks; r++)
        routes.sent[r + 1] = routes.received[r + 1] =
            r < rank ? 0 : jpi_size_of_part(s->split->starts, rank);
    return JP_OK;
}

/* The calls of a step at their greatest, and as many items as can come in. */
static jp_status prepare(search *s, jpi_routes routes) {
    int64_t held = jpi_size_of_part(s->split->starts, s->team->comm.rank);
    routes.received[s->ranks] = held + (s->split->keeps_ties_together ? s->ranks : 0);
    JPI_TRY(gather(s, s->split->keys, s->room));
    return sort_samples(s, s->received, s->room);
}

jp_status jpi_find_routes(jpi_team *team, const jpi_split *split, jpi_routes *routes) {
    search s = {team, split, team->comm.ranks};
    window *spare;
    JPI_TRY(begin_search(&s));
    JPI_TRY(jpi_new_routes(team, routes));
    if (!team->queue)
        return prepare(&s, *routes);
    JPI_TRY(jpi_host_buffer(team, &spare, 2 * (int64_t)s.ranks, sizeof *spare));
    JPI_TRY(find_cuts(&s, spare));
    if (split->keeps_ties_together)
        JPI_TRY(pass_ties(&s, spare));
    return route_by_cuts(&s, *routes);
}
