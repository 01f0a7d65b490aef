/* What a parameter accepts. params.c declares each, and param_setting.c holds values to that. */
#ifndef HB_BOOST_PARAM_DECLARATION_H
#define HB_BOOST_PARAM_DECLARATION_H

#include "boost/params.h"

typedef enum param_kind {
    WHOLE,
    LIMIT, /* a whole number, or "none" */
    NUMBER,
    POSITIVE, /* a number above `lowest` */
    CHOICE,
    CHOICES, /* one or more, between commas */
    POSITIONS,
    NUMBERS, /* one or more */
    LISTS,   /* of numbers, with NaN between them */
    DEVICE
} param_kind;

typedef struct declaration {
    const char *name;
    param_kind kind;
    double lowest;
    double highest;
    const char *(*choice)(int64_t index);
    const char *help; /* NULL if listed_help.c writes it */
} declaration;

extern const declaration hb_declarations[HB_N_PARAMS];

#endif
