/* Each file here is one libFuzzer target, which aborts when a reader breaks its promise. */
#ifndef FUZZ_H
#define FUZZ_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REQUIRE(condition)                                                                         \
    ((condition) ? (void)0 : ((void)fputs("broken: " #condition "\n", stderr), abort()))

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#endif
