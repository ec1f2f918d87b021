/* An indented list: a row's parent is the nearest row above it, or below it, with a smaller depth. The rows
 * directly under a row are its listing. A bill of materials lists an assembly at each use, so where ids are
 * values one node can have several listings. The first gives the result its rows, and each later one must say
 * the same. */
#include "graph/graph.h"
#include "shapes/code_tree.h"
#include "steps/nest/nest.h"

#include <inttypes.h>

enum { NO_DEPTH = -1 };

/* Numbered depths go up by one, unless another step has this many more votes, as 2, 4, 6 may. */
enum { LEAD_FOR_OTHER_STRIDE = 3 };

typedef struct {
    uint32_t parent_row;
    uint32_t child_count;
    uint32_t next_repeat; /* the next row of the result with its entry; 0 for none */
} Line;

typedef struct {
    Nest *nest;
    int64_t *depths; /* by row; NO_DEPTH for one that holds no node */
    int64_t lowest;
    int64_t stride; /* how much deeper a child is than its parent */
    bool parents_are_below;
    uint32_t *last_rows;      /* by entry: where it was last listed */
    Line *lines;              /* by row */
    uint32_t *first_listings; /* by node: the first row that has rows under it, or NO_ROW */
} List;

static const Column *depth_source(const Nest *nest) {
    return nest->bound->depth_column == NO_COLUMN ? nest_column(nest, 0)
                                                  : &nest->input->columns[nest->bound->depth_column];
}

static bool parse_depth(const Nest *nest, Text depth, int64_t *out) {
    const json_t *names = json_object_get(nest->run->spec, "depth_names");
    for (size_t i = 0; i < json_array_size(names); i++) {
        *out = (int64_t)i;
        if (text_equal(depth, json_to_text(json_array_get(names, i))))
            return true;
    }
    return !json_array_size(names) && depth_parse(depth, out);
}

static bool read_depth(const Nest *nest, size_t row, Text label, int64_t *out, Error *error) {
    const Column *column = depth_source(nest);
    char spelling[VALUE_TEXT_SIZE];
    Text depth = text_trim_any(column_spelling(column, row, spelling));
    *out = NO_DEPTH;
    if (label.length ? parse_depth(nest, depth, out) : !depth.length)
        return true;
    if (!label.length) {
        column = nest_column(nest, 0);
        error_set(error, ERROR_INVALID_VALUE, "a row of the list has a depth but no label");
        error_hint(error, "Fill the cell, or leave such rows out with a filter step.");
    } else if (!depth.length) {
        error_set(error, ERROR_INVALID_VALUE, "\"%.*s\" has no depth", TEXT_ARG(label));
        error_hint(error, "Fill the cell, give it a default with a select step, or filter the row out.");
    } else if (json_array_size(json_object_get(nest->run->spec, "depth_names"))) {
        error_set(error, ERROR_INVALID_VALUE, "the depth \"%.*s\" is not in \"depth_names\"",
                  TEXT_ARG(depth));
        error_hint(error, "Add it there, in its place from the top down.");
    } else {
        error_set(error, ERROR_INVALID_VALUE, "the depth \"%.*s\" is not a whole number from 0 up",
                  TEXT_ARG(depth));
        error_hint(error, "For outline numbers such as 1.2.3, name the column as \"code\". For the names of "
                          "levels, set \"depth_names\".");
    }
    error_locate(error, nest_locate(nest, row, column));
    return false;
}

/* The characters of white space that `cell` has before its `label`. */
static int64_t measure_indent(Text cell, Text label) {
    int64_t count = 0;
    for (size_t at = 0; label.length && cell.bytes + at < label.bytes; count++)
        text_next_character(cell, &at);
    return label.length ? count : NO_DEPTH;
}

/* A majority vote, in which each step down to a child takes part. */
static void vote_for_stride(List *list, int64_t stride, size_t *lead) {
    if (!*lead)
        list->stride = stride;
    *lead = stride == list->stride ? *lead + 1 : *lead - 1;
}

/* The row that comes at this turn, when parents come before their children. */
static uint32_t row_at(const List *list, size_t turn) {
    return (uint32_t)(list->parents_are_below ? list->nest->input->row_count - 1 - turn : turn);
}

static bool read_depths(List *list, Error *error) {
    const Nest *nest = list->nest;
    bool is_numbered = nest->bound->depth_column != NO_COLUMN;
    int64_t above = INT64_MAX;
    size_t lead = 0;
    list->lowest = INT64_MAX;
    for (size_t turn = 0; turn < nest->input->row_count; turn++) {
        size_t row = row_at(list, turn);
        char spelling[VALUE_TEXT_SIZE];
        Text cell = column_spelling(nest_column(nest, 0), row, spelling), label = text_trim_any(cell);
        int64_t depth = nest_skips(nest, row) ? NO_DEPTH : measure_indent(cell, label);
        if (!task_tick(nest->run->task, row, error) ||
            (is_numbered && !nest_skips(nest, row) && !read_depth(nest, row, label, &depth, error)))
            return false;
        list->depths[row] = depth;
        if (depth == NO_DEPTH)
            continue;
        if (depth < list->lowest)
            list->lowest = depth;
        if (depth > above)
            vote_for_stride(list, depth - above, &lead);
        above = depth;
    }
    if (is_numbered && lead < LEAD_FOR_OTHER_STRIDE)
        list->stride = 1;
    return true;
}

