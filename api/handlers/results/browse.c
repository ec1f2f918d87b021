/* Browsing a job's hierarchy. */
#include "store/results/read/browse.h"
#include "api/handlers/handlers.h"
#include "api/handlers/pages.h"
#include "base/limits.h"
#include "formats/bytes/decode.h"

static bool list_browsed(Page *page, const void *context, Error *error) {
    const BrowseQuery *query = context;
    page->stem = query->kind == BROWSE_DESCENDANTS ? "descendants"
                 : query->kind == BROWSE_ANCESTORS ? "ancestors"
                                                   : "nodes";
    page->json_column = query->has_trail ? TRAIL_COLUMN : NULL;
    return list_nodes(&page->listing, *query, error);
}

static bool browse(Request *request, BrowseQuery *query, Error *error) {
    query->step = query_text(request, "step");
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
    if (!QUERY_ALLOW(request, error, PAGE_PARAMETERS, "id", "parent", "roots", "search", "trail", "step") ||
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
    if (!QUERY_ALLOW(request, error, PAGE_PARAMETERS, "node", "max_distance", "trail", "step") ||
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
