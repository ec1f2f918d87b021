/* Paths as text: pieces joined by a separator, with a backslash before a separator or backslash in one. */
#pragma once

#include "base/buffer.h"
#include "table/table.h"

#define DEFAULT_SEPARATOR "|"

void path_add_piece(Buffer *path, Text piece, Text separator);

/* An id of several columns, which are flat text. It is null where any part is, and has the last one's name.
 */
MUST_USE bool path_join_parts(Task *task, Arena *arena, const Table *parts, Column *out, Error *error);

/* Moves the next piece out of `rest` into `piece`, without its escapes. False once the last has been given.
 * A separator with a backslash in it, as in a Windows path, means that nothing is escaped. */
bool path_next_piece(Text *rest, Text separator, Buffer *piece);
