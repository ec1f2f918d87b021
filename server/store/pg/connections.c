#include "store/pg/connections.h"

const Connection *connections_find(const Connections *connections, const char *name, Error *error) {
    Nearest nearest = {.wanted = name};
    for (size_t i = 0; i < connections->count; i++) {
        if (strcmp(connections->items[i].name, name) == 0)
            return &connections->items[i];
        nearest_offer(&nearest, connections->items[i].name);
    }
    error_set(error, ERROR_UNKNOWN_CONNECTION, "connection \"%.*s\" is not configured",
              TEXT_ARG(text_of(name)));
    if (!error_hint_nearest(error, &nearest))
        error_hint(error, "GET /v1/connections lists them. The operator adds one with ESPALIER_SOURCE_<NAME> "
                          "or ESPALIER_TARGET_<NAME>.");
    return NULL;
}

json_t *connections_locate(const Connections *connections) {
    json_t *places = json_object();
    for (const Connection *connection = connections->items;
         connection < connections->items + connections->count; connection++) {
        const TrinoAddress *trino = connection->trino;
        json_object_set_new(places, connection->name,
                            trino
                                ? json_pack("{s:o}", "trino", json_sprintf("%s:%s", trino->host, trino->port))
                                : db_url_locate(connection->url));
    }
    return places;
}

Db *connection_open(const Connection *connection, const char *begin, Task *task, Error *error) {
    Db *db = db_open_transaction(connection->url, begin, task, error);
    if (!db && error->code == ERROR_DATABASE_UNAVAILABLE) {
        error_set(error, ERROR_DATABASE_UNAVAILABLE, "could not open connection \"%s\"", connection->name);
        error_hint(error, "The daemon's log has the reason.");
    }
    return db;
}
