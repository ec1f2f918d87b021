/* The `join` step, in the order that it runs:
 *   keys.c, guess.c  settle which columns must be equal, and find each left row's group of right rows;
 *   ports.c          declares the columns;
 *   key_check.c      reports the keys that repeat, and guess_check.c holds guessed keys to the rows;
 *   condition/       narrows those groups by the condition's parts, and tests it on the pairs that are left;
 *   result.c         turns the matches into rows, and lookup.c chooses among a row's matches;
 *   near_miss.c      explains the matches that are missing. */
#pragma once

#include "steps/core/passing.h"
#include "steps/core/sort_keys.h"

enum { LEFT, RIGHT, JOIN_SIDES };
enum { PORT_RESULT, PORT_LEFT_UNMATCHED, PORT_RIGHT_UNMATCHED };

typedef enum { JOIN_LEFT, JOIN_INNER, JOIN_RIGHT, JOIN_FULL, JOIN_LOOKUP } JoinType;
typedef enum { EXPECT_ONE_TO_ONE, EXPECT_MANY_TO_ONE, EXPECT_ONE_TO_MANY, EXPECT_NOTHING } Expectation;

/* What a lookup makes of a row's several matches. */
typedef enum { PICK_FIRST, PICK_LOWEST, PICK_IF_EQUAL } LookupPick;

typedef struct {
    size_t columns[JOIN_SIDES];
} JoinKey;

/* A bound join. A run works on a copy, whose tables and condition have rows. */
typedef struct {
    StepRun *run; /* only in that copy */
    const Table *tables[JOIN_SIDES];
    JoinType type;
    Expectation expectation;
    LookupPick pick;
    bool nulls_match;
    bool refuses_near_misses;
    JoinKey *keys;
    size_t key_count;
    size_t key_capacity;
    const Expr *condition;
    SortKeys order; /* of `order_by`, over the right */
    size_t *twins;  /* by left column: the right key column that has its name, or NO_COLUMN */
} Join;

static inline const Column *join_key_column(const Join *join, size_t key, int side) {
    return &join->tables[side]->columns[join->keys[key].columns[side]];
}

static inline bool join_keeps_unmatched(const Join *join, int side) {
    if (side == LEFT)
        return join->type != JOIN_INNER && join->type != JOIN_RIGHT;
    return join->type == JOIN_RIGHT || join->type == JOIN_FULL;
}

/* Rows with equal keys need not match, so keys that repeat say little. */
static inline bool join_narrows_keys(const Join *join) {
    return join->condition || join->order.columns.count;
}

static inline bool join_expects_one(const Join *join, int side) {
    return join->expectation == EXPECT_ONE_TO_ONE ||
           join->expectation == (side == LEFT ? EXPECT_ONE_TO_MANY : EXPECT_MANY_TO_ONE);
}

MUST_USE bool join_check_keys(const Step *step, Error *error);
MUST_USE bool join_add_key(Arena *arena, Join *join, JoinKey key, Error *error);

/* From the option `keys`. Unknown columns are noted as misses. */
MUST_USE bool join_bind_keys(StepBinder *binder, Join *join, Error *error);

/* The step's `resolve`: guesses `keys` if the spec has none. */
MUST_USE bool join_resolve(StepRun *run, Error *error);

/* "Unit = unit_id, Year". */
void join_describe_keys(const Join *join, Buffer *out);

/* The right rows are the known ones, and the left rows are sought. */
MUST_USE bool join_match_keys(const Join *join, KeyMatch *out, Error *error);
bool join_finds_any_key(const Join *join, const KeyMatch *match);

/* Ends an error that says why the keys cannot be guessed. Returns false. */
bool join_ask_for_keys(const Join *join, Error *error);

/* Whether join_resolve went by names alone. */
bool join_keys_are_from_names(const Join *join);

/* Refuses keys that were guessed from names, if the condition or the rows speak against them. */
MUST_USE bool join_check_guess(const Join *join, const KeyMatch *match, Error *error);

/* Fills `summary.repeated_keys` and warns. Unless the join narrows its keys, it holds the keys to `expect`.
 */
MUST_USE bool join_check_repeats(const Join *join, const KeyMatch *match, Error *error);

/* The keys that repeat on one side. */
typedef struct {
    uint64_t values;
    uint64_t rows;
    const char *commonest; /* as join_add_key_text words it */
    uint64_t commonest_rows;
    RowOrigin origin; /* of its first row */
} RepeatedKeys;

/* The part of that which warns of some, or fails. */
MUST_USE bool join_report_repeats(const Join *join, int side, RepeatedKeys repeats, Error *error);

json_t *join_key_to_json(const Join *join, int side, size_t row);

typedef struct {
    const char *keys[JOIN_SIDES]; /* as join_add_key_text words them */
    RowOrigin origin;             /* of the left row */
    uint64_t right_row;           /* its number; 0 if it has none */
} NearMiss;

/* The two outcomes of the next. The second gives true. */
MUST_USE bool join_report_near_miss(const Join *join, NearMiss miss, bool has_matches, Error *error);
bool join_report_no_matches(const Join *join, const char *hint);

/* Warns `no_matches`, or reports a key that only just fails to match. */
MUST_USE bool join_report_misses(const Join *join, const KeyMatch *match, bool has_matches, Error *error);

/* A row's key as a message shows it: "007", or ("A", null). */
void join_add_key_text(const Join *join, int side, size_t row, Buffer *out);

/* The right rows that go with each left row. */
typedef struct {
    const uint32_t *groups; /* by left row, NO_ROW for none; NULL when each left row is its own group */
    size_t group_count;
    Members members;
    bool is_unique; /* every group has just one member */
    /* Matches that become no rows may be left out, once they have been counted and marked here. */
    uint64_t unlisted;
    bool *is_right_matched; /* may be NULL */
} Matches;

typedef struct {
    size_t first; /* in `members.rows` */
    size_t count;
} Span;

static inline Span matches_of(const Matches *matches, size_t left_row) {
    size_t group = matches->groups ? matches->groups[left_row] : left_row;
    if (group == NO_ROW)
        return (Span){0, 0};
    if (matches->is_unique)
        return (Span){group, 1};
    const uint32_t *starts = matches->members.starts;
    return (Span){starts[group], starts[group + 1] - starts[group]};
}

/* The pairs of rows that have equal keys and meet the condition, each left row's in right order. */
MUST_USE bool join_find_matches(const Join *join, const KeyMatch *match, Matches *out, Error *error);

/* In a join that narrows its keys, holds the matches to `expect`. */
MUST_USE bool join_check_matches(const Join *join, const Matches *matches, Error *error);

/* One left row's matches, while they are thinned. The first `kept` stay. */
typedef struct {
    uint32_t left;
    uint32_t *rights;
    size_t count;
    size_t kept;
} RowMatches;

static inline void keep_match(RowMatches *matches, size_t index) {
    if (index < matches->kept)
        return;
    uint32_t right = matches->rights[index];
    matches->rights[index] = matches->rights[matches->kept];
    matches->rights[matches->kept++] = right;
}

/* Keeps the matches from which a lookup takes its values, besides the first in right order, which is kept
 * already. Fails if the lookup would. */
MUST_USE bool join_keep_for_lookup(const Join *join, RowMatches *matches, Error *error);

/* Fills the result of a lookup in which some row has several matches. */
MUST_USE bool join_fill_lookup(const Join *join, const Matches *matches, Error *error);

MUST_USE bool join_declare_ports(StepBinder *binder, Join *join, Error *error);
MUST_USE bool join_fill_ports(const Join *join, const Matches *matches, bool *has_matches, Error *error);
