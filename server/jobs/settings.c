#include "jobs/settings.h"

#include "base/machine.h"
#include "base/parallel.h"
#include "jobs/settings_internal.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#define VARIABLE_PREFIX "ESPALIER_"

enum { MAX_NAME_BYTES = 80, UNPACK_FACTOR = 10, LEAST_JOB_MEMORY_MB = 128 };

/* The rest is for Postgres, requests and the page cache. */
static const double JOBS_SHARE_OF_MEMORY = 0.6;

typedef enum { SETTING_TEXT, SETTING_LIST, SETTING_SWITCH, SETTING_COUNT, SETTING_AMOUNT } SettingKind;

typedef struct {
    const char *name; /* as a flag, without its dashes */
    SettingKind kind;
    size_t offset;
    const char *fallback;
    const char *doc;
    double least;
    double most;
    bool is_secret; /* may also come from the file that NAME-file names */
} Setting;

#define AT(field) offsetof(Settings, field)

static const Setting SETTINGS[] = {
    {"listen", SETTING_TEXT, AT(listen), "127.0.0.1:8080", "The address and port to serve on"},
    {"insecure", SETTING_SWITCH, AT(is_insecure), NULL, "Serve beyond loopback without a token"},
    {"tls-cert", SETTING_TEXT, AT(tls_cert), NULL, "A PEM certificate file; turns on HTTPS"},
    {"tls-key", SETTING_TEXT, AT(tls_key), NULL, "That certificate's PEM key file"},
    {"tokens", SETTING_LIST, AT(tokens), NULL, "Bearer tokens, separated by commas", .is_secret = true},
    {"read-tokens", SETTING_LIST, AT(read_tokens), NULL, "Tokens that only read jobs", .is_secret = true},
    {"cors-origins", SETTING_LIST, AT(cors_origins), NULL, "Origins that browsers may call from"},
    {"max-connections", SETTING_COUNT, AT(max_connections), "1000", "HTTP clients at once", 1, 1e5},
    {"idle-timeout-seconds", SETTING_COUNT, AT(idle_timeout_seconds), "60", "For a silent client", 1, 1e6},
    {"database-url", SETTING_TEXT, AT(database_url), NULL, "Else a private PostgreSQL runs",
     .is_secret = true},
    {"data-dir", SETTING_TEXT, AT(data_dir), NULL, "Where the private PostgreSQL keeps its files"},
    {"postgres-bin", SETTING_TEXT, AT(postgres_bin), NULL, "The folder with initdb, postgres and psql"},
    {"disk-reserve-mb", SETTING_COUNT, AT(disk_reserve_mb), NULL,
     "Kept free on the private PostgreSQL's disk", 1, 1e9},
    {"pool-size", SETTING_COUNT, AT(pool_size), "16", "Database connections for requests", 1, 1000},
    {"workers", SETTING_COUNT, AT(workers), NULL, "Jobs at once; by default one for each core", 0, 1000},
    {"max-upload-mb", SETTING_COUNT, AT(max_upload_mb), "1024", "The largest file", 1, 1e9},
    {"job-memory-mb", SETTING_COUNT, AT(job_memory_mb), NULL, "By default a worker's share of memory", 1,
     1e9},
    {"max-rows", SETTING_COUNT, AT(max_rows), "500000000", "Rows of one step or output", 1, 4e9},
    {"job-store-mb", SETTING_COUNT, AT(job_store_mb), "32768", "What one job may write", 1, 1e9},
    {"max-queued", SETTING_COUNT, AT(max_queued), "10000", "Jobs that may wait", 1, 1e9},
    {"job-timeout-seconds", SETTING_AMOUNT, AT(job_timeout_seconds), "3600", "For one attempt", 0.001, 1e9},
    {"query-timeout-seconds", SETTING_AMOUNT, AT(query_timeout_seconds), "30", "For a look-up", 0.001, 1e6},
    {"lease-seconds", SETTING_AMOUNT, AT(lease_seconds), "30", "Until a lost job is taken over", 0.5, 1e6},
    {"retry-seconds", SETTING_AMOUNT, AT(retry_seconds), "1", "The first wait after a passing fault", 0, 1e6},
    {"drain-seconds", SETTING_AMOUNT, AT(drain_seconds), "5", "For running jobs to end on SIGTERM", 0, 1e6},
    {"retain-days", SETTING_AMOUNT, AT(retain_days), NULL, "Keep jobs and uploads only this long", 1e-6, 1e5},
    {"retain-dry-run-hours", SETTING_AMOUNT, AT(retain_dry_run_hours), "24", "Keep dry runs this long", 1e-4,
     1e6},
    {"openlineage-url", SETTING_TEXT, AT(openlineage_url), NULL,
     "Where each job's OpenLineage events are posted", .is_secret = true},
    {"openlineage-api-key", SETTING_TEXT, AT(openlineage_api_key), NULL, "A bearer token for that",
     .is_secret = true},
    {"log-format", SETTING_TEXT, AT(log_format), "text", "text or json"},
    {"log-level", SETTING_TEXT, AT(log_level), "info", "debug, info, warning or error"},
};

