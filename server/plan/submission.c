#include "plan/submission.h"

#include "plan/plan_internal.h"

/* The short form's two steps. Each of its fields goes to the job, else to the first of them that has it. */
static const struct {
    const char *name;
    const char *op;
} SHORT_STEPS[] = {{"source", "read"}, {"tree", "expand"}};

enum { FOR_JOB = COUNT_OF(SHORT_STEPS) };

static const Option *find_field(const char *name, size_t *owner, Nearest *nearest) {
    *owner = FOR_JOB;
    for (size_t turn = 0; turn <= FOR_JOB; turn++, *owner = turn - 1) {
        const Option *option =
            *owner == FOR_JOB ? JOB_OPTIONS : step_type_find(SHORT_STEPS[*owner].op)->options;
        for (; option->name; option++) {
            if (option->kind == OPTION_INPUT || strcmp(option->name, "steps") == 0)
                continue;
            if (strcmp(option->name, name) == 0)
                return option;
            if (nearest)
                nearest_offer(nearest, option->name);
        }
    }
    return NULL;
}

static bool gives_parameter(const char *field) {
    return text_starts_with(text_of(field), TEXT(PARAMETER_PREFIX));
}

bool submission_takes_field(const char *name, Nearest *nearest) {
    size_t owner;
    return gives_parameter(name) || find_field(name, &owner, nearest) != NULL;
}

static bool refuse_field(const char *name, ErrorCode code, Error *error) {
    Nearest nearest = {.wanted = name};
    nearest_offer(&nearest, "steps");
    submission_takes_field(name, &nearest);
    error_set(error, code, "option \"%.*s\" does not exist", TEXT_ARG(text_of(name)));
    if (!error_hint_nearest(error, &nearest))
        error_hint(error, "Without \"steps\", a job takes the options of one read and one expand.");
    return false;
}

static bool is_read_as_file(const json_t *spec, const char *name) {
    const json_t *steps = json_object_get(spec, "steps");
    for (size_t i = 0; i < json_array_size(steps); i++) {
        const char *part = json_string_at(json_array_get(steps, i), "file");
        if (part && strcmp(part, name) == 0)
            return true;
    }
    return false;
}

static bool refuse_field_for_file(const char *name, Error *error) {
    error_set(error, ERROR_UNKNOWN_PARAMETER, "\"%.*s\" was sent as a field, but the spec reads it as a file",
              TEXT_ARG(text_of(name)));
    error_hint(error, "With curl, put @ before the path: -F '%.*s=@data.csv'.", TEXT_ARG(text_of(name)));
    return false;
}

static bool add_field(json_t *spec, const SpecField *field, Error *error) {
    size_t owner;
    const Option *option = find_field(field->name, &owner, NULL);
    if (!option && is_read_as_file(spec, field->name))
        return refuse_field_for_file(field->name, error);
    if (!option)
        return refuse_field(field->name, ERROR_UNKNOWN_PARAMETER, error);
    /* Forms send the fields that were left blank too. Only a list of values can mean the empty text. */
    if (field->is_from_form && !field->value.length && !(option->is_list && option->kind == OPTION_TEXT))
        return true;
    if (owner != FOR_JOB && json_object_get(spec, "steps")) {
        error_set(error, ERROR_INVALID_PARAMETER, "\"%s\" cannot be given beside a spec with \"steps\"",
                  field->name);
        error_hint(error, "Put it into the %s step.", SHORT_STEPS[owner].op);
        return false;
    }
    return option_set_from_text(option, spec, field->value, error);
}

static bool names_a_source(const json_t *read) {
    static const char *const SOURCES[] = {"file", "upload", "table", "rows", "job"};
    for (size_t i = 0; i < COUNT_OF(SOURCES); i++)
        if (json_object_get(read, SOURCES[i]))
            return true;
    return false;
}

static bool names_both_ends(const json_t *expand) {
    return json_object_get(expand, "parent") &&
           (json_object_get(expand, "id") || json_object_get(expand, "child"));
}

static bool unfold_short_form(json_t *spec, const Submission *submission, Error *error) {
    json_t *steps =
        json_pack("[{s:s, s:s}, {s:s, s:s, s:s}]", "name", SHORT_STEPS[0].name, "op", SHORT_STEPS[0].op,
                  "name", SHORT_STEPS[1].name, "op", SHORT_STEPS[1].op, "input", SHORT_STEPS[0].name);
    json_object_set_new(spec, "steps", steps);
    const char *key;
    json_t *value;
    void *next;
    json_object_foreach_safe (spec, next, key, value) {
        size_t owner = FOR_JOB;
        if (value != steps && !find_field(key, &owner, NULL)) {
            refuse_field(key, ERROR_UNKNOWN_OPTION, error);
            pointer_extend(error->pointer, sizeof error->pointer, "", key);
            return false;
        }
        if (owner != FOR_JOB) {
            json_object_set(json_array_get(steps, owner), key, value);
            json_object_del(spec, key);
        }
    }
    json_t *read = json_array_get(steps, 0);
    json_object_update_missing_new(json_array_get(steps, 1), json_pack("{s:s}", "on_ambiguous", "guess"));
    if (!names_both_ends(json_array_get(steps, 1)))
        json_object_update_missing_new(spec, json_pack("{s:s}", "shape", "auto"));
    if (names_a_source(read))
        return true;
    if (submission->is_being_saved) {
        json_object_set_new(read, "file", json_string("file"));
        return true;
    }
    if (submission->file_count) {
        json_object_set_new(read, "file", json_from_text(text_of(submission->files[0].part)));
        return true;
    }
    error_set(error, ERROR_INVALID_SPEC, "the job has no steps and nothing to read");
    error_hint(error,
               "Send a file (curl -F file=@org.csv), or give \"upload\", \"table\", \"rows\" or \"steps\".");
    return false;
}

