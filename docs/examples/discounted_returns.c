/* Discounted returns for reinforcement learning, from a rollout of many environments at once.
 *
 * The rewards are a matrix of time steps by environments. Each column follows the recurrence
 *
 *     G[t] = reward[t] + (done[t] ? 0 : gamma) * G[t + 1]
 *
 * backwards in time, from the critic's estimate for the step after the last. Each step is a linear
 * map of G, and maps compose, so one reverse scan down the columns computes all of it. A reduce over
 * the same columns then averages each environment's returns. Both are checked against serial loops.
 */
#include <jitprim/jitprim.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum { STEPS = 1000, ENVIRONMENTS = 96, N = STEPS * ENVIRONMENTS };

static const float discount = 0.99F;

/* The map x -> scale * x + shift. */
JP_STRUCT(Map, { float scale, shift; });

typedef struct Rollout {
    float rewards[STEPS][ENVIRONMENTS], estimates[ENVIRONMENTS];
    bool done[STEPS][ENVIRONMENTS];
} Rollout;

typedef struct Results {
    float returns[STEPS][ENVIRONMENTS], means[ENVIRONMENTS];
} Results;

static void check(jp_status status) {
    if (status != JP_OK) {
        fprintf(stderr, "discounted_returns: %s\n", jp_last_error());
        exit(EXIT_FAILURE);
    }
}

/* The library never falls back to the cpu back end unasked. */
static jp_context *create_context(void) {
    jp_context *context;
    jp_status status = jp_context_create(NULL, &context);
    if (status == JP_ERROR_NO_DRIVER || status == JP_ERROR_NO_DEVICE) {
        fprintf(stderr, "discounted_returns: no usable GPU, so using the slow cpu back end\n");
        status = jp_context_create(JP_OPTIONS(.backend = JP_BACKEND_CPU), &context);
    }
    check(status);
    return context;
}

static void simulate(Rollout *rollout) {
    for (int e = 0; e < ENVIRONMENTS; e++) {
        rollout->estimates[e] = (float)e;
        for (int t = 0; t < STEPS; t++) {
            rollout->rewards[t][e] = sinf((float)(t * (e + 1))) + 0.5F;
            rollout->done[t][e] = (t + 1) % (150 + 7 * e) == 0;
        }
    }
}

static void compute(jp_queue *queue, const Rollout *d_rollout, Results *d_results) {
    const jp_segments *columns =
        JP_SEGMENTS(.count = ENVIRONMENTS, .length = STEPS, .inner = ENVIRONMENTS);
    const jp_code *steps = JP_CODE("Map{done ? 0 : gamma, reward}", JP_SCALAR("gamma", &discount),
                                   JP_COLUMN("reward", &d_rollout->rewards[0][0]),
                                   JP_COLUMN("done", &d_rollout->done[0][0]));
    const jp_code *ends = JP_CODE("Map{0, value}", JP_COLUMN("value", &d_rollout->estimates[0]));
    const jp_code *returns = JP_CODE("G = v.shift", JP_OUT_COLUMN("G", &d_results->returns[0][0]));
    const jp_code *compose = JP_CODE("Map{a.scale * b.scale, a.shift * b.scale + b.shift}");
    check(jp_scan(queue,
                  JP_ARGS(scan, .in = JP_COMPUTED(JP_TYPE(Map), steps),
                          .out = JP_COMPUTED(JP_TYPE(Map), returns), .n = N, .segments = columns,
                          .op = compose, .inits = JP_COMPUTED(JP_TYPE(Map), ends), .reverse = 1)));

    const jp_code *means = JP_CODE("mean = v / steps", JP_SCALAR("steps", &(float){STEPS}),
                                   JP_OUT_COLUMN("mean", &d_results->means[0]));
    check(jp_reduce(queue, JP_ARGS(reduce, .in = JP_ARRAY(&d_results->returns[0][0]),
                                   .out = JP_COMPUTED(JP_F32, means), .n = N, .segments = columns,
                                   .op = JP_SUM)));
}

static int count_wrong(const Rollout *rollout, const Results *results) {
    const double tolerance = 1e-3;
    int wrong = 0;
    for (int e = 0; e < ENVIRONMENTS; e++) {
        double future = rollout->estimates[e], sum = 0;
        for (int t = STEPS - 1; t >= 0; t--) {
            future = rollout->rewards[t][e] + (rollout->done[t][e] ? 0 : discount * future);
            sum += future;
            wrong += !(fabs(results->returns[t][e] - future) < tolerance);
        }
        wrong += !(fabs(results->means[e] - sum / STEPS) < tolerance);
    }
    return wrong;
}

int main(void) {
    static Rollout rollout;
    static Results results;
    simulate(&rollout);

    jp_context *context = create_context();
    jp_queue *queue;
    void *d_rollout, *d_results;
    check(jp_queue_create(context, NULL, &queue));
    check(jp_alloc(queue, sizeof rollout, &d_rollout));
    check(jp_alloc(queue, sizeof results, &d_results));
    check(jp_upload(queue, d_rollout, &rollout, sizeof rollout));
    compute(queue, d_rollout, d_results);
    check(jp_download(queue, &results, d_results, sizeof results));
    check(jp_free(queue, d_rollout));
    check(jp_free(queue, d_results));
    jp_queue_destroy(queue);
    jp_context_destroy(context);

    int wrong = count_wrong(&rollout, &results);
    printf("environment 0: first return %.3f, mean %.3f\n", results.returns[0][0],
           results.means[0]);
    printf("%d of %d results differ from the serial loop\n", wrong, N + ENVIRONMENTS);
    return wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}