static void print_setting(FILE *out, const Setting *setting) {
    fprintf(out, "  --%-25s %s", setting->name, setting->doc);
    if (setting->fallback)
        fprintf(out, " (%s)", setting->fallback);
    if (setting->is_secret)
        fprintf(out, "\n  --%s%-*s The same, from a file", setting->name, 25 - (int)strlen(setting->name),
                FILE_SUFFIX);
    fputc('\n', out);
}

void settings_print_help(FILE *out) {
    for (size_t i = 0; i < COUNT_OF(SETTINGS); i++)
        print_setting(out, &SETTINGS[i]);
    print_setting(out, &(Setting){"source-NAME", .doc = "The URL of a Postgres database that jobs may read",
                                  .is_secret = true});
    print_setting(
        out, &(Setting){"target-NAME", .doc = "The URL of one that they may also write", .is_secret = true});
    print_setting(out, &(Setting){"webhook-NAME", .doc = "A URL that jobs may notify", .is_secret = true});
    print_setting(
        out, &(Setting){"webhook-NAME-secret", .doc = "The key that signs its notices", .is_secret = true});
}

/* ---- One value ---- */

static bool parse_list(Arena *arena, const Setting *setting, const char *value, StringList *list,
                       Error *error) {
    *list = (StringList){.items = NEW(arena, const char *, strlen(value) / 2 + 1, error)};
    while (list->items && *value) {
        size_t length = strcspn(value, ",\n");
        Text item = text_trim((Text){value, length});
        if (item.length && !(list->items[list->count++] = arena_string(arena, item, error)))
            return false;
        value += length + (value[length] != '\0');
    }
    /* An empty list of tokens would quietly let everyone in. */
    return list->items &&
           (list->count || FAIL(error, ERROR_INVALID_PARAMETER, "--%s lists nothing", setting->name));
}

static bool parse_switch(const Setting *setting, Text value, bool *out, Error *error) {
    *out = text_is(value, "true") || text_is(value, "1");
    return *out || text_is(value, "false") || text_is(value, "0") ||
           FAIL(error, ERROR_INVALID_PARAMETER, "--%s is true or false", setting->name);
}

static bool parse_number(const Setting *setting, const char *value, void *field, Error *error) {
    char *end;
    double number = strtod(value, &end);
    bool is_count = setting->kind == SETTING_COUNT;
    if (end == value || *end || !(number >= setting->least && number <= setting->most) ||
        (is_count && number != floor(number)))
        return FAIL(error, ERROR_INVALID_PARAMETER, "--%s is a %snumber from %.10g to %.10g, not \"%s\"",
                    setting->name, is_count ? "whole " : "", setting->least, setting->most, value);
    if (is_count)
        *(int64_t *)field = (int64_t)number;
    else
        *(double *)field = number;
    return true;
}