/* Finds each row's parent, and gives the rows in the order of an ordinary list. Where parents are below, each
 * moves up to stand before the first row under it, so that siblings keep their order. */
static uint32_t *order_rows_by_parent(List *list, size_t *count, Error *error) {
    StepRun *run = list->nest->run;
    size_t rows = list->nest->input->row_count, length = 0;
    uint32_t *trail = NEW(run->scratch, uint32_t, rows, error);
    uint32_t *order = trail ? NEW(run->scratch, uint32_t, rows, error) : NULL;
    if (!order)
        return NULL;
    *count = 0;
    for (size_t turn = 0; turn <= rows; turn++) {
        uint32_t row = row_at(list, turn);
        if (!task_tick(run->task, turn, error))
            return NULL;
        if (turn < rows && list->depths[row] == NO_DEPTH)
            continue;
        for (; length && (turn == rows || list->depths[trail[length - 1]] >= list->depths[row]); length--)
            if (list->parents_are_below)
                order[rows - ++*count] = trail[length - 1];
        if (turn == rows)
            break;
        list->lines[row].parent_row = length ? trail[length - 1] : NO_ROW;
        trail[length++] = row;
        if (!list->parents_are_below)
            order[(*count)++] = row;
    }
    return list->parents_are_below ? order + rows - *count : order;
}

static bool report_skip(const List *list, size_t row, uint32_t parent_row, Text label, Error *error) {
    const Nest *nest = list->nest;
    int64_t depth = list->depths[row];
    if (parent_row == NO_ROW ? depth == list->lowest : depth - list->depths[parent_row] == list->stride)
        return true;
    Warning warning = {.hint = "A row above it may be missing, or its depth may be wrong.",
                       .location = nest_locate(nest, row, depth_source(nest))};
    if (parent_row == NO_ROW)
        return nest_report(nest, FLAW_SKIPPED_LEVEL, warning, error,
                           "\"%.*s\" at depth %" PRId64 " has no shallower row above it, so it became a root",
                           TEXT_ARG(label), depth);
    return nest_report(nest, FLAW_SKIPPED_LEVEL, warning, error,
                       "\"%.*s\" at depth %" PRId64 " went under \"%.*s\" at depth %" PRId64, TEXT_ARG(label),
                       depth, TEXT_ARG(nest->entries[nest->row_entries[parent_row]].label),
                       list->depths[parent_row]);
}

static const NestEntry *entry_of(const List *list, size_t row) {
    return &list->nest->entries[list->nest->row_entries[row]];
}

/* A label that one listing repeats gets a further row in the result, for its quantity. In a later listing,
 * the second such line answers to the second of the first listing, and so on. */
static bool note_repeat(const List *list, uint32_t row, Error *error) {
    Nest *nest = list->nest;
    uint32_t parent_row = list->lines[row].parent_row, last_row = list->last_rows[nest->row_entries[row]];
    if (nest->shown_rows[row] == row ||
        (parent_row != NO_ROW && list->lines[last_row].parent_row != parent_row))
        return true;
    const char *hint = "The rows are one node. To add their quantities up, give \"expand\" a \"weight\" and "
                       "\"duplicate_weights\": \"sum\".";
    task_warn(nest->run->task, (Warning){"duplicate_id", hint, nest_locate(nest, row, nest_column(nest, 0))},
              "\"%.*s\" is listed twice in one place", TEXT_ARG(entry_of(list, row)->label));
    if (parent_row == NO_ROW)
        return true;
    uint32_t *next = &list->lines[nest->shown_rows[last_row]].next_repeat;
    if (!*next) {
        if (!RESERVE(nest->run->scratch, nest->repeats, nest->repeat_capacity, nest->repeat_count + 1, error))
            return false;
        *next = nest->repeats[nest->repeat_count++] = row;
    }
    nest->shown_rows[row] = *next;
    return true;
}

static bool place_row(List *list, uint32_t row, Error *error) {
    Nest *nest = list->nest;
    char spelling[VALUE_TEXT_SIZE];
    Text label = text_trim_any(column_spelling(nest_column(nest, 0), row, spelling));
    uint32_t parent_row = list->lines[row].parent_row;
    uint32_t entry = parent_row == NO_ROW ? NO_ROW : nest->row_entries[parent_row];
    if (parent_row != NO_ROW) {
        uint32_t *first = &list->first_listings[nest->entries[entry].node];
        *first = *first == NO_ROW ? parent_row : *first;
        list->lines[parent_row].child_count++;
    }
    if (!report_skip(list, row, parent_row, label, error) ||
        !tree_descend(nest, &entry, label, 0, row, error))
        return false;
    tree_end_row(nest, row, entry);
    if (!note_repeat(list, row, error))
        return false;
    list->last_rows[entry] = row;
    return true;
}

static uint32_t first_listing(const List *list, uint32_t row) {
    return list->first_listings[entry_of(list, row)->node];
}

