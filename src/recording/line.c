#include "recording/line.h"

#include "base/versioned.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

enum { VERSION = 1, CHECKSUM_BYTES = 17 };

/* Of the object without white space, so that none matters. */
static jp_status find_checksum(const cJSON *json, char checksum[CHECKSUM_BYTES]) {
    char *text = cJSON_PrintUnformatted(json);
    if (!text)
        return jpi_no_memory();
    snprintf(checksum, CHECKSUM_BYTES, "%016" PRIx64, XXH3_64bits(text, strlen(text)));
    free(text);
    return JP_OK;
}

static jp_status fill(cJSON *json, const jp_context_options *options, const jpi_call_schema *call,
                      const void *args) {
    if (!cJSON_AddNumberToObject(json, "version", VERSION) ||
        !cJSON_AddStringToObject(json, "call", call->name) ||
        !cJSON_AddItemToObjectCS(json, "args", jpi_to_json(call->args, args, options != NULL)))
        return jpi_no_memory();
    if (!options)
        return JP_OK;
    if (!cJSON_AddItemToObjectCS(json, "options", jpi_to_json(jpi_options_schema, options, true)))
        return jpi_no_memory();
    char checksum[CHECKSUM_BYTES];
    JPI_TRY(find_checksum(json, checksum));
    return cJSON_AddStringToObject(json, "checksum", checksum) ? JP_OK : jpi_no_memory();
}

jp_status jpi_write_line(const jp_context_options *options, const void *args, char **line) {
    const jpi_call_schema *call = jpi_call_schemas;
    while (call->kind != ((const uint32_t *)args)[1])
        call++;
    void *whole = malloc(call->args->bytes);
    cJSON *json = cJSON_CreateObject();
    jp_status status = whole && json ? jpi_read_versioned(whole, call->args->bytes, args, "args")
                                     : jpi_no_memory();
    if (status == JP_OK)
        status = fill(json, options, call, whole);
    if (status == JP_OK && !(*line = cJSON_PrintUnformatted(json)))
        status = jpi_no_memory();
    cJSON_Delete(json);
    free(whole);
    return status;
}

static jp_status check_whole(cJSON *json) {
    if (!cJSON_IsObject(json))
        return jpi_fail(JP_ERROR_INVALID,
                        "the line is damaged or no record: it is not one JSON object");
    if (cJSON_GetNumberValue(cJSON_GetObjectItem(json, "version")) > VERSION)
        return jpi_fail(JP_ERROR_TOO_NEW, "the line is of a later format than jitprim %s reads",
                        jp_version());
    cJSON *stated = cJSON_DetachItemFromObject(json, "checksum");
    char checksum[CHECKSUM_BYTES];
    jp_status status = find_checksum(json, checksum);
    if (status == JP_OK && (!cJSON_IsString(stated) || strcmp(stated->valuestring, checksum) != 0))
        status = jpi_fail(JP_ERROR_INVALID, "the line is damaged or was edited: its checksum is %s",
                          stated ? "wrong" : "missing");
    cJSON_Delete(stated);
    return status;
}

jp_status jpi_read_line(const char *line, jpi_recorded_call *call) {
    *call = (jpi_recorded_call){.options.size = sizeof call->options,
                                .json = cJSON_ParseWithOpts(line, NULL, true)};
    JPI_TRY(check_whole(call->json));
    const char *name = cJSON_GetStringValue(cJSON_GetObjectItem(call->json, "call"));
    const jpi_call_schema *schema = jpi_call_schemas;
    while (schema->name && !(name && strcmp(schema->name, name) == 0))
        schema++;
    if (!schema->name)
        return jpi_fail(JP_ERROR_TOO_NEW, "jitprim %s has no primitive \"%s\"", jp_version(),
                        name ? name : "");
    call->name = schema->name;
    call->args = calloc(1, schema->args->bytes);
    JPI_TRY(jpi_own(&call->owned, call->args));
    memcpy(call->args, (uint32_t[]){(uint32_t)schema->args->bytes, schema->kind},
           2 * sizeof(uint32_t));
    JPI_TRY(jpi_from_json(schema->args, cJSON_GetObjectItem(call->json, "args"), call->args,
                          &call->owned));
    return jpi_from_json(jpi_options_schema, cJSON_GetObjectItem(call->json, "options"),
                         &call->options, &call->owned);
}

void jpi_free_recorded_call(jpi_recorded_call *call) {
    cJSON_Delete(call->json);
    jpi_free_owned(&call->owned);
}