static bool assign(Settings *settings, const Setting *setting, const char *value, Error *error) {
    void *field = (char *)settings + setting->offset;
    /* Messages quote these values. A flag that lacks its value takes the next flag for it. */
    if (!setting->is_secret && db_url_is_in(value))
        return FAIL(error, ERROR_INVALID_PARAMETER, "--%s was given a database's URL", setting->name);
    if (setting->kind == SETTING_TEXT)
        return (*(const char **)field = arena_string(&settings->arena, text_trim(text_of(value)), error));
    if (setting->kind == SETTING_LIST)
        return parse_list(&settings->arena, setting, value, field, error);
    if (setting->kind == SETTING_SWITCH)
        return parse_switch(setting, text_of(value), field, error);
    return parse_number(setting, value, field, error);
}

static const char *read_secret(Arena *arena, const char *flag, const char *path, Error *error) {
    FILE *file = fopen(path, "re");
    if (!file) {
        /* What was given is not quoted, since it may be the secret itself. */
        error_set(error, ERROR_INVALID_PARAMETER, "could not open the file for --%s: %s", flag,
                  strerror(errno));
        return NULL;
    }
    char *content = NULL;
    size_t capacity = 0;
    Text secret = getdelim(&content, &capacity, '\0', file) > 0 ? text_trim(text_of(content)) : (Text){0};
    if (!secret.length)
        error_set(error, ERROR_INVALID_PARAMETER, "\"%s\", for --%s, is empty", path, flag);
    const char *kept = secret.length ? arena_string(arena, secret, error) : NULL;
    free(content);
    fclose(file);
    return kept;
}

/* ---- Flags and variables ---- */

typedef struct {
    const Setting *setting; /* NULL for a connection or a webhook */
    bool is_file;
} Meaning;

static bool look_up(const char *name, Meaning *out, Nearest *nearest) {
    *out = (Meaning){.is_file = text_ends_with(text_of(name), TEXT(FILE_SUFFIX))};
    for (const Setting *setting = SETTINGS; setting < SETTINGS + COUNT_OF(SETTINGS); setting++) {
        size_t length = strlen(setting->name);
        if (strncmp(name, setting->name, length) == 0 &&
            (!name[length] || (setting->is_secret && strcmp(name + length, FILE_SUFFIX) == 0)))
            out->setting = setting;
        nearest_offer(nearest, setting->name);
    }
    return out->setting || is_endpoint_flag(name);
}

static bool apply(Settings *settings, Meaning meaning, const char *name, const char *value, Error *error) {
    if (meaning.is_file && !(value = read_secret(&settings->arena, name, value, error)))
        return false;
    return meaning.setting ? assign(settings, meaning.setting, value, error)
                           : endpoints_add(settings, name, value, error);
}

/* Copies what stands before any "=" as a flag's name. Returns what follows it, or NULL. */
static const char *split_assignment(const char *assignment, char name[MAX_NAME_BYTES]) {
    size_t length = strcspn(assignment, "=");
    snprintf(name, MAX_NAME_BYTES, "%.*s", (int)length, assignment);
    for (char *at = name; *at; at++)
        *at = *at == '_' ? '-' : (char)tolower((unsigned char)*at);
    return assignment[length] ? assignment + length + 1 : NULL;
}

static bool apply_variable(Settings *settings, const char *variable, Error *error) {
    if (!text_starts_with(text_of(variable), TEXT(VARIABLE_PREFIX)))
        return true;
    char name[MAX_NAME_BYTES];
    const char *value = split_assignment(variable + strlen(VARIABLE_PREFIX), name);
    Nearest nearest = {.wanted = name};
    Meaning meaning;
    return !look_up(name, &meaning, &nearest) || !value || !*value ||
           apply(settings, meaning, name, value, error);
}

/* Other programs set variables with our prefix too, so an unknown one is no error. */
static void warn_if_misspelled(const char *variable) {
    if (!text_starts_with(text_of(variable), TEXT(VARIABLE_PREFIX)))
        return;
    char name[MAX_NAME_BYTES];
    split_assignment(variable + strlen(VARIABLE_PREFIX), name);
    Nearest nearest = {.wanted = name};
    Meaning meaning;
    if (!look_up(name, &meaning, &nearest) && nearest.best)
        log_write(LOG_WARNING, "%.*s is not a setting; the nearest is --%s", (int)strcspn(variable, "="),
                  variable, nearest.best);
}

