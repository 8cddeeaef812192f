#include "cache/index.h"

#include "cache/folder.h"

#include <cJSON.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { VERSION = 1, TEXT_COUNT = 5 };
static const char *const TEXT_NAMES[TEXT_COUNT] = {"algorithm", "types", "operator", "target",
                                                   "compiler"};
#define TEXTS_OF(r)                                                                                \
    { &(r)->algorithm, &(r)->types, &(r)->op, &(r)->target, &(r)->compiler }

/* The length of the UTF-8 character at `text`, or 0 if there is none. The second byte's range rules
 * out overlong forms, surrogates and values past U+10FFFF. */
static size_t character_length(const unsigned char *text) {
    unsigned lead = text[0];
    if (lead < 0x80)
        return 1;
    unsigned low = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
    unsigned high = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
    if (lead < 0xC2 || lead > 0xF4 || text[1] < low || text[1] > high)
        return 0;
    size_t length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
    for (size_t k = 2; k < length; k++)
        if ((text[k] & 0xC0) != 0x80)
            return 0;
    return length;
}

/* cJSON escapes text but copies bytes that are not UTF-8, which JSON forbids. */
static bool add_text(cJSON *object, const char *name, const char *text) {
    static const char replacement[] = "\xEF\xBF\xBD";
    char clean[JPI_MAX_ROW_TEXT_BYTES + 1];
    size_t used = 0;
    while (*text) {
        size_t length = character_length((const unsigned char *)text);
        size_t written = length ? length : sizeof replacement - 1;
        if (used + written > JPI_MAX_ROW_TEXT_BYTES)
            break;
        memcpy(clean + used, length ? text : replacement, written);
        used += written;
        text += length ? length : 1;
    }
    clean[used] = '\0';
    return cJSON_AddStringToObject(object, name, clean);
}

jpi_row jpi_index_row(const jpi_entry *entry) {
    const char *const *texts[TEXT_COUNT] = TEXTS_OF(&entry->record);
    char checksum[17];
    snprintf(checksum, sizeof checksum, "%016" PRIx64, entry->checksum);

    cJSON *object = cJSON_CreateObject();
    bool whole = object && add_text(object, "key", jpi_key_name(entry->key, "").text) &&
                 add_text(object, "file", jpi_key_name(entry->key, JPI_ENTRY_SUFFIX).text);
    for (int k = 0; k < TEXT_COUNT; k++)
        whole = whole && add_text(object, TEXT_NAMES[k], *texts[k]);
    whole = whole && cJSON_AddNumberToObject(object, "size", (double)entry->file_size) &&
            add_text(object, "checksum", checksum) &&
            cJSON_AddNumberToObject(object, "compile_seconds", entry->record.compile_seconds);
    jpi_row row = {entry->key, entry->file_size, whole ? cJSON_PrintUnformatted(object) : NULL};
    cJSON_Delete(object);
    return row;
}

void jpi_index_free_row(jpi_row *row) {
    cJSON_free(row->json);
    row->json = NULL;
}

static const char *get_text(const cJSON *object, const char *name) {
    return cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(object, name));
}

static bool get_number(const cJSON *object, const char *name, double most, double *number) {
    *number = cJSON_GetNumberValue(cJSON_GetObjectItemCaseSensitive(object, name));
    return *number >= 0 && *number <= most; /* what is not a number is NaN */
}

/* The row is written afresh from its checked fields. Its file is named by its key alone. */
static jpi_row parse_row(const cJSON *object) {
    jpi_entry entry = {0};
    const char **texts[TEXT_COUNT] = TEXTS_OF(&entry.record);
    const char *key = get_text(object, "key");
    const char *checksum = get_text(object, "checksum");
    double size;
    if (!key || !checksum || !jpi_key_parse(key, "", &entry.key) ||
        !get_number(object, "size", JPI_MAX_ENTRY_BYTES, &size) ||
        !get_number(object, "compile_seconds", 0x1p53, &entry.record.compile_seconds))
        return (jpi_row){0};
    for (int k = 0; k < TEXT_COUNT; k++) {
        *texts[k] = get_text(object, TEXT_NAMES[k]);
        if (!*texts[k])
            return (jpi_row){0};
    }
    entry.file_size = (size_t)size;
    entry.checksum = strtoull(checksum, NULL, 16);
    return jpi_index_row(&entry);
}

