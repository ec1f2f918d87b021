/* One thread drives all posts at once through libcurl, and goes round this loop:
 *
 * 1. Settle the posts that have finished. A 2xx reply removes the notice, and anything else puts it off.
 * 2. Keep holding the notices of those that are still under way.
 * 3. Take due notices for the free slots. Each webhook has slots of its own, so a dead one delays no other.
 * 4. Wait for the network, or for the next tick.
 *
 * A notice leaves the outbox only after it has been accepted. If the daemon or the database fails in between,
 * it is posted again under the same id. */
#include "webhooks/sender.h"

#include "base/clock.h"
#include "base/json.h"
#include "base/json_memory.h"
#include "base/log.h"
#include "store/records/notices.h"
#include "webhooks/message.h"

#include <curl/curl.h>
#include <math.h>
#include <sodium.h>
#include <stdio.h>

enum {
    SLOTS_PER_WEBHOOK = 4,
    POST_SECONDS = 15,
    HOLD_SECONDS = 6, /* so a killed daemon's notices are soon due again */
    STATEMENT_SECONDS = 5,
    LONGEST_WAIT_SECONDS = 3600,
};

static const double SHORTEST_WAIT_SECONDS = 0.01;

typedef struct {
    const Webhook *webhook;
    CURL *transfer; /* NULL while the slot is free */
    struct curl_slist *headers;
    Arena arena;
    char notice_id[UUID_SIZE];
    char job_id[UUID_SIZE];
    int tries;
    double held_at;
} Post;

typedef struct {
    const SenderOptions *options;
    CURLM *transfers;
    Db *db; /* NULL while the database is away */
    Post *posts;
    size_t post_count;
} Sender;

static void free_slot(Sender *sender, Post *post) {
    if (post->transfer)
        curl_multi_remove_handle(sender->transfers, post->transfer);
    curl_easy_cleanup(post->transfer);
    curl_slist_free_all(post->headers);
    arena_free(&post->arena);
    *post = (Post){.webhook = post->webhook};
}

/* Takes the outcome of a statement. After a failure, the next round connects anew. */
static void watch_database(Sender *sender, bool ok) {
    if (ok)
        return;
    db_close(sender->db);
    sender->db = NULL;
}

static void put_off(Sender *sender, const Post *post, double seconds) {
    Error error = {0};
    if (sender->db)
        watch_database(sender, notice_put_off(sender->db, post->notice_id, seconds, &error));
}

/* ---- Finishing ---- */

/* `fault` is NULL if the notice was accepted. The wait doubles with each try, and is spread so that notices
 * which failed together do not return together. */
static void settle(Sender *sender, Post *post, const char *fault, double asked_seconds) {
    LogField fields[] = {{"webhook", post->webhook->name}, {"try", .number = post->tries}, {"detail", fault}};
    log_set_job(post->job_id);
    log_fields(fault ? LOG_WARNING : LOG_INFO, fault ? "notice failed" : "notice delivered", fields,
               2 + (fault != NULL));
    log_set_job(NULL);
    double wait = ldexp(fmax(sender->options->retry_seconds, SHORTEST_WAIT_SECONDS), post->tries - 1);
    wait *= 1 + randombytes_uniform(250) / 1000.0;
    Error error = {0};
    if (fault)
        put_off(sender, post, fmin(fmax(wait, asked_seconds), LONGEST_WAIT_SECONDS));
    else if (sender->db)
        watch_database(sender, notice_remove(sender->db, post->notice_id, &error));
    free_slot(sender, post);
}

