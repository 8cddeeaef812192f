#include "recording/json.h"

#include "base/code.h"
#include "base/versioned.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* From here on a number is written as a string, since JSON's readers round it. */
#define INEXACT INT64_C(1000000000000000)

static int64_t load_number(const void *at, size_t bytes, bool is_signed) {
    if (bytes == 8)
        return *(const int64_t *)at;
    return is_signed ? (int64_t) * (const int32_t *)at : (int64_t) * (const uint32_t *)at;
}

static size_t count_of(const jpi_member *member, const char *object) {
    return member->count_bytes
               ? (size_t)load_number(object + member->count_offset, member->count_bytes, false)
               : member->array_bytes / member->item_bytes;
}

static bool is_of(const jpi_schema *schema, const char *name) {
    return strcmp(schema->name, name) == 0;
}

static cJSON *number_to_json(const jpi_member *member, const void *at, bool sizes) {
    bool is_signed = member->form == JPI_SIGNED_NUMBER;
    int64_t number = load_number(at, member->item_bytes, is_signed);
    if (!sizes && is_signed && member->item_bytes == 8)
        number = (number > 0) - (number < 0);
    if (number > -INEXACT && number < INEXACT)
        return cJSON_CreateNumber((double)number);
    char digits[24];
    snprintf(digits, sizeof digits, "%" PRId64, number);
    return cJSON_CreateString(digits);
}

static cJSON *item_to_json(const jpi_member *member, const void *at, bool sizes) {
    if (member->form == JPI_SIGNED_NUMBER || member->form == JPI_UNSIGNED_NUMBER)
        return number_to_json(member, at, sizes);
    const void *item = member->form == JPI_INNER_STRUCT ? at : *(const void *const *)at;
    if (!item)
        return cJSON_CreateNull();
    if (member->form == JPI_TEXT)
        return cJSON_CreateStringReference(item);
    if (is_of(member->of, "jp_type") && !((const jp_type *)item)->source)
        return cJSON_CreateStringReference(((const jp_type *)item)->name);
    if (is_of(member->of, "jp_code") && jpi_as_operator(item))
        return cJSON_CreateStringReference(jpi_as_operator(item)->name);
    return jpi_to_json(member->of, item, sizes);
}

static cJSON *member_to_json(const jpi_member *member, const char *object, bool sizes) {
    const char *at = object + member->offset;
    if (!member->array_bytes && !member->count_bytes)
        return item_to_json(member, at, sizes);
    const char *items = member->count_bytes ? *(const char *const *)at : at;
    cJSON *list = cJSON_CreateArray();
    for (size_t k = 0; list && k < count_of(member, object); k++)
        if (!cJSON_AddItemToArray(list,
                                  item_to_json(member, items + k * member->item_bytes, sizes))) {
            cJSON_Delete(list);
            return NULL;
        }
    return list;
}

static bool is_left_out(const jpi_member *member, const char *object) {
    const char *at = object + member->offset;
    if (member->count_bytes)
        return !*(const void *const *)at || !count_of(member, object);
    return jpi_all_zero(at, member->array_bytes ? member->array_bytes : member->item_bytes);
}

cJSON *jpi_to_json(const jpi_schema *schema, const void *object, bool sizes) {
    cJSON *json = cJSON_CreateObject();
    for (const jpi_member *member = schema->members; json && member->name; member++)
        if (!is_left_out(member, object) &&
            !cJSON_AddItemToObjectCS(json, member->name, member_to_json(member, object, sizes))) {
            cJSON_Delete(json);
            return NULL;
        }
    return json;
}

static jp_status refuse(const char *name, const char *what) {
    return jpi_fail(JP_ERROR_INVALID, "%s is not %s", name, what);
}

