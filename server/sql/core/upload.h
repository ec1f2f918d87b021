/* Putting rows that the daemon holds on the engine. */
#pragma once

#include "sql/core/relation.h"

enum { MAX_UPLOAD_MB = 64 }; /* of one input, as JSON */

/* The relation keeps the rows' order, origins and spellings. */
MUST_USE bool sql_upload(Sql *sql, const Rows *rows, SqlRelation *out, Error *error);
