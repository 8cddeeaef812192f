#include "ranks.h"

#include <pthread.h>

enum { LEFT_WAITING = 1, MISMATCHED = 2, COPY_FAILED = 3 }; /* what a collective may give */

/* What a rank brings to a collective. An all-reduce has no offsets. */
typedef struct Offer {
    const char *bytes;
    int64_t size;
    const int64_t *offsets;
} Offer;

static struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    int waiting;
    unsigned passes;
    bool one_has_left;
    Offer offers[MAX_RANKS];
    jp_queue *copiers[MAX_RANKS];
} meeting = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};

/* A barrier that gives false, and does not hang, if a rank has returned from its call. */
static bool meet(int count) {
    pthread_mutex_lock(&meeting.lock);
    unsigned pass = meeting.passes;
    if (++meeting.waiting == count) {
        meeting.waiting = 0;
        meeting.passes++;
        pthread_cond_broadcast(&meeting.changed);
    }
    while (pass == meeting.passes && !meeting.one_has_left)
        pthread_cond_wait(&meeting.changed, &meeting.lock);
    bool has_met = pass != meeting.passes;
    pthread_mutex_unlock(&meeting.lock);
    return has_met;
}

static bool take_offers(const jp_comm *comm, char *taken, int64_t size, const int64_t *offsets) {
    for (int r = 0; r < comm->ranks; r++) {
        const Offer *offer = &meeting.offers[r];
        if (!offsets != !offer->offsets || (!offsets && offer->size != size))
            return false;
        for (int64_t k = 0; !offsets && k < size / 8; k++)
            ((uint64_t *)taken)[k] += ((const uint64_t *)offer->bytes)[k];
        if (!offsets)
            continue;
        const int64_t *piece = offer->offsets + comm->rank;
        if (piece[1] - piece[0] != offsets[r + 1] - offsets[r])
            return false;
        memcpy(taken + offsets[r], offer->bytes + piece[0], (size_t)(piece[1] - piece[0]));
    }
    return true;
}

static int32_t collective(Rank *rank, Offer offer, void *receive, int64_t size,
                          const int64_t *offsets, bool on_device) {
    const jp_comm *comm = &rank->comm;
    jp_queue *copier = meeting.copiers[comm->rank];
    char *given = malloc((size_t)offer.size + 1), *taken = calloc((size_t)size + 1, 1);
    bool has_copied = !on_device || comm->takes_device_memory;
    rank->device_collectives += on_device;
    if (on_device)
        has_copied &= jp_download(copier, given, offer.bytes, (uint64_t)offer.size) == JP_OK;
    else if (offer.size)
        memcpy(given, offer.bytes, (size_t)offer.size);
    meeting.offers[comm->rank] = (Offer){given, offer.size, offer.offsets};

    int32_t error = LEFT_WAITING;
    if (meet(comm->ranks)) {
        error = take_offers(comm, taken, size, offsets) ? 0 : MISMATCHED;
        meet(comm->ranks);
    }
    if (on_device)
        has_copied &= !jp_upload(copier, receive, taken, (uint64_t)size) && !jp_wait(copier);
    else if (size)
        memcpy(receive, taken, (size_t)size);
    free(given);
    free(taken);
    return has_copied ? error : COPY_FAILED;
}

static int32_t all_reduce(void *user, uint64_t *numbers, int64_t count, uint32_t on_device) {
    Rank *rank = user;
    rank->all_reduces++;
    rank->reduced_bytes += 8 * count;
    return collective(rank, (Offer){(char *)numbers, 8 * count}, numbers, 8 * count, NULL,
                      on_device);
}

static int32_t all_to_all(void *user, const void *send, const int64_t *send_offsets, void *receive,
                          const int64_t *receive_offsets, uint32_t on_device) {
    Rank *rank = user;
    const int64_t *own = send_offsets + rank->comm.rank, size = send_offsets[rank->comm.ranks];
    rank->all_to_alls++;
    rank->sent_bytes += size - (own[1] - own[0]);
    return collective(rank, (Offer){send, size, send_offsets}, receive,
                      receive_offsets[rank->comm.ranks], receive_offsets, on_device);
}

Ranks *open_ranks(int count, const int64_t *sizes) {
    Ranks *ranks = memset(blank_host(JP_U8, sizeof *ranks), 0, sizeof *ranks);
    ranks->count = count;
    for (int r = 0; r < count; r++) {
        Rank *rank = &ranks->of[r];
        ranks->total = ranks->starts[r + 1] = ranks->starts[r] + sizes[r];
        rank->comm =
            (jp_comm){sizeof(jp_comm), (r + 1) % 3, r, count, rank, all_reduce, all_to_all};
        rank->queue = open_queue();
    }
    return ranks;
}

