/* A file may nest a child in its parent, name it there by id, name the parent in the child, or do several of
 * these at once. All are read the same way:
 * 1. List each place where a node is written, be it a whole object or just its id. These are its mentions.
 * 2. Decide which mentions are the same node. Ids say so, if all have them and they are consistent. Otherwise
 *    each mention is a node, whose id is its path of labels or, where even that is not unique, its number.
 * 3. Write a row for each link, and for each node without a parent. A link that is written from both of its
 *    ends, or in two listings of one branch, counts once. */
#include "formats/json/flatten.h"

#include "base/hash.h"
#include "base/limits.h"
#include "formats/infer/infer.h"

enum { NODE_ID, PARENT_ID, LABEL, OWN_COLUMNS };

typedef struct {
    Text text;       /* NULL bytes if there is none */
    uint32_t column; /* that it came from, or NO_ROW */
    bool is_native;
} Cell;

typedef struct {
    Cell id;
    Cell label;
    uint32_t holder; /* the mention that it stands in; NO_ROW for one of the file's records */
    uint32_t row;    /* of its other values; NO_ROW if it is no object */
    uint32_t record; /* the number of the record that it is in */
    uint32_t node;
    LinkDirection direction; /* from its holder to it */
    bool refers;
    bool names_parent;
} Mention;

typedef struct {
    uint32_t mention; /* the one that describes it: a record if there is one, else the first */
    bool is_listed_as_child;
    uint64_t listing; /* a digest of its children, where it was first written with any */
} Node;

typedef struct {
    const Relations *relations;
    JsonCells *cells;
    Task *task;
    Arena *arena;
    RelativeStack stack;
    Mention *mentions;
    size_t count;
    size_t capacity;
    bool has_references;
    bool has_unsure_ids;

    Dictionary ids; /* numbered as the nodes are */
    Node *nodes;
    bool uses_own_ids;
    Dictionary links;       /* each is the bytes of its two nodes' numbers */
    uint32_t *link_holders; /* by link: the mention that it was first found in */
    Grid table;
} Flattening;

/* ---- Listing the mentions ---- */

static Cell find_cell(const JsonCells *cells, const char *key) {
    uint32_t column = key ? dictionary_find(&cells->keys, text_of(key)) : NO_ROW;
    if (column == NO_ROW)
        return (Cell){.column = NO_ROW};
    const GridColumn *found = &cells->grid->columns[column];
    size_t row = cells->grid->row_count - 1;
    return (Cell){found->cells[row], column, found->is_native && found->is_native[row]};
}

static void reverse(Relative *first, Relative *last) {
    for (; first < last; first++, last--) {
        Relative other = *first;
        *first = *last;
        *last = other;
    }
}

static bool read_object(Flattening *flat, Relative object, Mention *mention, Error *error) {
    JsonCells *cells = flat->cells;
    mention->row = (uint32_t)cells->grid->row_count;
    if (!grid_add_row(cells->grid, row_origin(cells->source, mention->record), error))
        return false;
    const char *key;
    json_t *value;
    json_object_foreach (object.value, key, value) {
        uint32_t number = dictionary_find(&flat->relations->keys, text_of(key));
        LinkDirection direction = number == NO_ROW ? LINK_NONE : flat->relations->by_key[number].direction;
        /* A nested child's parent is its holder, and a parent's children are not the point of naming it. */
        bool is_followed = direction == LINK_TO_CHILD
                               ? mention->direction != LINK_TO_PARENT && is_nested(value)
                               : mention->direction != LINK_TO_CHILD;
        Relative holding = {value, NULL, number, (uint32_t)flat->count};
        if (direction ? is_followed && !push_relatives(flat->arena, &flat->stack, holding, error)
                      : !json_cells_put(cells, key, value, error))
            return false;
    }
    Identity identity = identify(&cells->reading->options.json, object.value);
    mention->id = find_cell(cells, identity.id_key);
    mention->label = find_cell(cells, identity.label_key);
    flat->has_unsure_ids |= !identity.is_id_sure;
    if (!object.name || (mention->id.text.length && identity.is_label_sure))
        return true;
    Cell *named = identity.is_label_sure ? &mention->id : &mention->label;
    *named = (Cell){text_of(object.name), NO_ROW};
    return arena_keep(cells->grid->arena, &named->text, error);
}

static bool read_name(Flattening *flat, const json_t *value, Mention *mention, Error *error) {
    Cell *named = mention->refers ? &mention->id : &mention->label;
    named->is_native = !json_is_string(value);
    return json_cells_text(flat->cells, value, &named->text, error) &&
           arena_keep(flat->cells->grid->arena, &named->text, error);
}

