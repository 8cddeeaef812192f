// Characters, in the C locale. Code often has functions of these names, so only the header brings them.
//
// Provides: <ctype.h> <cctype>
#pragma once

#include <jitprim/arch/base.cuh>

#define JP_OF_CHARACTER(name, ...)                                                                 \
    JP_DEVICE int name(int c) {                                                                    \
        return __VA_ARGS__;                                                                        \
    }                                                                                              \
    namespace std {                                                                                \
    using ::name;                                                                                  \
    }
JP_OF_CHARACTER(isdigit, c >= '0' && c <= '9')
JP_OF_CHARACTER(islower, c >= 'a' && c <= 'z')
JP_OF_CHARACTER(isupper, c >= 'A' && c <= 'Z')
JP_OF_CHARACTER(isalpha, islower(c) || isupper(c))
JP_OF_CHARACTER(isalnum, isalpha(c) || isdigit(c))
JP_OF_CHARACTER(isxdigit, isdigit(c) || (c >= 'a' && c <= 'f') || (c >= 'A' && c <= 'F'))
JP_OF_CHARACTER(isblank, c == ' ' || c == '\t')
JP_OF_CHARACTER(isspace, c == ' ' || (c >= '\t' && c <= '\r'))
JP_OF_CHARACTER(iscntrl, (c >= 0 && c < ' ') || c == 127)
JP_OF_CHARACTER(isprint, c >= ' ' && c < 127)
JP_OF_CHARACTER(isgraph, c > ' ' && c < 127)
JP_OF_CHARACTER(ispunct, isgraph(c) && !isalnum(c))
JP_OF_CHARACTER(tolower, isupper(c) ? c - 'A' + 'a' : c)
JP_OF_CHARACTER(toupper, islower(c) ? c - 'a' + 'A' : c)
#undef JP_OF_CHARACTER
