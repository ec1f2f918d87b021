/* Text for a person's terminal. */
#pragma once

#include "base/buffer.h"

/* Starts a cell that is aligned to the right. */
#define ALIGN_RIGHT "\v"

/* Adds users' text. What a terminal would obey rather than show becomes an escape, such as \n or \x1b. */
void terminal_add(Buffer *out, Text text);

/* The same, cut to the width of a table's cell. */
void terminal_add_cell(Buffer *out, Text text);

/* A string as terminal_add adds it, and any other value as JSON. */
void terminal_add_json(Buffer *out, const json_t *value);

/* With commas between the thousands. */
void terminal_add_count(Buffer *out, int64_t count);

/* "1 node", "2,000 nodes". */
void terminal_add_counted(Buffer *out, int64_t count, const char *noun);

/* Adds `lines`, whose cells are divided by tabs, as aligned columns. Users' text has no tabs left in it. */
void terminal_add_table(Buffer *out, const Buffer *lines);
