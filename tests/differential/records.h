/* What sorts, merges and top-k move: keys, and perhaps values and indices. */
#ifndef DIFFERENTIAL_RECORDS_H
#define DIFFERENTIAL_RECORDS_H

#include "order.h"

/* NULL for what the call does not have. */
typedef struct RecordTypes {
    const Type *key, *key_out, *value, *index;
} RecordTypes;

RecordTypes choose_record_types(void);

/* What a record takes in the inputs, and in the outputs. */
size_t input_footprint(const RecordTypes *types);
size_t output_footprint(const RecordTypes *types);

/* Positions from keys[0].n on are those of a second input. */
typedef struct Sources {
    Array keys[2], values[2];
} Sources;

typedef struct Targets {
    Array keys, values, indices;
} Targets;

Targets make_targets(const RecordTypes *types, int64_t n);
Targets fetch_targets(const Targets *targets);

const void *key_at(const Sources *from, int64_t position);

/* Writes the records at `count` positions from `slot` on. */
void put_records(const Targets *to, int64_t slot, const Sources *from, const uint32_t *positions,
                 int64_t count);

/* For results whose order is free. Each of `count` records of `got`, from `slot` on, must be another
 * of the candidates. This puts their positions first, in that order. */
void match_records(const Targets *got, int64_t slot, int64_t count, const Sources *from,
                   uint32_t *candidates, int64_t candidate_count);

#endif