static bool add_mention(Flattening *flat, Relative relative, uint32_t record, Error *error) {
    Relation relation = relative.key == NO_ROW ? (Relation){0} : flat->relations->by_key[relative.key];
    Mention mention = {{.column = NO_ROW},
                       {.column = NO_ROW},
                       relative.holder,
                       NO_ROW,
                       record,
                       .direction = relation.direction,
                       .refers = relation.refers || relation.direction == LINK_TO_PARENT};
    if (!(is_record(relative.value) ? read_object(flat, relative, &mention, error)
                                    : read_name(flat, relative.value, &mention, error)) ||
        !RESERVE(flat->arena, flat->mentions, flat->capacity, flat->count + 1, error))
        return false;
    flat->has_references |= mention.refers;
    if (mention.direction == LINK_TO_PARENT)
        flat->mentions[mention.holder].names_parent = true;
    flat->mentions[flat->count++] = mention;
    return true;
}

static bool list_mentions(void *context, json_t *record, uint64_t number, Error *error) {
    Flattening *flat = context;
    RelativeStack *stack = &flat->stack;
    for (Relative next = {record, NULL, NO_ROW, NO_ROW};; next = stack->items[--stack->count]) {
        size_t first = stack->count;
        if (!task_tick(flat->task, flat->count, error) ||
            !(json_is_array(next.value) ? push_relatives(flat->arena, stack, next, error)
                                        : add_mention(flat, next, (uint32_t)number, error)))
            return false;
        if (stack->count == 0)
            return true;
        reverse(stack->items + first, stack->items + stack->count - 1); /* so that they come off in order */
    }
}

/* ---- Finding the nodes ---- */

static Cell name_of(const Mention *mention) {
    return mention->id.text.length ? mention->id : mention->label;
}

static bool join_node(Flattening *flat, size_t index, Text id, Error *error) {
    size_t known = flat->ids.count;
    uint32_t *node = &flat->mentions[index].node;
    if (!task_tick(flat->task, index, error) || !dictionary_add(&flat->ids, id, node, error))
        return false;
    if (*node == known)
        flat->nodes[*node] = (Node){(uint32_t)index};
    return true;
}

/* Records come first, so that they describe their nodes. A reference may give a record's label for its id. */
static bool join_by_name(Flattening *flat, Error *error) {
    Dictionary labels;
    uint32_t *labelled = NEW(flat->arena, uint32_t, flat->count, error); /* by label: its node, if just one */
    if (!labelled || !dictionary_start(&labels, flat->arena, 16, error))
        return false;
    for (size_t i = 0; i < flat->count; i++) {
        const Mention *mention = &flat->mentions[i];
        size_t known = labels.count;
        uint32_t number;
        if (mention->refers)
            continue;
        if (!join_node(flat, i, name_of(mention).text, error) ||
            !dictionary_add(&labels, mention->label.text, &number, error))
            return false;
        labelled[number] = number == known || labelled[number] == mention->node ? mention->node : NO_ROW;
    }
    for (size_t i = 0; i < flat->count; i++) {
        const Mention *mention = &flat->mentions[i];
        if (!mention->refers)
            continue;
        Text name = name_of(mention).text;
        bool may_be_label = mention->row == NO_ROW || !mention->id.text.length;
        uint32_t label = may_be_label && dictionary_find(&flat->ids, name) == NO_ROW
                             ? dictionary_find(&labels, name)
                             : NO_ROW;
        if (label != NO_ROW && labelled[label] != NO_ROW)
            name = flat->ids.texts[labelled[label]];
        if (!join_node(flat, i, name, error))
            return false;
    }
    return true;
}

static uint64_t digest(const Flattening *flat, const Mention *mention) {
    const Grid *grid = flat->cells->grid;
    uint64_t sum = 1;
    for (size_t column = 0; mention->row != NO_ROW && column < grid->column_count; column++)
        sum = hash_integer(sum + hash_text(grid_cell(grid, mention->row, column)));
    return sum;
}

/* An id that is nested in several places is one node only if it has the same label in all of them, and the
 * same children in all that list any. */
static bool are_ids_consistent(Flattening *flat, bool *are_consistent, Error *error) {
    uint64_t *listings = NEW(flat->arena, uint64_t, flat->count, error);
    *are_consistent = !flat->has_unsure_ids;
    for (size_t i = flat->count; listings && *are_consistent && i-- > 0;) { /* children before their holder */
        const Mention *mention = &flat->mentions[i];
        Node *node = &flat->nodes[mention->node];
        if (!task_tick(flat->task, i, error))
            return false;
        if (mention->holder != NO_ROW)
            listings[mention->holder] += digest(flat, mention);
        node->listing = node->listing ? node->listing : listings[i];
        *are_consistent = text_equal(mention->label.text, flat->mentions[node->mention].label.text) &&
                          (!listings[i] || listings[i] == node->listing);
    }
    return listings != NULL;
}

