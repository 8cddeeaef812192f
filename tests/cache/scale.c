/* What a hit and a store cost as the cache grows: meson test --benchmark cache_scale -v */
#include "made_up.h"

#include "harness.h"

enum { HITS = 20000, STORES = 4096 };

static jpi_cache *open_cache(const char *dir, uint64_t max_bytes) {
    static const jpi_logger logger = {.to_stderr = true};
    jpi_cache_options options = {.dir = dir, .max_bytes = max_bytes, .logger = &logger};
    jpi_cache *cache;
    OK(jpi_cache_open(&options, &cache));
    return cache;
}

/* A process's first store, with the merge when its context is destroyed. */
static double time_lone_store(const char *dir) {
    double start = seconds_now();
    jpi_cache *cache = open_cache(dir, 0);
    store_entry(cache, 0);
    jpi_cache_close(cache);
    return seconds_now() - start;
}

static double time_hit(const char *dir, uint64_t count) {
    jpi_cache *cache = open_cache(dir, 0);
    double start = seconds_now();
    for (int k = 0; k < HITS; k++)
        assert_true(holds_entry(cache, random_bits() % count));
    jpi_cache_close(cache);
    return (seconds_now() - start) / HITS;
}

/* The cap keeps the number of entries as it is, so merges and evictions are in the mean. */
static double time_store(const char *dir, uint64_t count) {
    jpi_cache *cache = open_cache(dir, bytes_in(dir));
    double start = seconds_now();
    for (uint64_t k = 0; k < STORES; k++)
        store_entry(cache, count + k);
    jpi_cache_close(cache);
    return (seconds_now() - start) / STORES;
}

TEST(scale, NO_QUEUE) {
    static const uint64_t counts[] = {10, 100, 1000, 10000};
    printf("entries  hit (us)  store (us)  store and close (ms)\n");
    FOR_EACH_ROUND (k, LENGTH(counts)) {
        char *dir = new_folder();
        jpi_cache *cache = open_cache(dir, 0);
        for (uint64_t n = 0; n < counts[k]; n++)
            store_entry(cache, n);
        sleep_milliseconds(2100); /* a merge reads again what changed just before the last one */
        jpi_cache_close(cache);
        double lone = time_lone_store(dir);
        double hit = time_hit(dir, counts[k]);
        double store = time_store(dir, counts[k]);
        printf("%7d  %8.1f  %10.1f  %20.2f\n", (int)counts[k], hit * 1e6, store * 1e6, lone * 1e3);
    }
}
