/* From a checked spec to a queued job. What can be refused without running anything is refused here. */
#include "jobs/service_internal.h"

#include "base/json.h"
#include "plan/plan.h"
#include "steps/expand/expand.h"
#include "store/external/targets.h"
#include "store/records/notices.h"

#include <ctype.h>

/* An option of a step's source. */
static const char *read_option(const Step *step, const char *option) {
    if (step_earlier_job(step) && strcmp(option, "job") == 0)
        return step_earlier_job(step);
    return step->input_count == 0 ? json_string_at(step->spec, option) : NULL;
}

static bool check_engine(const Connections *connections, const char *name, Error *error) {
    const Connection *engine = connections_find(connections, name, error);
    if (engine && engine->trino && engine->is_writable)
        return true;
    if (engine) {
        error_set(error, ERROR_UNSUPPORTED_ON_ENGINE, "connection \"%s\" cannot be an engine, since it is %s",
                  name, engine->trino ? "only for reading" : "not a Trino");
        error_hint(error, "The operator names an engine with ESPALIER_TARGET_<NAME>=trino://….");
    }
    error_point(error, "/engine");
    return false;
}

static bool check_target(const Connections *connections, const Output *output, Error *error) {
    const Target *target = output->target;
    const char *option = "connection";
    if (target_connection_check(connections, target->connection, error)) {
        option = target->as_view                ? "as"
                 : target->mode > TARGET_APPEND ? "mode"
                 : target->within.count         ? "within"
                 : target->adds_new_columns     ? "new_columns"
                                                : NULL;
        if (!option || !connections_find(connections, target->connection, error)->trino)
            return true;
        error_set(error, ERROR_UNSUPPORTED_ON_ENGINE, "a target on a Trino cannot have this \"%s\"", option);
        error_hint(error, "It is a table, which is created, replaced as a whole or appended to.");
    }
    error_point(error, "/outputs/%s/target/%s", output->name, option);
    return false;
}

static bool check_connections(const Plan *plan, const Connections *connections, Error *error) {
    if (plan->engine && !check_engine(connections, plan->engine, error))
        return false;
    for (const Step *step = plan->steps; step < plan->steps + plan->step_count; step++) {
        const char *name = read_option(step, "connection");
        if (name && !connections_find(connections, name, error)) {
            step_point(step, "connection", error);
            return false;
        }
    }
    for (const Output *output = plan->outputs; output < plan->outputs + plan->output_count; output++)
        if (output->target && !check_target(connections, output, error))
            return false;
    return true;
}

static bool check_upload_ids(const Plan *plan, Error *error) {
    for (const Step *step = plan->steps; step < plan->steps + plan->step_count; step++) {
        const char *id = read_option(step, "upload");
        if (id && !is_uuid(text_of(id))) {
            upload_fail_unknown(id, error);
            step_point(step, "upload", error);
            return false;
        }
    }
    return true;
}

static bool check_webhooks(const Plan *plan, const Webhooks *webhooks, Error *error) {
    const json_t *names = json_object_get(plan->spec, "notify");
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        /* An empty name is a form's field that was left blank. */
        if (*name && !webhooks_check_name(webhooks, name, error)) {
            error_point(error, "/notify/%zu", i);
            return false;
        }
    }
    return true;
}

static bool make_checked_plan(const Settings *settings, json_t *spec, Plan *plan, Arena *arena,
                              Error *error) {
    return plan_make(plan, arena, spec, error) && check_connections(plan, &settings->connections, error) &&
           check_webhooks(plan, &settings->webhooks, error) && check_upload_ids(plan, error);
}

bool service_check_spec(Service *service, json_t *spec, Error *error) {
    Arena arena = arena_make(NULL);
    Plan plan;
    bool ok = make_checked_plan(service->settings, spec, &plan, &arena, error);
    plan_free(&plan);
    arena_free(&arena);
    return ok;
}

static const char *finish_list(Buffer *list, Error *error) {
    return buffer_check(list, error) ? buffer_string(list) : NULL;
}

/* The ids that `read` steps give for `option`, separated by commas. */
static const char *list_ids(const Plan *plan, const char *option, Arena *arena, Error *error) {
    Buffer ids = buffer_make(arena);
    for (const Step *step = plan->steps; step < plan->steps + plan->step_count; step++) {
        const char *id = read_option(step, option);
        if (is_uuid(text_of(id)))
            buffer_format(&ids, "%s%s", ids.length ? "," : "", id);
    }
    return finish_list(&ids, error);
}

/* A dry run changes nothing, so nobody is told of it. */
static bool list_webhooks(const Plan *plan, const Webhooks *webhooks, Arena *arena, NewJob *job,
                          Error *error) {
    Buffer names = buffer_make(arena);
    for (size_t i = 0; !plan->is_dry_run && i < webhooks->count; i++) {
        const char *name = webhooks->items[i].name;
        if (option_lists(plan->spec, "notify", name) || strcmp(name, OPENLINEAGE_WEBHOOK) == 0)
            buffer_format(&names, "%s%s", names.length ? "," : "", name);
    }
    job->notify = finish_list(&names, error);
    return job->notify != NULL;
}

/* Two spellings of one table may get different keys. Their jobs then race, and the target's markers refuse
 * the earlier one if it comes second. */
static void add_order_key(Buffer *keys, TargetMode mode, const Target *target) {
    buffer_format(keys, "%s%s %s ", keys->length ? "," : "", TARGET_MODE_NAMES[mode], target->connection);
    for (const char *at = target->table; *at; at++)
        if (*at != '"' && *at != ',')
            buffer_add_byte(keys, (char)tolower((unsigned char)*at));
}

/* A diff against a name waits for the earlier jobs of that name, so that two nights which are submitted
 * together are not both compared with the one before them. */
