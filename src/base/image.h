/* Compiled code, as compilers give it, the cache keeps it and devices load it. */
#ifndef JPI_IMAGE_H
#define JPI_IMAGE_H

#include <stddef.h>

typedef enum jpi_image_format {
    JPI_IMAGE_CUBIN,
    JPI_IMAGE_PTX, /* its size counts the closing NUL */
    JPI_IMAGE_HOST /* a shared object for the cpu back end */
} jpi_image_format;

/* `bytes` comes from malloc and belongs to whoever holds the struct. */
typedef struct jpi_image {
    void *bytes;
    size_t size;
    jpi_image_format format;
} jpi_image;

#endif
