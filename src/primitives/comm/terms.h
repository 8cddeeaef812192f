/* The terms of a call: what all ranks must have alike. Their hashes hold no address. */
#ifndef JPI_TERMS_H
#define JPI_TERMS_H

#include "primitives/comm/team.h"

jpi_term jpi_number_term(const char *name, int64_t number);
jpi_term jpi_type_term(const char *name, const jp_type *type);
jpi_term jpi_code_term(const char *name, const jp_code *code);
jpi_term jpi_order_term(const jp_key_fields *fields, const jp_bit_range *bits);

/* The view's type and, if it is a number on the host, its value. */
jpi_term jpi_value_term(const jpi_team *team, const char *name, const jp_view *view);

/* These name a field of `args`. */
#define JPI_SAME_NUMBER(field) jpi_number_term(#field, args->field)
#define JPI_SAME_FLAG(field) jpi_number_term(#field, args->field != 0)
#define JPI_SAME_TYPE(field) jpi_type_term("the type of " #field, args->field.type)
#define JPI_SAME_VALUE(field) jpi_value_term(team, #field, &args->field)
#define JPI_SAME_CODE(field) jpi_code_term(#field, args->field)

/* Settles args->n, and meets the other ranks on these terms. */
#define JPI_MEET(team, args, ...)                                                                  \
    do {                                                                                           \
        JPI_TRY(jpi_fetch_count(team, &(args)->n, &(args)->n_device));                             \
        const jpi_term terms[JPI_MAX_TERMS] = {jpi_primitive_term(team), __VA_ARGS__};             \
        JPI_TRY(jpi_meet(team, terms, (args)->n));                                                 \
    } while (0)

jpi_term jpi_primitive_term(const jpi_team *team);

#endif
