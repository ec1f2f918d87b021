#pragma once

#include "store/pg/db.h"

/* Applies the migrations that the database lacks, in one transaction and one daemon at a time. Refuses a
 * database that a newer version has migrated. */
MUST_USE bool migrations_apply(Db *db, Error *error);
