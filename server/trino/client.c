/* A statement is posted to /v1/statement. Each reply is a JSON document that may hold rows, and whose
 * `nextUri` leads to the next. The statement has ended when there is none, and has failed if the document has
 * an `error`. DELETE on a `nextUri` cancels it.
 *
 * The statuses 429, 502, 503 and 504 ask for the request to be sent again. A GET is also repeated after a
 * fault in the network, since Trino keeps a page until the next is asked for. A POST is safe to repeat too: a
 * statement does not start until its first `nextUri` is fetched.
 *
 * Only the path of a `nextUri` is used, so the password or token never goes to another host. */
#include "trino/client.h"

#include "base/clock.h"
#include "base/json.h"
#include "base/log.h"
#include "trino/faults.h"

#include <curl/curl.h>
#include <math.h>
#include <stdio.h>

enum {
    CONNECT_SECONDS = 10,
    SILENT_SECONDS = 120, /* Trino answers within a second or so, if only to say that it is still at work */
    CANCEL_SECONDS = 2,
    PATIENCE_SECONDS = 60, /* with replies that say "try again" */
    OUTAGE_SECONDS = 3,    /* with no reply at all; after that the job's own retries take over */
    POLL_MILLISECONDS = 50,
    PARSED_BYTES_PER_BYTE = 12, /* what jansson takes for a page of short values */
};

static const double FIRST_PAUSE_SECONDS = 0.05, LONGEST_PAUSE_SECONDS = 1;

struct Trino {
    const TrinoAddress *address;
    Task *task;
    CURLM *transfers;
    CURL *transfer;
    struct curl_slist *headers;
    Arena arena;
    Buffer reply;
    Buffer next_url; /* empty when no statement is running */
    json_t *page;
    size_t page_charge;
    bool has_given_page;
    json_t *columns;
    uint64_t processed_rows;
    uint64_t written_rows;
    char error_name[64];
};

/* ---- The session ---- */

static size_t keep_reply(const char *bytes, size_t size, size_t count, void *context) {
    Buffer *reply = context;
    buffer_add(reply, (Text){bytes, size * count});
    return reply->failed ? 0 : size * count;
}

static bool add_header(Trino *trino, const char *name, const char *value, Error *error) {
    const char *line = arena_format(&trino->arena, error, "%s: %s", name, value);
    struct curl_slist *longer = line ? curl_slist_append(trino->headers, line) : NULL;
    if (longer)
        trino->headers = longer;
    return longer || budget_refuse(&trino->task->budget, error);
}

static bool add_headers(Trino *trino, const char *source, Error *error) {
    const char *const HEADERS[][2] = {
        {"X-Trino-User", trino->address->user},
        {"X-Trino-Source", source},
        {"X-Trino-Time-Zone", "UTC"},
        {"X-Trino-Language", "en-US"},
        {"X-Trino-Client-Capabilities", "PARAMETRIC_DATETIME"}, /* else times are cut to milliseconds */
        {"Content-Type", "text/plain; charset=utf-8"},
        {"Expect", ""},
    };
    for (size_t i = 0; i < COUNT_OF(HEADERS); i++)
        if (!add_header(trino, HEADERS[i][0], HEADERS[i][1], error))
            return false;
    return true;
}

