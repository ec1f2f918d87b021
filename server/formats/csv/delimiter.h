/* Finds out how the lines of a text are cut into cells. */
#pragma once

#include "formats/csv/scanner.h"

/* Comma, semicolon, tab or pipe: the one that cuts the first records most evenly. If none makes a table of
 * them, DELIMITER_SPACES or DELIMITER_NONE. */
char detect_delimiter(Scanner scanner);

/* For DELIMITER_SPACES: points the scanner at a copy of its text, in `arena`, with a tab between cells. */
MUST_USE bool cut_at_spaces(Scanner *scanner, Arena *arena, Error *error);