static int by_key(const void *a, const void *b) {
    return jpi_key_compare(((const jpi_row *)a)->key, ((const jpi_row *)b)->key);
}

jpi_index jpi_index_parse(const char *text, size_t size) {
    jpi_index index = {0};
    cJSON *root = cJSON_ParseWithLength(text, size);
    const cJSON *entries = cJSON_GetObjectItemCaseSensitive(root, "entries");
    double version, updated;
    if (get_number(root, "version", VERSION, &version) && version == VERSION &&
        get_number(root, "updated", 0x1p53, &updated) && cJSON_IsArray(entries)) {
        index.updated = (time_t)updated;
        index.rows = calloc((size_t)cJSON_GetArraySize(entries) + 1, sizeof *index.rows);
    }
    if (index.rows) {
        for (const cJSON *object = entries->child; object; object = object->next) {
            jpi_row row = parse_row(object);
            if (row.json)
                index.rows[index.count++] = row;
        }
        qsort(index.rows, index.count, sizeof *index.rows, by_key);
    }
    cJSON_Delete(root);
    return index;
}

jpi_row *jpi_index_find(const jpi_index *index, jpi_key key) {
    jpi_row wanted = {key};
    return index->rows ? bsearch(&wanted, index->rows, index->count, sizeof wanted, by_key) : NULL;
}

static size_t room_for(const jpi_index *index) {
    size_t room = 128;
    for (size_t k = 0; k < index->count; k++)
        room += index->rows[k].json ? strlen(index->rows[k].json) + 2 : 0;
    return room;
}

/* A row to a line, so that grep finds an entry. */
char *jpi_index_print(const jpi_index *index, size_t *size) {
    size_t room = room_for(index);
    char *text = malloc(room);
    if (!text)
        return NULL;
    char *end = text + snprintf(text, room, "{\"version\":%d,\"updated\":%lld,\"entries\":[",
                                VERSION, (long long)index->updated);
    const char *separator = "\n";
    for (size_t k = 0; k < index->count; k++) {
        if (index->rows[k].json) {
            end = stpcpy(stpcpy(end, separator), index->rows[k].json);
            separator = ",\n";
        }
    }
    *size = (size_t)(stpcpy(end, "\n]}\n") - text);
    return text;
}

char *jpi_index_insert(const char *text, size_t *size, const jpi_index *added) {
    enum { KEY_END = sizeof "{\"key\":\"" - 1 + JPI_KEY_DIGITS };
    const char *limit = text + *size, *newline = memchr(text, '\n', *size);
    /* Any line may gain a comma. */
    char *result = newline ? malloc(*size + *size / KEY_END + room_for(added)) : NULL;
    if (!result)
        return NULL;
    char *end = mempcpy(result, text, (size_t)(newline - text));
    size_t k = 0;
    for (const char *separator = "\n";; separator = ",\n") {
        const char *line = newline + 1, *next = memchr(line, '\n', (size_t)(limit - line));
        bool has_line = next && next - line > KEY_END, has_row = k < added->count;
        if (!has_line && !has_row)
            break;
        int order = !has_line ? 1 : !has_row ? -1 : memcmp(line, added->rows[k].json, KEY_END);
        end = stpcpy(end, separator);
        end = order < 0 ? mempcpy(end, line, (size_t)(next - line) - (next[-1] == ','))
                        : stpcpy(end, added->rows[k++].json);
        if (order <= 0)
            newline = next;
    }
    *size = (size_t)(stpcpy(end, "\n]}\n") - result);
    return result;
}

jpi_index jpi_index_read(int folder) {
    char *text;
    struct stat status;
    if (jpi_folder_read(folder, JPI_INDEX_NAME, JPI_MAX_INDEX_BYTES, &text, &status) != 0)
        return (jpi_index){0};
    jpi_index index = jpi_index_parse(text, (size_t)status.st_size);
    free(text);
    return index;
}

int jpi_index_write(int folder, const jpi_index *index) {
    size_t size;
    char *text = jpi_index_print(index, &size);
    int error = text ? jpi_folder_write(folder, JPI_INDEX_NAME, text, size) : ENOMEM;
    free(text);
    return error;
}

void jpi_index_free(jpi_index *index) {
    for (size_t k = 0; k < index->count; k++)
        jpi_index_free_row(&index->rows[k]);
    free(index->rows);
    *index = (jpi_index){0};
}
