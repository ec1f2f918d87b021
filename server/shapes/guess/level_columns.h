/* The columns that may be levels, with each level's code and name taken together. */
#pragma once

#include "shapes/sample.h"

enum { MAX_LEVELS = 24, FEW_VALUES = 8 };

typedef struct {
    size_t key;
    size_t label;     /* the key, if it has no other */
    uint64_t columns; /* a bit for these two, and for any that repeats them */
    Numbering values; /* without totals and placeholders */
    int number;       /* as in Name */
    bool is_named;    /* as levels usually are */
    bool has_totals;
    Text placeholder; /* such as "n/a", if it has one */
} LevelColumn;

typedef struct {
    LevelColumn items[MAX_LEVELS]; /* from left to right */
    size_t count;
} LevelColumns;

/* Whether most codes in `lower` start with their row's code in `upper`, or with what its padding leaves. */
bool starts_codes(const Sample *sample, const SampledColumn *upper, const SampledColumn *lower);

MUST_USE bool find_level_columns(const Sample *sample, LevelColumns *out, Error *error);
