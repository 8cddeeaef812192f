/* The arrays of the case at hand, cut from one allocation, and the check of its outputs. */
#ifndef BENCH_PROBLEM_H
#define BENCH_PROBLEM_H

#include "plan.h"

/* Once in a process. Without `generate` inputs are zeros, so that making them loads no compiler. */
void problem_open(const bench_options *options, int64_t largest_n, bool generate);

/* A case's data as it is before the set-up. */
bench_data problem_outline(const bench_case *of, int64_t n);

/* Replaces the previous problem. */
bench_data problem_set_up(const bench_case *of, int64_t n);

/* All memory that the arrays leave, or NULL if that is less than `bytes`. */
void *problem_scratch(uint64_t bytes);

void problem_poison_outputs(void);

/* Takes the present outputs as the right ones. */
void problem_keep_outputs(void);

/* Whether the outputs equal the kept ones. If not, `message` says where. */
bool problem_outputs_match(char *message, size_t message_size);

#endif