/* A short form's faults are pointed at where the caller wrote them: "/steps/1/parent" is "/parent". */
static void point_at_short_form(char *pointer) {
    if (strncmp(pointer, "/steps/", strlen("/steps/")) == 0)
        memmove(pointer, pointer + strlen("/steps/0"), strlen(pointer + strlen("/steps/0")) + 1);
}

static bool bind_file(const Submission *submission, const Step *step, json_t *spec, bool *is_used,
                      Error *error) {
    const char *part = json_string_at(step->spec, "file");
    Nearest nearest = {.wanted = part};
    for (size_t i = 0; i < submission->file_count; i++) {
        if (strcmp(submission->files[i].part, part) == 0) {
            is_used[i] = true;
            json_object_set_new(spec, "upload", json_string(submission->files[i].upload_id));
            json_object_del(spec, "file");
            return true;
        }
        nearest_offer(&nearest, submission->files[i].part);
    }
    error_set(error, ERROR_UNKNOWN_UPLOAD, "the request has no file part \"%.*s\"", TEXT_ARG(text_of(part)));
    if (!error_hint_nearest(error, &nearest))
        error_hint(error, "Send it with the spec: curl -F spec=@spec.json -F '%.*s=@data.csv'.",
                   TEXT_ARG(text_of(part)));
    step_point(step, "file", error);
    return false;
}

static bool bind_files(const Submission *submission, Plan *plan, Arena *arena, Error *error) {
    if (submission->is_being_saved)
        return true;
    bool *is_used = NEW(arena, bool, submission->file_count, error);
    if (!is_used)
        return false;
    for (size_t i = 0; i < plan->step_count; i++) {
        json_t *spec = json_array_get(json_object_get(plan->spec, "steps"), i);
        if (json_object_get(spec, "file") && !bind_file(submission, &plan->steps[i], spec, is_used, error))
            return false;
    }
    for (size_t i = 0; i < submission->file_count; i++)
        if (!is_used[i]) {
            error_set(error, ERROR_INVALID_SPEC, "no step reads the file part \"%.*s\"",
                      TEXT_ARG(text_of(submission->files[i].part)));
            error_hint(error, "Name it in a read step's \"file\", or leave it out of the request.");
            return false;
        }
    return true;
}

/* Another name is refused rather than replaced, since the steps may use it to mean the spec's earlier jobs.
 */
static bool take_saved_name(json_t *spec, const char *name, Error *error) {
    const json_t *own = json_object_get(spec, "name");
    if (!own || json_is_null(own) || text_is(json_to_text(own), name)) {
        json_object_set_new(spec, "name", json_string(name));
        return true;
    }
    error_set(error, ERROR_INVALID_SPEC, "a spec that is saved as \"%s\" cannot have another \"name\"", name);
    error_hint(error, "Its jobs get the name that it is saved under, so leave \"name\" out.");
    error_point(error, "/name");
    return false;
}

static bool give_parameters(json_t *spec, const Submission *submission, Budget *budget, Error *error) {
    Arena scratch = arena_make(budget);
    Parameters declared;
    bool ok = parameters_read(spec, &scratch, &declared, error);
    arena_free(&scratch);
    for (size_t i = 0; ok && i < submission->field_count; i++) {
        const SpecField *field = &submission->fields[i];
        bool is_left_blank = field->is_from_form && !field->value.length;
        if (gives_parameter(field->name) && !is_left_blank)
            ok = parameters_assign(spec, field->name, field->value, error);
    }
    return ok && (submission->is_being_saved ? parameters_check_open : parameters_check_given)(spec, error);
}

static bool complete_spec(json_t *spec, const Submission *submission, Budget *budget, Error *error) {
    if (!json_is_object(spec) || json_is_exact(spec))
        return FAIL(error, ERROR_INVALID_SPEC, "the spec must be a JSON object");
    if (submission->saved_name && !take_saved_name(spec, submission->saved_name, error))
        return false;
    for (size_t i = 0; i < submission->field_count; i++)
        if (!gives_parameter(submission->fields[i].name) && !add_field(spec, &submission->fields[i], error))
            return false;
    if (!give_parameters(spec, submission, budget, error))
        return false;
    bool is_short = !json_object_get(spec, "steps");
    if (is_short && !unfold_short_form(spec, submission, error))
        return false;
    Arena arena = arena_make(budget);
    Plan plan;
    bool ok = plan_make(&plan, &arena, spec, error) && bind_files(submission, &plan, &arena, error);
    plan_free(&plan);
    arena_free(&arena);
    if (!ok && is_short) {
        point_at_short_form(error->pointer);
        for (size_t i = 0; i < error->item_count; i++)
            point_at_short_form(error->items[i].pointer);
    }
    return ok;
}

json_t *submission_to_spec(const Submission *submission, Budget *budget, Error *error) {
    json_t *spec = submission->spec.length ? json_parse(submission->spec, budget, error) : json_object();
    if (!spec && error->code == ERROR_MALFORMED_JSON)
        error_hint(error, "Look at line %llu of the spec.", (unsigned long long)error->row);
    if (spec && complete_spec(spec, submission, budget, error))
        return spec;
    json_decref(spec);
    return NULL;
}
