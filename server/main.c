/* The command line. */
#include "serve.h"

#include "base/json_memory.h"
#include "store/cluster/cluster.h"
#include "store/cluster/programs.h"

#include <errno.h>
#include <sodium.h>
#include <stdlib.h>
#include <unistd.h>

enum { EXIT_USAGE = 2 };

static const char USAGE[] =
    "Espalier turns hierarchy tables into checked ancestor-descendant tables in PostgreSQL.\n"
    "\n"
    "  espalier serve [SETTING...]                    Runs the daemon\n"
    "  espalier psql [SETTING...] [PSQL ARGUMENT...]  Opens its database\n"
    "  espalier --help | --version\n"
    "\n"
    "Each setting is also an environment variable: --data-dir is ESPALIER_DATA_DIR.\n"
    "\n";

/* The settings that `psql` takes. Whatever follows them is psql's own. */
static const char *const PSQL_SETTINGS[] = {"--data-dir", "--database-url", "--database-url-file",
                                            "--postgres-bin"};

static size_t count_psql_settings(char *const *arguments, size_t count) {
    size_t at = 0;
    for (bool is_ours = true; is_ours && at < count;) {
        Text name = {arguments[at], strcspn(arguments[at], "=")};
        is_ours = false;
        for (size_t i = 0; i < COUNT_OF(PSQL_SETTINGS); i++)
            is_ours |= text_is(name, PSQL_SETTINGS[i]);
        if (is_ours)
            at += arguments[at][name.length] || at + 1 == count ? 1 : 2;
    }
    return at;
}

/* Returns only on failure. */
static bool open_psql(Settings *settings, char *const *arguments, size_t count, Error *error) {
    Buffer url = buffer_make(&settings->arena);
    if (!settings->database_url && !cluster_locate(settings->data_dir, &url, error))
        return false;
    if (settings->database_url && !db_export_url(settings->database_url, &url))
        return FAIL(error, ERROR_INTERNAL, "could not pass the database's address to psql");
    const char **command = NEW(&settings->arena, const char *, count + 4, error);
    if (!command ||
        !(command[0] = program_find(&settings->arena, settings->postgres_bin, NULL, "psql", error)))
        return false;
    command[1] = "--dbname";
    command[2] = buffer_string(&url);
    memcpy(command + 3, arguments, count * sizeof *arguments);
    execv(command[0], (char *const *)command);
    return FAIL(error, ERROR_INTERNAL, "could not run \"%s\": %s", command[0], strerror(errno));
}

static int run_command(bool is_psql, char *const *arguments, size_t count) {
    Error error = {0};
    Settings settings;
    size_t flag_count = is_psql ? count_psql_settings(arguments, count) : count;
    int status = EXIT_USAGE;
    if (settings_load(&settings, arguments, flag_count, environ, &error)) {
        bool ok = is_psql ? open_psql(&settings, arguments + flag_count, count - flag_count, &error)
                          : serve(&settings, &error);
        status = ok ? EXIT_SUCCESS : EXIT_FAILURE;
    }
    if (status != EXIT_SUCCESS)
        log_write(LOG_ERROR, "%s%s%s", error.detail, *error.hint ? ". " : "", error.hint);
    settings_free(&settings);
    return status;
}

static int print_usage(FILE *out, int status) {
    fputs(USAGE, out);
    settings_print_help(out);
    return status;
}

static bool asks_for_help(const char *argument) {
    return strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0;
}

int main(int argc, char **argv) {
    if (argc < 2)
        return print_usage(stderr, EXIT_USAGE);
    bool is_serve = strcmp(argv[1], "serve") == 0, is_psql = strcmp(argv[1], "psql") == 0;
    if (asks_for_help(argv[1]) || (is_serve && asks_for_help(argv[argc - 1])))
        return print_usage(stdout, EXIT_SUCCESS);
    if (strcmp(argv[1], "--version") == 0)
        return puts("espalier " ESPALIER_VERSION) < 0;
    if (!is_serve && !is_psql)
        return print_usage(stderr, EXIT_USAGE);
    if (sodium_init() < 0)
        return EXIT_FAILURE;
    json_memory_setup(malloc);
    return run_command(is_psql, argv + 2, (size_t)argc - 2);
}