/* libcurl's fuller messages are not used, since they quote parts of the URL. */
static void settle_transfer(Sender *sender, CURL *transfer, CURLcode result) {
    char *post = NULL, refusal[48];
    long status = 0;
    curl_off_t asked_seconds = 0;
    curl_easy_getinfo(transfer, CURLINFO_PRIVATE, &post);
    curl_easy_getinfo(transfer, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_getinfo(transfer, CURLINFO_RETRY_AFTER, &asked_seconds);
    snprintf(refusal, sizeof refusal, "the reply had the status %ld", status);
    const char *fault = status ? refusal : curl_easy_strerror(result);
    settle(sender, (Post *)(void *)post, status / 100 == 2 ? NULL : fault, (double)asked_seconds);
}

static void settle_finished(Sender *sender) {
    int count;
    curl_multi_perform(sender->transfers, &count);
    for (const CURLMsg *news; (news = curl_multi_info_read(sender->transfers, &count));)
        settle_transfer(sender, news->easy_handle, news->data.result);
}

static void keep_holding(Sender *sender) {
    for (Post *post = sender->posts; post < sender->posts + sender->post_count; post++) {
        if (post->transfer && clock_seconds() > post->held_at + HOLD_SECONDS / 3.0) {
            put_off(sender, post, HOLD_SECONDS);
            post->held_at = clock_seconds();
        }
    }
}

/* ---- Starting ---- */

static size_t discard_reply(const char *bytes, size_t size, size_t count, void *context) {
    (void)bytes;
    (void)context;
    return size * count;
}

/* libcurl follows no redirect unless it is told to. */
static bool start_transfer(Sender *sender, Post *post, const Message *message) {
    for (size_t i = 0; i < message->header_count; i++) {
        struct curl_slist *longer = curl_slist_append(post->headers, message->headers[i]);
        if (!longer)
            return false;
        post->headers = longer;
    }
    CURL *transfer = post->transfer = curl_easy_init();
    if (!transfer || curl_easy_setopt(transfer, CURLOPT_URL, post->webhook->url) != CURLE_OK)
        return false;
    curl_easy_setopt(transfer, CURLOPT_USERAGENT, "Espalier/" ESPALIER_VERSION);
    curl_easy_setopt(transfer, CURLOPT_HTTPHEADER, post->headers);
    curl_easy_setopt(transfer, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)message->body.length);
    curl_easy_setopt(transfer, CURLOPT_POSTFIELDS, message->body.bytes);
    curl_easy_setopt(transfer, CURLOPT_WRITEFUNCTION, discard_reply);
    curl_easy_setopt(transfer, CURLOPT_TIMEOUT, (long)POST_SECONDS);
    curl_easy_setopt(transfer, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(transfer, CURLOPT_PRIVATE, post);
    return curl_multi_add_handle(sender->transfers, transfer) == CURLM_OK;
}

/* Its webhook has a free slot, or the notice would not have been taken. */
static void start_post(Sender *sender, const DbResult *notices, size_t row) {
    Post *post = sender->posts;
    while (post->transfer || !text_is(db_get(notices, row, NOTICE_WEBHOOK), post->webhook->name))
        post++;
    snprintf(post->notice_id, UUID_SIZE, "%s", db_get_string(notices, row, NOTICE_ID));
    snprintf(post->job_id, UUID_SIZE, "%s", db_get_string(notices, row, NOTICE_JOB_ID));
    post->tries = (int)db_get_integer(notices, row, NOTICE_TRIES);
    post->held_at = clock_seconds();
    MessageRequest request = {notices, row, post->webhook, sender->options->connections,
                              sender->options->limits};
    Message message;
    Error error = {0};
    json_memory_reset();
    if (!message_make(&request, &post->arena, &message, &error) || !start_transfer(sender, post, &message))
        settle(sender, post, "could not make the request", 0);
}

/* {"webhook": its free slots}. Names need no escapes. */
static void describe_room(const Sender *sender, Buffer *out) {
    for (size_t first = 0; first < sender->post_count; first += SLOTS_PER_WEBHOOK) {
        int room = 0;
        for (size_t i = first; i < first + SLOTS_PER_WEBHOOK; i++)
            room += !sender->posts[i].transfer;
        buffer_format(out, "%c\"%s\":%d", first ? ',' : '{', sender->posts[first].webhook->name, room);
    }
    buffer_add_byte(out, '}');
}

static void start_due(Sender *sender) {
    Error error = {0};
    Arena arena = arena_make(NULL);
    Buffer room = buffer_make(&arena);
    describe_room(sender, &room);
    DbResult *notices = NULL;
    if (sender->db && buffer_check(&room, &error))
        notices = notices_take(sender->db, buffer_text(&room), HOLD_SECONDS, &error);
    arena_free(&arena);
    watch_database(sender, notices != NULL);
    for (size_t row = 0; notices && row < db_row_count(notices); row++)
        start_post(sender, notices, row);
    db_free(notices);
}

/* ---- The loop ---- */

static void connect_if_needed(Sender *sender) {
    Error error = {0};
    if (!sender->db &&
        (sender->db = db_open(sender->options->database_url, sender->options->lifetime, &error)))
        db_set_timeout(sender->db, STATEMENT_SECONDS);
}

static void go_round(Sender *sender) {
    const SenderOptions *options = sender->options;
    while (atomic_load(&options->lifetime->stop) == ERROR_NONE) {
        connect_if_needed(sender);
        settle_finished(sender);
        keep_holding(sender);
        start_due(sender);
        struct curl_waitfd stop = {.fd = options->stop_descriptor, .events = CURL_WAIT_POLLIN};
        curl_multi_poll(sender->transfers, &stop, 1, (int)(options->tick_seconds * 1000), NULL);
    }
}

void sender_run(const SenderOptions *options) {
    Error error = {0};
    Arena arena = arena_make(NULL);
    Sender sender = {options, .post_count = options->webhooks->count * SLOTS_PER_WEBHOOK};
    sender.posts = NEW(&arena, Post, sender.post_count, &error);
    if (sender.posts && curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK)
        sender.transfers = curl_multi_init();
    if (sender.transfers) {
        for (size_t i = 0; i < sender.post_count; i++)
            sender.posts[i].webhook = &options->webhooks->items[i / SLOTS_PER_WEBHOOK];
        go_round(&sender);
        for (size_t i = 0; i < sender.post_count; i++)
            free_slot(&sender, &sender.posts[i]);
        curl_multi_cleanup(sender.transfers);
    } else {
        log_write(LOG_ERROR, "could not start libcurl, so this daemon posts no notices");
    }
    db_close(sender.db);
    arena_free(&arena);
}