/* Stops at the first mention whose path is missing, too long or taken. */
static bool join_by_path(Flattening *flat, Error *error) {
    for (size_t i = 0; i < flat->count && flat->ids.count == i; i++) {
        const Mention *mention = &flat->mentions[i];
        Text own = mention->label.text.length ? mention->label.text : mention->id.text;
        Text above = mention->holder == NO_ROW ? TEXT("") : flat->ids.texts[mention->holder];
        if (own.length == 0 || above.length + strlen(" > ") + own.length > MAX_ID_BYTES)
            break;
        const char *path = arena_format(flat->table.arena, error, "%.*s%s%.*s", (int)above.length,
                                        above.bytes, above.length ? " > " : "", (int)own.length, own.bytes);
        if (!path || !join_node(flat, i, text_of(path), error))
            return false;
    }
    return true;
}

static bool join_by_number(Flattening *flat, Error *error) {
    for (size_t i = 0; i < flat->count; i++) {
        const char *number = arena_format(flat->table.arena, error, "%zu", i + 1);
        if (!number || !join_node(flat, i, text_of(number), error))
            return false;
    }
    return true;
}

static bool forget_nodes(Flattening *flat, Error *error) {
    return dictionary_start(&flat->ids, flat->arena, flat->count, error);
}

static bool find_nodes(Flattening *flat, Error *error) {
    bool all_have_ids = true;
    for (size_t i = 0; i < flat->count; i++)
        all_have_ids &= flat->mentions[i].id.text.length > 0;
    if (!(flat->nodes = NEW(flat->arena, Node, flat->count, error)))
        return false;
    if (flat->has_references || all_have_ids) {
        if (!forget_nodes(flat, error) || !join_by_name(flat, error))
            return false;
        flat->uses_own_ids = flat->has_references || flat->ids.count == flat->count;
        if (!flat->uses_own_ids && !are_ids_consistent(flat, &flat->uses_own_ids, error))
            return false;
        if (flat->uses_own_ids)
            return true;
    }
    if (!forget_nodes(flat, error) || !join_by_path(flat, error))
        return false;
    return flat->ids.count == flat->count || (forget_nodes(flat, error) && join_by_number(flat, error));
}

/* ---- Writing the rows ---- */

static bool put_cell(Flattening *flat, size_t column, Cell cell, Error *error) {
    return !cell.text.bytes ||
           grid_put(&flat->table, flat->table.row_count - 1, column, cell.text, cell.is_native, error);
}

static const Mention *description_of(const Flattening *flat, const Mention *mention) {
    return &flat->mentions[flat->nodes[mention->node].mention];
}

static Cell id_of(const Flattening *flat, const Mention *mention) {
    return flat->uses_own_ids ? name_of(description_of(flat, mention))
                              : (Cell){flat->ids.texts[mention->node]};
}

/* One of a mention's other values: not its label, nor an id that is the node's. */
static Cell value_of(const Flattening *flat, const Mention *mention, size_t column) {
    const GridColumn *source = &flat->cells->grid->columns[column];
    if (mention->row == NO_ROW || !source->cells || column == mention->label.column ||
        (column == mention->id.column && flat->uses_own_ids))
        return (Cell){0};
    return (Cell){source->cells[mention->row],
                  .is_native = source->is_native && source->is_native[mention->row]};
}

/* A reference gives the values of its link, such as a quantity, and its record gives the rest. */
static bool write_row(Flattening *flat, const Mention *child, const Mention *parent, RowOrigin origin,
                      Error *error) {
    const Mention *whole = child->refers ? description_of(flat, child) : child;
    if (!grid_add_row(&flat->table, origin, error) || !put_cell(flat, NODE_ID, id_of(flat, child), error) ||
        !put_cell(flat, LABEL, whole->label, error) ||
        (parent && !put_cell(flat, PARENT_ID, id_of(flat, parent), error)))
        return false;
    for (size_t column = 0; column < flat->cells->grid->column_count; column++) {
        Cell own = value_of(flat, child, column);
        if (!put_cell(flat, OWN_COLUMNS + column, own.text.bytes ? own : value_of(flat, whole, column),
                      error))
            return false;
    }
    return true;
}

