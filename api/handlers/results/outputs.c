/* A job's outputs and findings. */
#include "api/handlers/handlers.h"
#include "api/handlers/results/pages.h"
#include "api/handlers/results/sifting.h"
#include "store/results/read/rows.h"

static bool list_named_output(Page *page, const void *name, Error *error) {
    StoredJob *job = page->listing.job;
    const StoredOutput *output = stored_job_output(job, name, ERROR_NOT_FOUND, error);
    page->stem = name;
    page->listing.connections = &service_settings(page->request->service)->connections;
    page->listing.wanted = is_output_sifted(page->request) ? 0 : page->rows_left;

    if (!output || (output_needs_tree(output) &&
                    !results_build(page->request, job, &job->manifest.trees[output->tree], error)))
        return false;
    return list_output(&page->listing, output, error) &&
           sift_listing(page->request, &page->listing, page->rows_left, error);
}

bool handle_job_output(Request *request, Error *error) {
    return QUERY_ALLOW(request, error, PAGE_PARAMETERS, "where", "sort...", "columns...") &&
           page_reply(request, NEEDS_OUTPUTS, list_named_output, request->path[1], error);
}

static bool list_filtered_problems(Page *page, const void *unused, Error *error) {
    (void)unused;
    Request *request = page->request;
    page->stem = "problems";
    return list_problems(&page->listing, query_text(request, "step"), query_text(request, "kind"), error);
}

bool handle_job_problems(Request *request, Error *error) {
    return QUERY_ALLOW(request, error, PAGE_PARAMETERS, "kind", "step") &&
           page_reply(request, NEEDS_FINDINGS, list_filtered_problems, NULL, error);
}

static bool list_cycle_entries(Page *page, const void *unused, Error *error) {
    (void)unused;
    page->stem = page->raw_items = "cycles";
    Request *request = page->request;
    return list_cycles(&page->listing, query_text(request, "step"), error);
}

bool handle_job_cycles(Request *request, Error *error) {
    bool is_text;
    return QUERY_ALLOW(request, error, "limit", "cursor", "step", "format") &&
           query_json_or_text(request, &is_text, error) &&
           page_reply(request, NEEDS_FINDINGS, list_cycle_entries, NULL, error);
}
