/* The operator's Postgres connections, by name only. */
#include "api/handlers/handlers.h"
#include "base/clock.h"
#include "store/external/sources.h"

bool handle_connection_list(Request *request, Error *error) {
    PageQuery page;
    if (!QUERY_ALLOW(request, error, "limit", "cursor") || !query_page(request, &page, error))
        return false;
    const Connections *connections = &service_settings(request->service)->connections;
    int64_t at = 0, count = (int64_t)connections->count;
    if (page.cursor && (!text_to_integer(text_of(page.cursor), &at) || at < 0 || at > count))
        return cursor_refuse(error);
    json_t *list = json_array();
    for (int64_t end = at + page.limit; at < end && at < count; at++)
        json_array_append_new(list, json_pack("{sssb}", "name", connections->items[at].name, "writable",
                                              connections->items[at].is_writable));
    json_t *next = at < count ? cursor_make("%lld", (long long)at) : json_null();
    return reply_json(request, 200, json_pack("{soso}", "connections", list, "next_cursor", next), error);
}

static json_t *list_tables(Request *request, const Connection *connection, PageQuery page, Error *error) {
    double seconds = service_settings(request->service)->query_timeout_seconds;
    request->task.deadline = clock_seconds() + seconds;
    json_t *tables = source_list_tables(connection, &request->task, page.cursor, (size_t)page.limit, error);
    if (!tables && error->code == ERROR_TIME_LIMIT)
        error_set(error, ERROR_QUERY_TIMEOUT, "connection \"%s\" did not list its tables within %g seconds",
                  connection->name, seconds);
    return tables;
}

bool handle_connection_tables(Request *request, Error *error) {
    PageQuery page;
    if (!QUERY_ALLOW(request, error, "limit", "cursor") || !query_page(request, &page, error))
        return false;
    const Settings *settings = service_settings(request->service);
    const Connection *connection = connections_find(&settings->connections, request->path[0], error);
    if (!connection) {
        error->code = ERROR_NOT_FOUND;
        return false;
    }
    json_t *tables = list_tables(request, connection, page, error);
    if (!tables)
        return false;
    const char *next = json_string_at(tables, "next_cursor");
    if (next)
        json_object_set_new(tables, "next_cursor", cursor_make("%s", next));
    return reply_json(request, 200, tables, error);
}
