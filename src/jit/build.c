#include "jit/build.h"

#include "jit/own_kernel.h"
#include "jit/prelude.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <xxhash.h>

static jpi_record describe_own_kernel(const jp_launch_args *args, char *types, size_t size) {
    for (uint64_t k = 0; k < args->definition_count; k++) {
        const jp_definition *definition = &args->definitions[k];
        char value[24];
        snprintf(value, sizeof value, "%lld", (long long)definition->value);
        size_t used = strlen(types);
        snprintf(types + used, size - used, "%s%s: %s", used ? ", " : "", definition->name,
                 definition->type ? definition->type->name : value);
    }
    return (jpi_record){.algorithm = args->entry, .types = types, .op = ""};
}

/* For people who read the index: the types, and the first operator or else the first code. */
static jpi_record describe(const jpi_spec *spec, char *types, size_t size) {
    const jpi_field *chosen = NULL;
    *types = '\0';
    if (!spec->kernel)
        return describe_own_kernel(spec->own, types, size);
    const jpi_field *last = &spec->fields[spec->field_count - 1]; /* every kernel's bad_data */
    for (const jpi_field *field = spec->fields; field < last; field++) {
        size_t used = strlen(types);
        if (field->view_kind || field->role == JPI_ROLE_TYPE)
            snprintf(types + used, size - used, "%s%.*s: %s", used ? ", " : "",
                     (int)strcspn(field->member, ","), field->member, field->type->name);
        if (field->code && (!chosen || (chosen->view_kind && !field->view_kind)))
            chosen = field;
    }
    return (jpi_record){
        .algorithm = spec->kernel, .types = types, .op = chosen ? chosen->code->text : ""};
}

static double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* Hashing the hash so far with that of the text keeps the fields of a key apart. */
static void mix(XXH128_hash_t *key, const char *text) {
    XXH128_hash_t pair[2] = {*key, XXH3_128bits(text, strlen(text))};
    *key = XXH3_128bits(pair, sizeof pair);
}

static XXH128_hash_t digest_of(const jpi_program *program, const jpi_device *device) {
    XXH128_hash_t hash = {0, 0};
    mix(&hash, device->options);
    mix(&hash, program->entry);
    mix(&hash, program->source);
    for (size_t k = 0; k < program->file_count; k++) {
        const jpi_source_file *file = &program->files[k];
        mix(&hash, file->name);
        mix(&hash, file->digest ? file->digest : file->text);
    }
    return hash;
}

static jpi_key key_of(XXH128_hash_t digest, const char *target) {
    mix(&digest, target);
    return (jpi_key){digest.high64, digest.low64};
}

/* An image that the device refuses is a miss, like any other damage. */
static bool load_from_disk(const jpi_builder *builder, jpi_key key, bool only_shipped,
                           const char *entry, jpi_function **function) {
    jpi_device *device = builder->device;
    jpi_image image;
    if (!(only_shipped ? jpi_cache_load_read_only
                       : jpi_cache_load)(builder->cache, key, device->pinned_compiler, &image))
        return false;
    jp_status status = device->backend->load(device, &image, entry, function);
    free(image.bytes);
    if (status)
        jpi_log(builder->logger, JP_LOG_INFO, "compiling a cached kernel again: %s",
                jp_last_error());
    return status == JP_OK;
}

static bool load_stand_in(const jpi_builder *builder, XXH128_hash_t digest, const char *entry,
                          jpi_function **function) {
    const jpi_device *device = builder->device;
    for (int k = 0; k < device->stand_in_count; k++) {
        const jpi_stand_in *other = &device->stand_ins[k];
        if (load_from_disk(builder, key_of(digest, other->target), other->only_shipped, entry,
                           function))
            return true;
    }
    return false;
}

static jp_status compile(const jpi_builder *builder, const jpi_spec *spec, const jpi_unit *unit,
                         const jpi_program *program, jpi_key key, jpi_built *built) {
    jpi_device *device = builder->device;
    jpi_compilation result = {.log = NULL};
    double start = seconds_now();
    jp_status status = device->backend->compile(device, program, &result);
    if (status == JP_ERROR_COMPILE && result.log)
        status = jpi_sources_explain(&unit->sources, result.log);
    if (status == JP_OK) {
        char types[1024];
        jpi_record record = describe(spec, types, sizeof types);
        record.target = device->builds_for;
        record.compiler = result.compiler;
        record.source = program->source;
        record.compile_seconds = built->compile_seconds = seconds_now() - start;
        built->compiled = true;
        jpi_log(builder->logger, JP_LOG_INFO, "compiled %s (%s) for %s in %.2f s", record.algorithm,
                types, device->target, record.compile_seconds);
        jpi_cache_store(builder->cache, key, &record, &result.image);
        status = device->backend->load(device, &result.image, program->entry, &built->function);
    }
    free(result.image.bytes);
    free(result.log);
    return status;
}

static jp_status build_in(jpi_unit *unit, const jpi_builder *builder, const jpi_spec *spec,
                          jpi_notice notice, jpi_built *built) {
    JPI_TRY(jpi_unit_open(unit, builder->include_path));
    char entry[JP_MAX_NAME_BYTES + 1];
    if (spec->kernel) {
        JPI_TRY(jpi_write_prelude(unit, spec));
        snprintf(entry, sizeof entry, "jitprim_%s", spec->kernel);
    } else {
        JPI_TRY(jpi_write_own_kernel(unit, spec->own));
        snprintf(entry, sizeof entry, "%s", spec->own->entry);
    }
    jpi_program program;
    JPI_TRY(jpi_unit_finish(unit, entry, &program));
    XXH128_hash_t digest = digest_of(&program, builder->device);
    jpi_key key = key_of(digest, builder->device->builds_for);
    if (load_from_disk(builder, key, false, entry, &built->function) ||
        load_stand_in(builder, digest, entry, &built->function))
        return JP_OK;
    if (notice.call)
        notice.call(notice.user);
    return compile(builder, spec, unit, &program, key, built);
}

jp_status jpi_build(const jpi_builder *builder, const jpi_spec *spec, jpi_notice notice,
                    jpi_built *built) {
    *built = (jpi_built){.function = NULL};
    uint32_t room = builder->device->max_parameter_bytes - spec->other_bytes;
    if (spec->args_bytes > room)
        return jpi_fail(JP_ERROR_LIMIT, "the host values take %u bytes; this driver allows %u",
                        spec->args_bytes, room);
    jpi_unit unit;
    jp_status status = build_in(&unit, builder, spec, notice, built);
    jpi_unit_close(&unit);
    return spec->kernel ? status : jpi_explain_entry(status, spec->own);
}