static bool is_in_later_listing(const List *list, uint32_t row) {
    uint32_t parent_row = list->lines[row].parent_row;
    return list->depths[row] != NO_DEPTH && parent_row != NO_ROW &&
           first_listing(list, parent_row) != parent_row;
}

/* Ends an error that says how the listing of `row` differs from the first. */
static bool refuse_listing(const List *list, uint32_t row, const Column *column, Error *error) {
    const Nest *nest = list->nest;
    Task *task = nest->run->task;
    uint32_t listing = list->lines[row].parent_row;
    error_prefix(error, "the listings of \"%.*s\" in rows %" PRIu64 " and %" PRIu64 " differ: ",
                 TEXT_ARG(entry_of(list, listing)->label),
                 table_row_number(task, nest->input, first_listing(list, listing)),
                 table_row_number(task, nest->input, listing));
    error_hint(error, "Correct one of them, or set \"ids\" to \"path\" to keep each use apart.%s",
               column ? " If the column belongs to one use, as a total does, drop it before this step." : "");
    error_locate(error, nest_locate(nest, row, column));
    step_point(nest->run->step, "ids", error);
    return false;
}

static bool check_same_lines(const List *list, Error *error) {
    const Nest *nest = list->nest;
    for (uint32_t row = 0; row < nest->input->row_count; row++) {
        if (!task_tick(nest->run->task, row, error))
            return false;
        if (!is_in_later_listing(list, row))
            continue;
        uint32_t listing = list->lines[row].parent_row;
        uint32_t count = list->lines[listing].child_count,
                 first_count = list->lines[first_listing(list, listing)].child_count;
        if (nest->shown_rows[row] == row)
            error_set(error, ERROR_LISTINGS_DIFFER, "the first lacks this line of \"%.*s\"",
                      TEXT_ARG(entry_of(list, row)->label));
        else if (count < first_count)
            error_set(error, ERROR_LISTINGS_DIFFER, "the second has only %u of %u lines", count, first_count);
        else
            continue;
        return refuse_listing(list, row, NULL, error);
    }
    return true;
}

/* Line numbers and outline numbers differ between any two listings, and say nothing of the assembly. */
static bool numbers_the_lines(const Nest *nest, const Column *column, bool *out, Error *error) {
    size_t rows = nest->input->row_count;
    Groups groups;
    if (!keys_group(nest->run->task, nest->run->scratch, column, 1, rows, &groups, error))
        return false;
    *out = groups.count == rows;
    for (size_t row = 1; *out && type_is_number(column->type) && row < rows; row++) {
        Value above = column_value(column, row - 1), value = column_value(column, row);
        *out = above.is_null || value.is_null || value_compare(above, value) < 0;
    }
    return true;
}

static bool check_same_values(const List *list, const Column *column, Error *error) {
    const Nest *nest = list->nest;
    for (uint32_t row = 0; row < nest->input->row_count; row++) {
        if (!task_tick(nest->run->task, row, error))
            return false;
        if (!is_in_later_listing(list, row) || keys_equal(column, nest->shown_rows[row], row))
            continue;
        bool is_excused;
        if (!numbers_the_lines(nest, column, &is_excused, error))
            return false;
        if (is_excused)
            return true;
        char scratch[2][VALUE_TEXT_SIZE];
        Text first = column_spelling(column, nest->shown_rows[row], scratch[0]);
        Text second = column_spelling(column, row, scratch[1]);
        error_set(error, ERROR_LISTINGS_DIFFER, "the \"%s\" of \"%.*s\" is \"%.*s\" and \"%.*s\"",
                  column->name, TEXT_ARG(entry_of(list, row)->label), TEXT_ARG(first), TEXT_ARG(second));
        return refuse_listing(list, row, column, error);
    }
    return true;
}

static bool check_listings(const List *list, Error *error) {
    const Nest *nest = list->nest;
    if (!check_same_lines(list, error))
        return false;
    for (size_t i = 0; i < nest->input->column_count; i++)
        if (!nest_draws_with(nest->bound, i) && !check_same_values(list, &nest->input->columns[i], error))
            return false;
    return true;
}

bool nest_read_list(Nest *nest, Error *error) {
    StepRun *run = nest->run;
    size_t rows = nest->input->row_count;
    List list = {nest,
                 .depths = NEW(run->scratch, int64_t, rows, error),
                 .parents_are_below = option_flag(run->spec, "parents_below", false),
                 .last_rows = NEW(run->scratch, uint32_t, rows, error),
                 .lines = NEW(run->scratch, Line, rows, error),
                 .first_listings = new_unset(run->scratch, rows, error)};
    if (!list.depths || !list.last_rows || !list.lines || !list.first_listings || !read_depths(&list, error))
        return false;
    size_t count;
    const uint32_t *order = order_rows_by_parent(&list, &count, error);
    if (!order)
        return false;
    for (size_t i = 0; i < count; i++)
        if (!task_tick(run->task, i, error) || !place_row(&list, order[i], error))
            return false;
    return !nest->bound->ids_are_values || check_listings(&list, error);
}
