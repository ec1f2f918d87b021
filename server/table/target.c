#include "table/target.h"

const char *const TARGET_MODE_NAMES[] = {"create", "replace", "append", "upsert", "sync", "history", NULL};
