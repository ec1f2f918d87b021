/* The connections that the operator has named. */
#pragma once

#include "store/pg/db.h"
#include "trino/address.h"

#define DEFAULT_CONNECTION "default"

typedef struct {
    const char *name;
    const char *url; /* a secret: never shown or logged */
    bool is_writable;
    bool is_default;           /* Espalier's own database */
    const TrinoAddress *trino; /* NULL for PostgreSQL */
} Connection;

typedef struct {
    Connection *items; /* `default` first, then by name */
    size_t count;
} Connections;

/* NULL, with `unknown_connection` and the nearest name, when there is none. */
const Connection *connections_find(const Connections *connections, const char *name, Error *error);

/* {name: what db_url_locate gives, or {trino: "host:port"}} */
json_t *connections_locate(const Connections *connections);

/* As db_open_transaction. A failure names the connection. */
MUST_USE Db *connection_open(const Connection *connection, const char *begin, Task *task, Error *error);
