/* Every route, as openapi.yaml describes it. */
#include "api/handlers/routes.h"

#include "api/handlers/handlers.h"

static const HttpRoute ROUTES[] = {
    {"POST", "/v1/jobs", ACCESS_FULL, handle_job_submit, BODY_JOB, .check = check_job_submit},
    {"GET", "/v1/jobs", ACCESS_READ, handle_job_list},
    {"GET", "/v1/jobs/{job}", ACCESS_READ, handle_job_show},
    {"DELETE", "/v1/jobs/{job}", ACCESS_FULL, handle_job_delete},
    {"POST", "/v1/jobs/{job}/cancel", ACCESS_FULL, handle_job_cancel},
    {"GET", "/v1/jobs/{job}/outputs/{name}", ACCESS_READ, handle_job_output, .is_heavy_if = is_output_sifted},
    {"GET", "/v1/jobs/{job}/cycles", ACCESS_READ, handle_job_cycles},
    {"GET", "/v1/jobs/{job}/problems", ACCESS_READ, handle_job_problems},
    {"GET", "/v1/jobs/{job}/nodes", ACCESS_READ, handle_job_nodes},
    {"GET", "/v1/jobs/{job}/descendants", ACCESS_READ, handle_job_descendants},
    {"GET", "/v1/jobs/{job}/ancestors", ACCESS_READ, handle_job_ancestors},
    {"GET", "/v1/jobs/{job}/common_ancestors", ACCESS_READ, handle_job_common_ancestors},
    {"GET", "/v1/jobs/{job}/tree", ACCESS_READ, handle_job_tree},
    {"GET", "/v1/jobs/{job}/lineage", ACCESS_READ, handle_job_lineage, .is_heavy = true},
    {"GET", "/v1/specs", ACCESS_FULL, handle_spec_list},
    {"PUT", "/v1/specs/{name}", ACCESS_FULL, handle_spec_save, BODY_JOB, .check = check_spec_save},
    {"GET", "/v1/specs/{name}", ACCESS_FULL, handle_spec_show},
    {"DELETE", "/v1/specs/{name}", ACCESS_FULL, handle_spec_delete},
    {"GET", "/v1/specs/{name}/versions", ACCESS_FULL, handle_spec_list},
    {"POST", "/v1/specs/{name}/jobs", ACCESS_FULL, handle_job_submit, BODY_JOB, .check = check_job_submit},
    {"POST", "/v1/workflows/lineage", ACCESS_FULL, handle_workflow_lineage, BODY_WORKFLOW, .is_heavy = true},
    {"POST", "/v1/uploads", ACCESS_FULL, handle_upload_create, BODY_UPLOAD, .check = check_upload_create},
    {"GET", "/v1/uploads", ACCESS_FULL, handle_upload_list},
    {"GET", "/v1/uploads/{id}", ACCESS_FULL, handle_upload_show},
    {"DELETE", "/v1/uploads/{id}", ACCESS_FULL, handle_upload_delete},
    {"GET", "/v1/uploads/{id}/preview", ACCESS_FULL, handle_upload_preview, .is_heavy = true},
    {"GET", "/v1/connections", ACCESS_FULL, handle_connection_list},
    {"GET", "/v1/connections/{name}/tables", ACCESS_FULL, handle_connection_tables, .is_heavy = true},
    {"GET", "/v1/storage", ACCESS_FULL, handle_storage, .is_heavy = true},
    {"GET", "/v1/steps", ACCESS_PUBLIC, handle_step_list},
    {"GET", "/healthz", ACCESS_PUBLIC, handle_health, .outlasts_drain = true},
    {"GET", "/readyz", ACCESS_PUBLIC, handle_readiness},
    {"GET", "/metrics", ACCESS_READ, handle_metrics, .outlasts_drain = true},
    {"GET", "/openapi.yaml", ACCESS_PUBLIC, handle_openapi, .outlasts_drain = true},
    {"GET", "/", ACCESS_PUBLIC, handle_console_page, .outlasts_drain = true},
    {"GET", "/console/{name}", ACCESS_PUBLIC, handle_console_file, .outlasts_drain = true},
    {"GET", "/console/{folder}/{name}", ACCESS_PUBLIC, handle_console_file, .outlasts_drain = true},
};

const HttpRoutes API_ROUTES = {ROUTES, COUNT_OF(ROUTES)};
