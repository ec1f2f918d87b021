/* Browsing a job's hierarchy. */
#include "api/handlers/results/browse.h"
#include "api/handlers/handlers.h"
#include "base/clock.h"
#include "base/limits.h"
#include "formats/bytes/decode.h"
#include "store/results/read/choice.h"

enum { MAX_COMMON_NODES = 100 };

bool browse_choose(Request *request, StoredJob *job, int64_t now, ChosenTree *out, Error *error) {
    const Text prefix = TEXT("by.");
    ByValue *by = NEW(&request->arena, ByValue, request->query_count, error);
    Db *db = by ? request_database(request, error) : NULL;
    if (!db)
        return false;
    TreeChoice choice = {query_text(request, "step"), query_text(request, "as_of"), now, by};
    for (const RequestField *field = request->query; field < request->query + request->query_count; field++)
        if (text_starts_with(text_of(field->name), prefix))
            by[choice.by_count++] = (ByValue){field->name + prefix.length, field->value};
    return tree_choose(db, &request->arena, job, &choice, out, error) &&
           results_build(request, job, out->tree, error);
}

/* Whether even one page may take going through the whole hierarchy: to match, to count, or to load its graph.
 */
static bool may_scan(StoredJob *job, const BrowseQuery *query) {
    const StoredTree *tree = query->chosen.tree;
    switch (query->kind) {
    case BROWSE_SEARCH:
        return true;
    case BROWSE_DESCENDANTS:
        return tree->links.name || tree_is_dated(tree) || query->max_distance < (int64_t)tree->max_depth;
    case BROWSE_ANCESTORS:
    case BROWSE_COMMON_ANCESTORS:
        return tree->links.name && !stored_job_has_graph(job, tree);
    default:
        return false;
    }
}

/* A look-up has no other use for its bookmark's offset, so that holds the time of the first page. Later pages
 * then have the same "today". */
static bool list_browsed(Page *page, const void *context, Error *error) {
    BrowseQuery query = *(const BrowseQuery *)context;
    page->stem = query.kind == BROWSE_DESCENDANTS        ? "descendants"
                 : query.kind == BROWSE_ANCESTORS        ? "ancestors"
                 : query.kind == BROWSE_COMMON_ANCESTORS ? "common_ancestors"
                                                         : "nodes";
    page->json_column = query.has_trail ? TRAIL_COLUMN : NULL;
    int64_t now = page->has_cursor ? page->bookmark.offset : clock_timestamp();
    if (!browse_choose(page->request, page->listing.job, now, &query.chosen, error) ||
        !list_nodes(&page->listing, query, error))
        return false;
    page->listing.source_rows = query.chosen.tree->nodes.rows;
    page->listing.scans = may_scan(page->listing.job, &query);
    page->instant = query.chosen.instant;
    page->listing.at.offset = tree_is_dated(query.chosen.tree) ? now : 0;
    return true;
}

static bool browse(Request *request, BrowseQuery *query, Error *error) {
    return query_flag(request, "trail", &query->has_trail, error) &&
           page_reply(request, NEEDS_TREE, list_browsed, query, error);
}

/* Files are read as NFC, whichever way their accents were typed. */
static bool prepare_search(Arena *arena, const char **search, Error *error) {
    Text text = text_of(*search);
    Buffer scratch = buffer_make(arena);
    if (!text.length || text.length > MAX_ID_BYTES)
        return FAIL(error, ERROR_INVALID_PARAMETER, "search takes from 1 to %d bytes", MAX_ID_BYTES);
    *search = normalize_text(arena, &scratch, &text, error) ? arena_string(arena, text, error) : NULL;
    return *search;
}

bool handle_job_nodes(Request *request, Error *error) {
    static const struct {
        const char *parameter;
        BrowseKind kind;
    } WAYS[] = {{"id", BROWSE_ID}, {"parent", BROWSE_CHILDREN}, {"search", BROWSE_SEARCH}};
    bool wants_roots = false;
    if (!QUERY_ALLOW(request, error, PAGE_PARAMETERS, "id", "parent", "roots", "search", "trail",
                     CHOICE_PARAMETERS) ||
        !query_flag(request, "roots", &wants_roots, error))
        return false;
    BrowseQuery query = {.kind = BROWSE_ROOTS};
    size_t way_count = wants_roots;
    for (size_t i = 0; i < COUNT_OF(WAYS); i++) {
        const char *text = query_text(request, WAYS[i].parameter);
        if (text) {
            query = (BrowseQuery){.kind = WAYS[i].kind, .text = text};
            way_count++;
        }
    }
    if (way_count != 1) {
        error_set(error, ERROR_INVALID_PARAMETER, "give just one of id, parent, roots=true and search");
        error_hint(error, "Start with roots=true. All nodes at once are the output \"nodes\".");
        return false;
    }
    return (query.kind != BROWSE_SEARCH || prepare_search(&request->arena, &query.text, error)) &&
           browse(request, &query, error);
}

static bool browse_relatives(Request *request, BrowseKind kind, Error *error) {
    BrowseQuery query = {.kind = kind, .text = query_text(request, "node"), .max_distance = INT32_MAX};
    if (!QUERY_ALLOW(request, error, PAGE_PARAMETERS, "node", "max_distance", "trail", CHOICE_PARAMETERS) ||
        !query_integer(request, "max_distance", 0, INT32_MAX, &query.max_distance, error))
        return false;
    if (!query.text) {
        error_set(error, ERROR_INVALID_PARAMETER, "the parameter \"node\" is missing");
        error_hint(error, "Give the id of the node to start from.");
        return false;
    }
    return browse(request, &query, error);
}

bool handle_job_descendants(Request *request, Error *error) {
    return browse_relatives(request, BROWSE_DESCENDANTS, error);
}

bool handle_job_ancestors(Request *request, Error *error) {
    return browse_relatives(request, BROWSE_ANCESTORS, error);
}

bool handle_job_common_ancestors(Request *request, Error *error) {
    if (!QUERY_ALLOW(request, error, PAGE_PARAMETERS, "node...", "trail", CHOICE_PARAMETERS))
        return false;
    const char **ids = NEW(&request->arena, const char *, request->query_count, error);
    if (!ids)
        return false;
    BrowseQuery query = {BROWSE_COMMON_ANCESTORS, .ids = ids, .max_distance = INT32_MAX};
    for (size_t i = 0; i < request->query_count; i++)
        if (strcmp(request->query[i].name, "node") == 0)
            ids[query.id_count++] = request->query[i].value.bytes;
    if (query.id_count >= 2 && query.id_count <= MAX_COMMON_NODES)
        return browse(request, &query, error);
    error_set(error, ERROR_INVALID_PARAMETER, "give \"node\" from 2 to %d times", MAX_COMMON_NODES);
    error_hint(error, "Repeat it for each id, as in node=A&node=B.");
    return false;
}