/* Moves `*at` past the flag and its value. */
static bool apply_flag(Settings *settings, char *const *flags, size_t count, size_t *at, Error *error) {
    const char *flag = flags[(*at)++];
    if (!text_starts_with(text_of(flag), TEXT("--")))
        return FAIL(error, ERROR_UNKNOWN_PARAMETER, "argument %zu is not a flag", *at);
    if (flag[strcspn(flag, "=: ")] && flag[strcspn(flag, "=: ")] != '=')
        return FAIL(error, ERROR_UNKNOWN_PARAMETER, "argument %zu lacks an = between its name and its value",
                    *at);
    char name[MAX_NAME_BYTES];
    const char *value = split_assignment(flag + 2, name);
    Nearest nearest = {.wanted = name};
    Meaning meaning;
    if (!look_up(name, &meaning, &nearest)) {
        error_set(error, ERROR_UNKNOWN_PARAMETER, "--%s is not a setting", name);
        if (!error_hint_nearest(error, &nearest))
            error_hint(error, "espalier --help lists them.");
        return false;
    }
    if (!value && meaning.setting && meaning.setting->kind == SETTING_SWITCH)
        value = "true";
    if (!value && *at < count)
        value = flags[(*at)++];
    if (!value || !*value)
        return FAIL(error, ERROR_INVALID_PARAMETER, "--%s needs a value", name);
    return apply(settings, meaning, name, value, error);
}

/* ---- What follows from the values ---- */

static bool split_listen(Settings *settings, Error *error) {
    const char *colon = strrchr(settings->listen, ':');
    int64_t port;
    if (!colon || colon == settings->listen || !text_to_integer(text_of(colon + 1), &port) || port < 0 ||
        port > UINT16_MAX)
        return FAIL(error, ERROR_INVALID_PARAMETER,
                    "--listen is an address and a port, such as 127.0.0.1:8080 or [::1]:8080, not \"%s\"",
                    settings->listen);
    Text host = {settings->listen, (size_t)(colon - settings->listen)};
    if (text_starts_with(host, TEXT("[")) && text_ends_with(host, TEXT("]")))
        host = text_slice(host, 1, host.length - 1);
    settings->listen_port = (uint16_t)port;
    return (settings->listen_host = arena_string(&settings->arena, host, error));
}

static bool choose_data_dir(Settings *settings, Error *error) {
    const char *data_home = getenv("XDG_DATA_HOME"), *home = getenv("HOME");
    if (settings->data_dir || settings->database_url)
        return true;
    if (geteuid() == 0)
        settings->data_dir = "/var/lib/espalier";
    else if (data_home && *data_home == '/')
        settings->data_dir = arena_format(&settings->arena, error, "%s/espalier", data_home);
    else if (home && *home)
        settings->data_dir = arena_format(&settings->arena, error, "%s/.local/share/espalier", home);
    else
        error_set(error, ERROR_INVALID_PARAMETER, "there is no home folder, so --data-dir is needed");
    return settings->data_dir != NULL;
}

static bool configure_log(const Settings *settings, Error *error) {
    LogLevel level = 0;
    while (level < LOG_LEVEL_COUNT && strcmp(settings->log_level, LOG_LEVEL_NAMES[level]) != 0)
        level++;
    if (level == LOG_LEVEL_COUNT)
        return FAIL(error, ERROR_INVALID_PARAMETER, "--log-level is debug, info, warning or error");
    bool is_json = strcmp(settings->log_format, "json") == 0;
    if (!is_json && strcmp(settings->log_format, "text") != 0)
        return FAIL(error, ERROR_INVALID_PARAMETER, "--log-format is text or json");
    log_configure(level, is_json);
    return true;
}

