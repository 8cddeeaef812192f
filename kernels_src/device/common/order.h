// The order of a call's keys; see order.cuh.
#pragma once

#include <jitprim/device/common/declare.h>

enum jpi_field_number {
    JPI_FIELD_UNSIGNED,
    JPI_FIELD_SIGNED,
    JPI_FIELD_FLOAT,
    JPI_FIELD_BF16,
    JPI_FIELD_BOOL
};

// A field of a key as one constant, which is never 0.
JPI_SHARED int jpi_field_code(int offset, int bytes, enum jpi_field_number number,
                              bool descending) {
    return offset << 9 | bytes << 4 | (int)number << 1 | descending;
}

// clang-format off
JPI_DECLARE_GROUP(order,
    (TYPE, Key, int)
    (OPERANDS, None, less)
    (OPERANDS, None, order_range) // the width of the bits that count, above the first one's number
    (CONSTANT, order_descending, false)
    (CONSTANT, order_is_bare, false) // the keys are floats, none of them -0 or a NaN
    (CONSTANT, order_field0, 0)
    (CONSTANT, order_field1, 0)
    (CONSTANT, order_field2, 0)
    (CONSTANT, order_field3, 0)
    (CONSTANT, order_field4, 0)
    (CONSTANT, order_field5, 0)
    (CONSTANT, order_field6, 0)
    (CONSTANT, order_field7, 0)
)