/* `is_first` says whether the mention's holder is the first to have its link. */
static bool claim_link(Flattening *flat, const Mention *mention, bool *is_first, Error *error) {
    uint32_t holder = flat->mentions[mention->holder].node;
    bool goes_down = mention->direction == LINK_TO_CHILD;
    uint32_t ends[] = {goes_down ? holder : mention->node, goes_down ? mention->node : holder};
    Text bytes = {(const char *)ends, sizeof ends};
    uint32_t link = dictionary_find(&flat->links, bytes);
    if (link == NO_ROW) {
        if (!arena_keep(flat->arena, &bytes, error) || !dictionary_add(&flat->links, bytes, &link, error))
            return false;
        flat->link_holders[link] = mention->holder;
    }
    *is_first = flat->link_holders[link] == mention->holder;
    return true;
}

static bool names_parent_of_record(const Flattening *flat, const Mention *mention) {
    return mention->direction == LINK_TO_PARENT && flat->mentions[mention->holder].holder == NO_ROW;
}

static bool write_mention(Flattening *flat, const Mention *mention, RowOrigin origin, Error *error) {
    bool is_described_here = mention->holder == NO_ROW || description_of(flat, mention) == mention;
    bool is_top =
        is_described_here && !mention->names_parent && !flat->nodes[mention->node].is_listed_as_child;
    /* A parent that is only an unknown id gets no row, so that its children are reported as orphans. */
    bool is_known = mention->holder == NO_ROW || mention->label.text.length;
    if (is_top && is_known && !write_row(flat, mention, NULL, origin, error))
        return false;
    if (mention->holder == NO_ROW)
        return true;
    bool is_kept = flat->ids.count == flat->count || names_parent_of_record(flat, mention);
    if (!is_kept && !claim_link(flat, mention, &is_kept, error))
        return false;
    const Mention *holder = &flat->mentions[mention->holder];
    return !is_kept ||
           (mention->direction == LINK_TO_CHILD ? write_row(flat, mention, holder, origin, error)
                                                : write_row(flat, holder, mention, origin, error));
}

static bool write_rows(Flattening *flat, Error *error) {
    if (!(flat->link_holders = NEW(flat->arena, uint32_t, flat->count, error)) ||
        !dictionary_start(&flat->links, flat->arena, 16, error))
        return false;
    /* What a record says of its own parents comes before what others say. */
    for (size_t i = 0; i < flat->count; i++) {
        const Mention *mention = &flat->mentions[i];
        bool is_first;
        flat->nodes[mention->node].is_listed_as_child |= mention->direction == LINK_TO_CHILD;
        if (!task_tick(flat->task, i, error) ||
            (names_parent_of_record(flat, mention) && !claim_link(flat, mention, &is_first, error)))
            return false;
    }
    bool is_one_record = flat->count && flat->mentions[0].record == flat->mentions[flat->count - 1].record;
    for (size_t i = 0; i < flat->count; i++) {
        uint32_t number = is_one_record ? (uint32_t)i + 1 : flat->mentions[i].record;
        if (!task_tick(flat->task, i * 16 + 15, error) ||
            !write_mention(flat, &flat->mentions[i], row_origin(flat->cells->source, number), error))
            return false;
    }
    return true;
}

/* Drops the columns that gave all their values to the id and the label. */
static bool name_table(Flattening *flat, Error *error) {
    static const char *const NAMES[] = {"node_id", "parent_id", "label"};
    Grid *table = &flat->table;
    const JsonCells *cells = flat->cells;
    Text *names = NEW(flat->arena, Text, OWN_COLUMNS + cells->keys.count, error);
    if (!names || !grid_widen(table, OWN_COLUMNS + cells->keys.count, error))
        return false;
    size_t kept = 0;
    for (size_t i = 0; i < table->column_count; i++) {
        bool is_used_up = i == LABEL || (i >= OWN_COLUMNS && cells->grid->columns[i - OWN_COLUMNS].cells);
        if (is_used_up && !table->columns[i].cells)
            continue;
        names[kept] = i < OWN_COLUMNS ? text_of(NAMES[i]) : cells->keys.texts[i - OWN_COLUMNS];
        table->columns[kept++] = table->columns[i];
    }
    table->column_count = kept;
    return grid_settle(table, error) && name_columns(cells->reading, table, names, false, error);
}

bool flatten_records(const RecordSource *source, const Relations *relations, JsonCells *cells, Error *error) {
    Flattening flat = {relations, cells, cells->reading->task, &cells->scratch,
                       .table.arena = cells->grid->arena};
    if (!records_visit(source, list_mentions, &flat, error) || !grid_settle(cells->grid, error))
        return false;
    if (!find_nodes(&flat, error) || !write_rows(&flat, error) || !name_table(&flat, error))
        return false;
    grid_release(cells->grid);
    *cells->grid = flat.table;
    return true;
}