static jp_status number_from_json(const jpi_member *member, const cJSON *json, void *at) {
    char *end = "?";
    int64_t number = 0;
    errno = 0;
    if (cJSON_IsString(json)) {
        number = strtoll(json->valuestring, &end, 10);
    } else if (cJSON_IsNumber(json) && fabs(json->valuedouble) < (double)INEXACT) {
        number = (int64_t)json->valuedouble;
        end = (double)number == json->valuedouble ? "" : end;
    }
    if (member->item_bytes == 8)
        *(int64_t *)at = number;
    else
        *(uint32_t *)at = (uint32_t)number;
    bool fits = load_number(at, member->item_bytes, member->form == JPI_SIGNED_NUMBER) == number;
    return *end || errno || !fits ? refuse(member->name, "a whole number of its type") : JP_OK;
}

static jp_status allocate(size_t count, size_t item_bytes, jpi_list *owned, void **items) {
    *items = calloc(count + 1, item_bytes);
    return jpi_own(owned, *items);
}

static jp_status pointer_from_json(const jpi_member *member, const cJSON *json, void **at,
                                   jpi_list *owned) {
    if (!cJSON_IsString(json)) {
        JPI_TRY(allocate(0, member->of->bytes, owned, at));
        return jpi_from_json(member->of, json, *at, owned);
    }
    if (is_of(member->of, "jp_type"))
        *at = (void *)jp_builtin_type(json->valuestring);
    if (is_of(member->of, "jp_code"))
        *at = (void *)jp_builtin_operator(json->valuestring);
    return *at ? JP_OK
               : jpi_fail(JP_ERROR_TOO_NEW, "%s is \"%s\", which is not built into jitprim %s",
                          member->name, json->valuestring, jp_version());
}

static jp_status item_from_json(const jpi_member *member, const cJSON *json, void *at,
                                jpi_list *owned) {
    switch (member->form) {
    case JPI_TEXT:
        *(const char **)at = cJSON_GetStringValue(json);
        return cJSON_IsString(json) ? JP_OK : refuse(member->name, "text");
    case JPI_INNER_STRUCT:
        return jpi_from_json(member->of, json, at, owned);
    case JPI_STRUCT_POINTER:
        return pointer_from_json(member, json, at, owned);
    default:
        return number_from_json(member, json, at);
    }
}

static jp_status items_from_json(const jpi_member *member, const cJSON *json, char *object,
                                 jpi_list *owned) {
    size_t count = count_of(member, object), given = (size_t)cJSON_GetArraySize(json);
    if (!cJSON_IsArray(json) || given > count || (member->count_bytes && given < count))
        return jpi_fail(JP_ERROR_INVALID, "%s is not a list of %zu", member->name, count);
    char *at = object + member->offset;
    if (member->count_bytes) {
        JPI_TRY(allocate(count, member->item_bytes, owned, (void **)at));
        at = *(char **)at;
    }
    for (const cJSON *item = json->child; item; item = item->next, at += member->item_bytes)
        JPI_TRY(item_from_json(member, item, at, owned));
    return JP_OK;
}

/* Lists come in a second round, once their counts are known. */
jp_status jpi_from_json(const jpi_schema *schema, const cJSON *json, void *object,
                        jpi_list *owned) {
    if (!cJSON_IsObject(json))
        return refuse(schema->name, "an object");
    for (int of_lists = 0; of_lists < 2; of_lists++)
        for (const cJSON *value = json->child; value; value = value->next) {
            const jpi_member *member = schema->members;
            while (member->name && strcmp(member->name, value->string) != 0)
                member++;
            if (!member->name)
                return jpi_fail(JP_ERROR_TOO_NEW, "%s has no member \"%s\" in jitprim %s",
                                schema->name, value->string, jp_version());
            bool is_list = member->array_bytes || member->count_bytes;
            if (is_list == of_lists)
                JPI_TRY(is_list ? items_from_json(member, value, object, owned)
                                : item_from_json(member, value, (char *)object + member->offset,
                                                 owned));
        }
    return JP_OK;
}
