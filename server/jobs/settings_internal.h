/* The settings that name other servers: connections and webhooks. endpoints.c has them. */
#pragma once

#include "jobs/settings.h"

#define FILE_SUFFIX "-file"

/* source-NAME, target-NAME, webhook-NAME or webhook-NAME-secret */
bool is_endpoint_flag(const char *flag);

/* `value` is borrowed. */
MUST_USE bool endpoints_add(Settings *settings, const char *flag, const char *value, Error *error);

/* Once every flag and variable has been applied. */
MUST_USE bool endpoints_complete(Settings *settings, Error *error);
