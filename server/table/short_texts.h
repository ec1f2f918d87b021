/* A text of up to eight bytes fits an integer, and a look-up of an integer misses the cache once, not three
 * times. Most codes are that short. */
#pragma once

#include "table/column.h"

bool short_texts_are_all(const Column *texts, size_t rows);

/* Fills `out` with integers that are equal just when the texts are. A text that is not short gives a null. */
void short_texts_pack(const Column *texts, size_t first, size_t count, Column *out);