Ranks *random_ranks(int64_t most) {
    int64_t sizes[6];
    for (int r = 0; r < LENGTH(sizes); r++)
        sizes[r] = random_between(0, 2) ? random_between(0, most) : random_between(0, 3) / 2;
    return open_ranks((int)random_between(1, LENGTH(sizes)), sizes);
}

static jp_view *new_views(const Ranks *ranks) {
    return blank_host(JP_U8, ranks->count * (int64_t)sizeof(jp_view));
}

jp_view *split_items(const Ranks *ranks, const jp_type *type, const void *items) {
    jp_view *parts = new_views(ranks);
    for (int r = 0; r < ranks->count; r++)
        parts[r] = JP_ARRAY(
            type, to_device(type, item_at(type, items, ranks->starts[r]), part_size(ranks, r)));
    return parts;
}

jp_view *blank_parts(const Ranks *ranks, const jp_type *type) {
    return split_items(ranks, type, blank_host(type, ranks->total));
}

jp_view *blank_on_each(const Ranks *ranks, const jp_type *type, int64_t n) {
    jp_view *arrays = new_views(ranks);
    for (int r = 0; r < ranks->count; r++)
        arrays[r] = JP_ARRAY(type, blank_device(type, n));
    return arrays;
}

void *join_parts(const Ranks *ranks, const jp_view *parts) {
    const jp_type *type = parts->type;
    void *items = blank_host(type, ranks->total);
    for (int r = 0; r < ranks->count; r++)
        memcpy(item_at(type, items, ranks->starts[r]),
               to_host(type, parts[r].data, part_size(ranks, r)), part_size(ranks, r) * type->size);
    return items;
}

static jp_status call(jp_queue *queue, const void *args) {
#define CASE(name)                                                                                 \
    case JP_KIND_##name:                                                                           \
        return jp_##name(queue, args)
    switch (((const uint32_t *)args)[1]) {
        CASE(reduce);
        CASE(extrema);
        CASE(scan);
        CASE(histogram);
        CASE(top_k);
        CASE(group_by);
    default:
        return jp_sort(queue, args);
    }
#undef CASE
}

static void *run_rank(void *argument) {
    Rank *rank = argument;
    rank->status = rank->args ? call(rank->queue, rank->args)
                              : jp_comm_refuse(&rank->comm, JP_ERROR_LIMIT, "it has no args");
    (void)snprintf(rank->message, sizeof rank->message, "%s", rank->status ? jp_last_error() : "");
    pthread_mutex_lock(&meeting.lock);
    meeting.one_has_left = true;
    pthread_cond_broadcast(&meeting.changed);
    pthread_mutex_unlock(&meeting.lock);
    return NULL;
}

void run_ranks(Ranks *ranks) {
    pthread_t threads[MAX_RANKS];
    int64_t scope = begin_scope();
    OK(jp_wait(test_queue()));
    meeting.waiting = 0;
    meeting.one_has_left = false;
    for (int r = 0; r < ranks->count; r++) {
        ranks->of[r] = (Rank){ranks->of[r].comm, ranks->of[r].queue, ranks->of[r].args};
        meeting.copiers[r] = open_queue();
    }
    for (int r = 0; r < ranks->count; r++)
        assert_int_equal(pthread_create(&threads[r], NULL, run_rank, &ranks->of[r]), 0);
    for (int r = 0; r < ranks->count; r++)
        pthread_join(threads[r], NULL);
    for (int r = 0; r < ranks->count; r++)
        if (ranks->of[r].queue)
            OK(jp_wait(ranks->of[r].queue));
    end_scope(scope);
}

void expect_on_all_ranks(Place place, const Ranks *ranks, jp_status status, const char *text) {
    for (int r = 0; r < ranks->count; r++) {
        const Rank *rank = &ranks->of[r];
        if (rank->status != status || !strstr(rank->message, text))
            fail_at(place, "rank %d of %d gave %s, not %s with \"%s\": %s", r, ranks->count,
                    jp_status_name(rank->status), jp_status_name(status), text, rank->message);
    }
}

static int by_value(const void *a, const void *b) {
    return compare_numbers(JP_U32, a, b);
}

uint32_t *sorted_keys(const uint32_t *keys, int64_t n) {
    uint32_t *copy = host_copy(JP_U32, keys, n);
    qsort(copy, (size_t)n, sizeof *copy, by_value);
    return copy;
}