static void set_options(Trino *trino) {
    const TrinoAddress *address = trino->address;
    CURL *transfer = trino->transfer;
    curl_easy_setopt(transfer, CURLOPT_USERAGENT, "Espalier/" ESPALIER_VERSION);
    curl_easy_setopt(transfer, CURLOPT_WRITEFUNCTION, keep_reply);
    curl_easy_setopt(transfer, CURLOPT_WRITEDATA, &trino->reply);
    curl_easy_setopt(transfer, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(transfer, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    curl_easy_setopt(transfer, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(transfer, CURLOPT_LOW_SPEED_TIME, (long)SILENT_SECONDS);
    if (address->ca_file)
        curl_easy_setopt(transfer, CURLOPT_CAINFO, address->ca_file);
    if (address->password) {
        curl_easy_setopt(transfer, CURLOPT_USERNAME, address->user);
        curl_easy_setopt(transfer, CURLOPT_PASSWORD, address->password);
    }
    if (address->token) {
        curl_easy_setopt(transfer, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
        curl_easy_setopt(transfer, CURLOPT_XOAUTH2_BEARER, address->token);
    }
}

Trino *trino_open(const TrinoAddress *address, const char *source, Task *task, Error *error) {
    Arena arena = arena_make(&task->budget);
    Trino *trino = NEW(&arena, Trino, 1, error);
    if (!trino)
        return NULL;
    *trino = (Trino){address, task, curl_multi_init(), curl_easy_init(), .arena = arena};
    trino->reply = trino->next_url = buffer_make(&trino->arena);
    bool ok = (trino->transfers && trino->transfer) || budget_refuse(&task->budget, error);
    if (!ok || !add_headers(trino, source, error)) {
        trino_close(trino);
        return NULL;
    }
    set_options(trino);
    return trino;
}

static void drop_page(Trino *trino) {
    json_decref(trino->page);
    budget_refund(&trino->task->budget, trino->page_charge);
    trino->page = NULL;
    trino->page_charge = 0;
}

void trino_close(Trino *trino) {
    if (!trino)
        return;
    trino_cancel(trino);
    drop_page(trino);
    json_decref(trino->columns);
    curl_easy_cleanup(trino->transfer);
    curl_multi_cleanup(trino->transfers);
    curl_slist_free_all(trino->headers);
    Arena arena = trino->arena;
    arena_free(&arena);
}

const TrinoAddress *trino_address(const Trino *trino) {
    return trino->address;
}

Task *trino_task(const Trino *trino) {
    return trino->task;
}

const json_t *trino_columns(const Trino *trino) {
    return trino->columns;
}

uint64_t trino_written_rows(const Trino *trino) {
    return trino->written_rows;
}

const char *trino_error_name(const Trino *trino) {
    return trino->error_name;
}

/* ---- Requests ---- */

static void prepare(Trino *trino, const char *method, const char *body, long seconds) {
    curl_easy_setopt(trino->transfer, CURLOPT_URL, buffer_string(&trino->next_url));
    curl_easy_setopt(trino->transfer, CURLOPT_HTTPHEADER, trino->headers);
    curl_easy_setopt(trino->transfer, CURLOPT_TIMEOUT, seconds);
    curl_easy_setopt(trino->transfer, CURLOPT_CUSTOMREQUEST, method);
    if (body)
        curl_easy_setopt(trino->transfer, CURLOPT_POSTFIELDS, body);
    else
        curl_easy_setopt(trino->transfer, CURLOPT_HTTPGET, 1L);
}

/* False if the task stopped first. */
static bool transfer_once(Trino *trino, CURLcode *result, Error *error) {
    int running = 1;
    trino->reply.length = 0;
    curl_multi_add_handle(trino->transfers, trino->transfer);
    while (curl_multi_perform(trino->transfers, &running) == CURLM_OK && running &&
           task_check(trino->task, error))
        curl_multi_poll(trino->transfers, NULL, 0, POLL_MILLISECONDS, NULL);
    const CURLMsg *news = curl_multi_info_read(trino->transfers, &running);
    *result = news ? news->data.result : CURLE_ABORTED_BY_CALLBACK;
    curl_multi_remove_handle(trino->transfers, trino->transfer);
    return task_check(trino->task, error) && buffer_check(&trino->reply, error);
}

bool trino_pause(Trino *trino, double seconds, Error *error) {
    for (double until = clock_seconds() + seconds; clock_seconds() < until;) {
        curl_multi_poll(trino->transfers, NULL, 0, POLL_MILLISECONDS, NULL);
        if (!task_check(trino->task, error))
            return false;
    }
    return true;
}

static bool refuse_reply(Trino *trino, CURLcode result, long status, Error *error) {
    const char *name = trino->address->name;
    if (result == CURLE_OK && (status == 401 || status == 403)) {
        error_set(error, ERROR_PERMISSION_DENIED, "connection \"%s\" was not let in", name);
        error_hint(error, "The operator must check its user, its password or token, and its option tls.");
        return false;
    }
    if (result != CURLE_OK)
        error_set(error, ERROR_DATABASE_UNAVAILABLE, "could not reach connection \"%s\": %s", name,
                  curl_easy_strerror(result));
    else
        error_set(error, ERROR_DATABASE_UNAVAILABLE, "connection \"%s\" answered with the status %ld", name,
                  status);
    log_write(LOG_WARNING, "%s", error->detail);
    return false;
}

/* Sends the prepared request until it is answered with a document. */
static bool transfer_patiently(Trino *trino, Error *error) {
    double started = clock_seconds(), pause = FIRST_PAUSE_SECONDS;
    for (;;) {
        CURLcode result;
        long status = 0;
        curl_off_t asked_seconds = 0;
        if (!transfer_once(trino, &result, error))
            return false;
        curl_easy_getinfo(trino->transfer, CURLINFO_RESPONSE_CODE, &status);
        curl_easy_getinfo(trino->transfer, CURLINFO_RETRY_AFTER, &asked_seconds);
        if (result == CURLE_OK && status == 200)
            return true;
        bool says_try_again = status == 429 || (status >= 502 && status <= 504);
        double patience = result != CURLE_OK ? OUTAGE_SECONDS : says_try_again ? PATIENCE_SECONDS : 0;
        double wait = fmax(pause, (double)asked_seconds);
        if (clock_seconds() + wait > started + patience)
            return refuse_reply(trino, result, status, error);
        if (!trino_pause(trino, wait, error))
            return false;
        pause = fmin(pause * 2, LONGEST_PAUSE_SECONDS);
    }
}

static void aim_at(Trino *trino, const char *path) {
    trino->next_url.length = 0;
    if (path)
        buffer_format(&trino->next_url, "%s%s", trino->address->origin, path);
}

static void note_page(Trino *trino) {
    const json_t *page = trino->page;
    const char *next = json_string_at(page, "nextUri");
    const char *host = next ? strstr(next, "://") : NULL;
    aim_at(trino, host ? strchrnul(host + strlen("://"), '/') : NULL);
    if (!trino->columns)
        trino->columns = json_incref(json_object_get(page, "columns"));
    if (json_object_get(page, "updateCount"))
        trino->written_rows = (uint64_t)json_integer_value(json_object_get(page, "updateCount"));
    uint64_t processed =
        (uint64_t)json_integer_value(json_object_get(json_object_get(page, "stats"), "processedRows"));
    if (processed > trino->processed_rows) {
        task_add_rows(trino->task, processed - trino->processed_rows);
        trino->processed_rows = processed;
    }
    trino->has_given_page = false;
}

static bool fetch_page(Trino *trino, const char *method, const char *body, Error *error) {
    drop_page(trino);
    if (!buffer_check(&trino->next_url, error))
        return false;
    prepare(trino, method, body, 0);
    if (!transfer_patiently(trino, error))
        return false;
    size_t charge = trino->reply.length * PARSED_BYTES_PER_BYTE;
    if (!budget_charge(&trino->task->budget, charge, error))
        return false;
    trino->page_charge = charge;
    trino->page = json_loadb(trino->reply.bytes, trino->reply.length, JSON_ALLOW_NUL, NULL);
    if (!json_object_get(trino->page, "id"))
        return task_check(trino->task, error) &&
               FAIL(error, ERROR_DATABASE_UNAVAILABLE, "connection \"%s\" does not answer as Trino does",
                    trino->address->name);
    note_page(trino);
    const json_t *fault = json_object_get(trino->page, "error");
    if (!fault)
        return true;
    snprintf(trino->error_name, sizeof trino->error_name, "%s",
             json_string_at(fault, "errorName") ? json_string_at(fault, "errorName") : "");
    trino_explain_fault(fault, trino->address->name, error);
    return false;
}

/* ---- Statements ---- */

void trino_cancel(Trino *trino) {
    if (trino->next_url.length) {
        prepare(trino, "DELETE", NULL, CANCEL_SECONDS);
        curl_easy_perform(trino->transfer);
    }
    aim_at(trino, NULL);
}

const char *trino_statement_id(const Trino *trino) {
    return json_string_at(trino->page, "id");
}

const char *trino_statement_path(Trino *trino) {
    return buffer_string(&trino->next_url) + (trino->next_url.length ? strlen(trino->address->origin) : 0);
}

void trino_cancel_path(Trino *trino, const char *path) {
    trino_cancel(trino);
    aim_at(trino, *path ? path : NULL);
    trino_cancel(trino);
}

bool trino_start(Trino *trino, const char *statement, Error *error) {
    trino_cancel(trino);
    json_decref(trino->columns);
    trino->columns = NULL;
    trino->processed_rows = trino->written_rows = 0;
    trino->error_name[0] = '\0';
    aim_at(trino, "/v1/statement");
    if (fetch_page(trino, "POST", statement, error))
        return true;
    aim_at(trino, NULL);
    return false;
}

bool trino_next(Trino *trino, const json_t **rows, Error *error) {
    for (;;) {
        *rows = trino->has_given_page ? NULL : json_object_get(trino->page, "data");
        trino->has_given_page = true;
        if (json_array_size(*rows))
            return true;
        *rows = NULL;
        if (!trino->next_url.length)
            return buffer_check(&trino->next_url, error);
        if (!fetch_page(trino, "GET", NULL, error)) {
            trino_cancel(trino);
            return false;
        }
    }
}