/* A comment in a file of tokens would be one that anyone can guess. */
static bool check_tokens(const char *flag, StringList tokens, Error *error) {
    for (size_t i = 0; i < tokens.count; i++) {
        const unsigned char *at = (const unsigned char *)tokens.items[i];
        while (*at > ' ' && *at <= '~')
            at++;
        if (*at || tokens.items[i][0] == '#') {
            error_set(error, ERROR_INVALID_PARAMETER, "item %zu of --%s is not a token", i + 1, flag);
            error_hint(error, "Tokens are ASCII without spaces, separated by commas or lines. "
                              "Their file can hold no comment or byte order mark.");
            return false;
        }
    }
    return true;
}

static bool is_origin(const char *text) {
    const char *host = strstr(text, "://");
    if (!host || host == text)
        return false;
    host += strlen("://");
    const char *end = host + strcspn(host, "/* ");
    return end > host && (!*end || strcmp(end, "/") == 0);
}

static bool check_origins(StringList origins, Error *error) {
    for (size_t i = 0; i < origins.count; i++) {
        const char *origin = origins.items[i];
        if (!is_origin(origin) && strcmp(origin, "*") != 0 && strcmp(origin, "null") != 0) {
            error_set(error, ERROR_INVALID_PARAMETER, "\"%s\", in --cors-origins, is not an origin", origin);
            error_hint(error, "Write each as https://app.example or http://localhost:3000, "
                              "with no path or wildcard; * alone means all.");
            return false;
        }
    }
    return true;
}

static bool complete(Settings *settings, Error *error) {
    if (!settings->tls_cert != !settings->tls_key)
        return FAIL(error, ERROR_INVALID_PARAMETER, "--tls-cert and --tls-key go together");
    if (!endpoints_complete(settings, error))
        return false;
    if (!settings->job_memory_mb) {
        double share = (double)(machine_memory_bytes() >> 20) * JOBS_SHARE_OF_MEMORY;
        settings->job_memory_mb =
            (int64_t)fmax(LEAST_JOB_MEMORY_MB, share / fmax(1, (double)settings->workers));
    }
    settings_use_database(settings, settings->database_url);
    return check_tokens("tokens", settings->tokens, error) &&
           check_tokens("read-tokens", settings->read_tokens, error) &&
           check_origins(settings->cors_origins, error) && split_listen(settings, error) &&
           choose_data_dir(settings, error);
}

bool settings_load(Settings *settings, char *const *flags, size_t flag_count, char *const *environment,
                   Error *error) {
    *settings = (Settings){.workers = (int64_t)parallel_core_count(), .connections = {.count = 1}};
    size_t variable_count = 0;
    while (environment[variable_count])
        variable_count++;
    settings->connections.items = NEW(&settings->arena, Connection, 1 + variable_count + flag_count, error);
    settings->webhooks.items = NEW(&settings->arena, Webhook, 1 + variable_count + flag_count, error);
    bool ok = settings->connections.items && settings->webhooks.items;
    for (const Setting *setting = SETTINGS; ok && setting < SETTINGS + COUNT_OF(SETTINGS); setting++)
        ok = !setting->fallback || assign(settings, setting, setting->fallback, error);
    for (size_t i = 0; ok && i < variable_count; i++)
        ok = apply_variable(settings, environment[i], error);
    for (size_t at = 0; ok && at < flag_count;)
        ok = apply_flag(settings, flags, flag_count, &at, error);
    ok = ok && configure_log(settings, error);
    for (size_t i = 0; ok && i < variable_count; i++)
        warn_if_misspelled(environment[i]);
    return ok && complete(settings, error);
}

void settings_free(Settings *settings) {
    arena_free(&settings->arena);
}

void settings_use_database(Settings *settings, const char *url) {
    settings->database_url = url;
    settings->connections.items[0] =
        (Connection){.name = DEFAULT_CONNECTION, .url = url, .is_writable = true, .is_default = true};
}

Limits settings_limits(const Settings *settings) {
    return (Limits){.memory_bytes = (size_t)settings->job_memory_mb << 20,
                    .rows = (uint64_t)settings->max_rows,
                    .stored_bytes = (uint64_t)settings->job_store_mb << 20,
                    .unpacked_bytes = UNPACK_FACTOR * settings_upload_bytes(settings),
                    .seconds = settings->job_timeout_seconds};
}
