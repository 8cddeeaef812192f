/* What a kernel uses, from the attributes that a cubin lists in its ELF section .nv.info. */
#include "cli.h"

#include <elf.h>
#include <string.h>

enum { SIZED_FORMAT = 4, MIN_STACK_SIZE = 0x12, REGISTER_COUNT = 0x2F };

typedef struct Attribute {
    uint8_t format, kind;
    uint16_t size; /* of what follows, in the sized format; in the others, the value itself */
} Attribute;

static bool copy_out(const jpi_image *image, uint64_t offset, void *to, size_t size) {
    if (offset > image->size || size > image->size - offset)
        return false;
    memcpy(to, (const char *)image->bytes + offset, size);
    return true;
}

static bool find_attributes(const jpi_image *image, Elf64_Shdr *section) {
    static const char wanted[] = ".nv.info";
    Elf64_Ehdr header;
    Elf64_Shdr names;
    if (!copy_out(image, 0, &header, sizeof header) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_machine != EM_CUDA ||
        !copy_out(image, header.e_shoff + header.e_shstrndx * sizeof names, &names, sizeof names))
        return false;
    for (size_t k = 0; k < header.e_shnum; k++) {
        char name[sizeof wanted];
        if (copy_out(image, header.e_shoff + k * sizeof *section, section, sizeof *section) &&
            copy_out(image, names.sh_offset + section->sh_name, name, sizeof name) &&
            memcmp(name, wanted, sizeof wanted) == 0)
            return true;
    }
    return false;
}

bool read_resources(const jpi_image *image, Resources *resources) {
    *resources = (Resources){0};
    Elf64_Shdr section;
    if (!find_attributes(image, &section))
        return false;
    Attribute attribute;
    for (uint64_t at = section.sh_offset; at - section.sh_offset < section.sh_size &&
                                          copy_out(image, at, &attribute, sizeof attribute);) {
        at += sizeof attribute;
        if (attribute.format != SIZED_FORMAT)
            continue;
        struct {
            uint32_t symbol, value;
        } pair;
        uint32_t *most = attribute.kind == REGISTER_COUNT   ? &resources->registers
                         : attribute.kind == MIN_STACK_SIZE ? &resources->stack_bytes
                                                            : NULL;
        if (most && copy_out(image, at, &pair, sizeof pair) && pair.value > *most)
            *most = pair.value;
        at += attribute.size;
    }
    return resources->registers > 0;
}
