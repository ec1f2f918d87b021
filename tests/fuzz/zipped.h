/* Archives for the targets that read workbooks, since a mutated archive only fails its checksum. */
#pragma once

#include "tests/fuzz/support.h"

typedef struct {
    const char *name;
    const char *before;
    const char *after; /* NULL when the input has no share in it */
} ZipPart;

/* Reads a workbook of these parts. The input is their insides, with a form feed between them. */
void try_zipped(const ZipPart *parts, size_t count, Text input);
