/* A public struct as a JSON object, and back. Members that are zero are left out, as are all pointers
 * to data. A built-in type or operator is its name. */
#ifndef JPI_RECORDING_JSON_H
#define JPI_RECORDING_JSON_H

#include "base/list.h"
#include "recording/schema.h"

#include <cJSON.h>
#include <stdbool.h>

/* NULL if memory has run out. Without `sizes`, a 64-bit signed number keeps only its sign. */
cJSON *jpi_to_json(const jpi_schema *schema, const void *object, bool sizes);

/* Fills a struct that is all zero. It then points into `json`, and to memory that `owned` gets. */
jp_status jpi_from_json(const jpi_schema *schema, const cJSON *json, void *object, jpi_list *owned);

#endif
