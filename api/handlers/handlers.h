/* Every route's handler, by the file that holds it. The routes themselves are in routes.c. */
#pragma once

#include "api/http/query.h"
#include "api/http/reply.h"

/* uploads.c; path[0] is the upload's id */
Handler check_upload_create, handle_upload_create, handle_upload_list, handle_upload_show,
    handle_upload_delete;

/* preview.c */
Handler handle_upload_preview;

/* connections.c; path[0] is the connection's name */
Handler handle_connection_list, handle_connection_tables;

/* specs.c; path[0] is the spec's name */
Handler check_spec_save, handle_spec_save, handle_spec_list, handle_spec_show, handle_spec_delete;

/* The saved spec that the path and `version` mean, as it is shown. */
json_t *find_saved_spec(Request *request, Error *error);

/* jobs.c. Here and below, path[0] is a job's id or name; for a submit, that of a saved spec, if any */
Handler check_job_submit, handle_job_submit, handle_job_list, handle_job_show, handle_job_cancel,
    handle_job_delete;

/* results/outputs.c; path[1] is the output's name */
Handler handle_job_output, handle_job_problems, handle_job_cycles;

/* results/sifting.c; whether a whole output must be read before a row can be sent */
bool is_output_sifted(const Request *request);

/* results/browse.c */
Handler handle_job_nodes, handle_job_descendants, handle_job_ancestors, handle_job_common_ancestors;

/* results/tree.c */
Handler handle_job_tree;

/* lineage.c; a workflow and its macros are in `files`, in memory, in the order that they came */
Handler handle_job_lineage, handle_workflow_lineage;

/* health.c */
Handler handle_health, handle_readiness, handle_metrics, handle_storage;

/* web.c; path[0] is the file's name */
Handler handle_console_page, handle_console_file, handle_openapi, handle_step_list;
