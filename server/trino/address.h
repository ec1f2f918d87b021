/* Where a Trino is, and who Espalier is to it: trino://user:password@host:port/catalog/schema?option=value.
 */
#pragma once

#include "base/arena.h"

typedef struct {
    const char *name;   /* of the connection */
    const char *origin; /* "https://host:port" */
    const char *host;
    const char *port;
    const char *user;
    const char *password; /* this and the next two may be NULL */
    const char *token;
    const char *ca_file;
    const char *catalog; /* these two hold the tables that Espalier makes, and those named without a schema */
    const char *schema;
} TrinoAddress;

bool is_trino_url(const char *url);

/* The error never quotes the URL, which may hold a secret. */
MUST_USE const TrinoAddress *trino_address_parse(Arena *arena, const char *name, const char *url,
                                                 Error *error);
