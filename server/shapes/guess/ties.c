/* Files often state one tree several times: by id and by name, or with the grandparent beside the parent. So
 * each pair is resolved to the row of every row's parent. A pair covers another if the other's parents are
 * its own parents or their ancestors. Of two that cover each other, the one that links more rows is kept,
 * then the one whose ids repeat less, then the earlier. */
#include "shapes/guess/ties.h"

#include "graph/graph.h"
#include "shapes/ids.h"

enum { COMPARED_ROWS = 2048, MOST_CLIMBED = 32 };

typedef struct {
    uint32_t *parent_rows; /* NO_ROW for a top or an orphan */
    size_t linked;
    size_t ids;
} Drawing;

static bool link_rows(const Specimen *specimen, Arena *scratch, const Roles *roles, Drawing *out,
                      Error *error) {
    const Table *table = specimen->table;
    size_t rows = table->row_count;
    uint32_t *nodes = NEW(scratch, uint32_t, rows, error),
             *own_rows = nodes ? new_unset(scratch, rows, error) : NULL;
    Column ids, parents;
    Dictionary known;
    if (!own_rows || !column_spell(scratch, &table->columns[roles->id], rows, &ids, error) ||
        !column_spell(scratch, &table->columns[roles->parent], rows, &parents, error))
        return false;
    if (ids_are_whole(&ids, rows) && !drop_zero_fractions(specimen->task, scratch, &parents, rows, error))
        return false;
    if (!dictionary_start(&known, scratch, rows, error) ||
        !dictionary_add_column(&known, specimen->task, &ids, rows, nodes, error) ||
        !dictionary_find_column(&known, specimen->task, &parents, rows, out->parent_rows, error))
        return false;
    for (size_t row = rows; row-- > 0;)
        if (nodes[row] != NO_ROW)
            own_rows[nodes[row]] = (uint32_t)row;
    for (size_t row = 0; row < rows; row++) {
        uint32_t parent = out->parent_rows[row];
        out->parent_rows[row] = parent == NO_ROW || parent == nodes[row] ? NO_ROW : own_rows[parent];
        out->linked += out->parent_rows[row] != NO_ROW;
    }
    out->ids = known.count;
    return true;
}

static bool covers(const Drawing *wide, const Drawing *narrow, size_t rows) {
    size_t links = 0, covered = 0;
    for (size_t row = 0; row < rows; row += rows / COMPARED_ROWS + 1) {
        uint32_t wanted = narrow->parent_rows[row], above = wide->parent_rows[row];
        if (wanted == NO_ROW)
            continue;
        for (size_t climbed = 0; above != NO_ROW && above != wanted && climbed < MOST_CLIMBED; climbed++)
            above = wide->parent_rows[above];
        links++;
        covered += above == wanted;
    }
    /* Names that repeat lead a few rows astray. Between two columns of true ids, any difference counts. */
    return wide->linked && covered * 10 >= links * (narrow->ids < wide->ids ? 8 : 10);
}

static bool is_needless(const Drawing *drawings, size_t count, size_t index, size_t rows) {
    const Drawing *own = &drawings[index];
    for (const Drawing *other = drawings; other < drawings + count; other++) {
        if (other == own || !covers(other, own, rows))
            continue;
        if (!covers(own, other, rows) || other->linked > own->linked)
            return true;
        if (other->linked == own->linked &&
            (other->ids > own->ids || (other->ids == own->ids && other < own)))
            return true;
    }
    return false;
}

static void keep_needed(Pairs *pairs, const Drawing *drawings, size_t rows) {
    size_t kept = 0;
    for (size_t i = 0; i < pairs->count; i++) {
        if (is_needless(drawings, pairs->count, i, rows))
            continue;
        pairs->roles[kept] = pairs->roles[i];
        pairs->overlaps[kept++] = pairs->overlaps[i];
    }
    pairs->count = kept ? kept : pairs->count;
}

bool settle_ties(const Specimen *specimen, Pairs *pairs, Error *error) {
    if (pairs->count < 2 || pairs->are_suggestions)
        return true;
    size_t rows = specimen->table->row_count;
    Arena arena = arena_make(&specimen->task->budget);
    Drawing drawings[MAX_TIED] = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < pairs->count; i++) {
        Arena scratch = arena_make(&specimen->task->budget);
        drawings[i].parent_rows = NEW(&arena, uint32_t, rows, error);
        ok = drawings[i].parent_rows && link_rows(specimen, &scratch, &pairs->roles[i], &drawings[i], error);
        arena_free(&scratch);
    }
    if (ok)
        keep_needed(pairs, drawings, rows);
    arena_free(&arena);
    return ok;
}
