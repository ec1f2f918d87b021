/* What `format=text` shows in place of JSON. */
#pragma once

#include "base/buffer.h"
#include "table/table.h"

void report_job(Buffer *out, const json_t *job);

/* A problem object of RFC 9457. */
void report_error(Buffer *out, const json_t *problem);

/* An entry of the cycle report. */
void report_cycle(Buffer *out, const json_t *cycle);

/* These add lines for terminal_add_table. */
void report_header(Buffer *lines, const Table *shape);
void report_rows(Buffer *lines, const Table *rows);
