#include "jit/dialect.h"

#include "jit/embedded.h"
#include "jit/text.h"

#include <string.h>

#define FOLDER "jitprim/dialect/"
#define LABEL "\n// Provides:"

const jpi_source_file *jpi_next_dialect_file(const jpi_source_file *file) {
    for (file = file ? file + 1 : jpi_embedded_files; file->name; file++)
        if (strncmp(file->name, FOLDER, strlen(FOLDER)) == 0)
            return file;
    return NULL;
}

/* Whether any word of the file's lists passes the test. */
static bool provides(const jpi_source_file *file,
                     bool (*test)(const char *subject, const char *word), const char *subject) {
    for (const char *at = file->text; (at = strstr(at, LABEL));)
        for (at += strlen(LABEL); *at == ' ';) {
            char word[64];
            int length = (int)strcspn(++at, " \n");
            snprintf(word, sizeof word, "%.*s", length, at);
            if (test(subject, word))
                return true;
            at += length;
        }
    return false;
}

static bool has_name(const char *clean, const char *word) {
    return *word != '<' && jpi_mentions(clean, word);
}

static bool is_header(const char *name, const char *word) {
    size_t length = strlen(name);
    return *word == '<' && strncmp(word + 1, name, length) == 0 && word[length + 1] == '>';
}

bool jpi_provides_name_in(const jpi_source_file *file, const char *clean) {
    return provides(file, has_name, clean);
}

bool jpi_provides_header(const jpi_source_file *file, const char *name) {
    return provides(file, is_header, name);
}