static void add_name_keys(const Plan *plan, Buffer *keys, Buffer *waits_for) {
    if (plan->name && !plan->is_dry_run)
        buffer_format(keys, "%sname %s", keys->length ? "," : "", plan->name);
    for (const Step *step = plan->steps; !plan->is_dry_run && step < plan->steps + plan->step_count; step++) {
        const char *job = step_earlier_job(step);
        Text name = {job, job ? strcspn(job, "@") : 0};
        if (is_job_name(name))
            buffer_format(waits_for, "%sname %.*s", waits_for->length ? "," : "", TEXT_ARG(name));
    }
}

/* A job waits for the earlier ones that write its targets, with two exceptions. Two appends give the same
 * rows in either order, and of two replaces only the later one matters. A replace of only some rows is
 * ordered as a sync is. */
static bool list_order_keys(const Plan *plan, Arena *arena, NewJob *job, Error *error) {
    Buffer keys = buffer_make(arena), waits_for = buffer_make(arena);
    for (size_t i = 0; !plan->is_dry_run && i < plan->output_count; i++) {
        const Target *target = plan->outputs[i].target;
        if (!target)
            continue;
        TargetMode mode = target->within.count ? TARGET_SYNC : target->mode;
        add_order_key(&keys, mode, target);
        for (TargetMode earlier = 0; TARGET_MODE_NAMES[earlier]; earlier++)
            if (earlier != mode || (earlier != TARGET_APPEND && earlier != TARGET_REPLACE))
                add_order_key(&waits_for, earlier, target);
    }
    add_name_keys(plan, &keys, &waits_for);
    job->order_keys = finish_list(&keys, error);
    job->waits_for = finish_list(&waits_for, error);
    return job->order_keys && job->waits_for;
}

static void point_at_missing_upload(const Plan *plan, Error *error) {
    for (const Step *step = plan->steps; step < plan->steps + plan->step_count; step++) {
        const char *id = read_option(step, "upload");
        if (id && strcasestr(error->detail, id)) {
            step_point(step, "upload", error);
            return;
        }
    }
}

/* A hash of the spec. A file that is sent again gets a new id, so its own hash stands in for that. */
static bool take_fingerprint(const JobRequest *request, Arena *arena, NewJob *job, Error *error) {
    const Text marker = TEXT("\"upload\":\"");
    Buffer hashed = buffer_make(arena);
    for (Text rest = job->spec, piece; text_next_piece(&rest, marker, &piece);) {
        for (size_t i = 0; i < request->upload_count; i++) {
            if (text_starts_with(piece, text_of(request->uploads[i].id))) {
                buffer_add(&hashed, (Text){request->uploads[i].sha256, SHA256_HEX_SIZE});
                piece = text_slice(piece, UUID_SIZE - 1, piece.length);
            }
        }
        buffer_add(&hashed, piece);
        buffer_add(&hashed, marker);
    }
    char *fingerprint = buffer_check(&hashed, error) ? NEW(arena, char, SHA256_HEX_SIZE, error) : NULL;
    job->fingerprint = fingerprint;
    return fingerprint && sha256_in_hex(buffer_text(&hashed), fingerprint, error);
}

static bool describe_job(const JobRequest *request, const Plan *plan, Arena *arena, NewJob *job,
                         Error *error) {
    Buffer spec = buffer_make(arena), own_uploads = buffer_make(arena);
    json_write(&spec, plan->spec);
    for (size_t i = 0; i < request->upload_count; i++)
        buffer_format(&own_uploads, "%s%s", i ? "," : "", request->uploads[i].id);
    *job = (NewJob){.name = plan->name,
                    .is_dry_run = plan->is_dry_run,
                    .spec = buffer_text(&spec),
                    .idempotency_key = request->idempotency_key,
                    .spec_version = request->spec_version,
                    .keep_runs = plan->keep_runs,
                    .uploads = list_ids(plan, "upload", arena, error),
                    .own_uploads = finish_list(&own_uploads, error),
                    .read_jobs = list_ids(plan, "job", arena, error)};
    if (!buffer_check(&spec, error) || !job->uploads || !job->own_uploads || !job->read_jobs)
        return false;
    return list_order_keys(plan, arena, job, error) &&
           (!job->idempotency_key || take_fingerprint(request, arena, job, error));
}

static bool enqueue(Service *service, NewJob *wanted, JobRef *job, bool *is_new, Error *error) {
    if (!service_check_room(service, error))
        return false;
    wanted->max_queued = service->settings->max_queued;
    Db *db = pool_take(service->request_pool, NULL, error);
    bool ok = db && queue_submit(db, wanted, job, is_new, error);
    pool_give(service->request_pool, db);
    return ok;
}

bool service_submit(Service *service, const JobRequest *request, JobRef *job, bool *is_new, Error *error) {
    Arena arena = arena_make(NULL);
    Plan plan = {0};
    NewJob wanted;
    *is_new = false;
    bool ok = make_checked_plan(service->settings, request->spec, &plan, &arena, error);
    if (ok) {
        ok = describe_job(request, &plan, &arena, &wanted, error) &&
             list_webhooks(&plan, &service->settings->webhooks, &arena, &wanted, error) &&
             enqueue(service, &wanted, job, is_new, error);
        if (!ok && error->code == ERROR_UNKNOWN_UPLOAD)
            point_at_missing_upload(&plan, error);
    }
    plan_free(&plan);
    arena_free(&arena);
    if (ok && *is_new) {
        pthread_mutex_lock(&service->monitor.lock);
        service->counters.submitted++;
        pthread_mutex_unlock(&service->monitor.lock);
        log_fields(LOG_INFO, "job queued", &(LogField){"job_id", job->id}, 1);
    }
    return ok;
}
