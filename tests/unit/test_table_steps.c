/* Refuses each allocation of a job that uses every table step, in turn. */
#include "tests/unit/engine.h"

#include <criterion/criterion.h>
#include <stdlib.h>

TestSuite(table_steps, .timeout = 300);

/* With single quotes for double ones. */
static const char SPEC[] =
    "{'steps': ["
    "{'name': 'a', 'op': 'read', 'upload': 'a'},"
    "{'name': 'b', 'op': 'read', 'upload': 'b'},"
    "{'name': 'full', 'op': 'join', 'left': 'a', 'right': 'b', 'type': 'full', 'condition': 'x + 1 = y'},"
    "{'name': 'look', 'op': 'join', 'left': 'full', 'right': 'b', 'type': 'lookup', 'keys': ['k'],"
    " 'pick': 'lowest'},"
    "{'name': 'many', 'op': 'union', 'inputs': ['look', 'a', 'b', 'look', 'look'], 'source_column': 's'},"
    "{'name': 'near', 'op': 'join', 'left': 'many', 'right': 'many', 'keys': [],"
    " 'condition': 'left.k BETWEEN right.k AND right.y'},"
    "{'name': 'best', 'op': 'join', 'left': 'near', 'right': 'many', 'keys': [], 'type': 'lookup',"
    " 'pick': 'lowest', 'order_by': 'y', 'condition': 'right.y IS NULL OR left.k <= right.y'},"
    "{'name': 'some', 'op': 'filter', 'input': 'best', 'condition': 'x > 0'},"
    "{'name': 'cut', 'op': 'split', 'input': 'some', 'column': 'tags', 'separator': '/'},"
    "{'name': 'once', 'op': 'distinct', 'input': 'cut', 'by': ['k', 'tags', 's']},"
    "{'name': 'pick', 'op': 'select', 'input': 'once', 'columns': ['k', 'tags', {'name': 'z', 'value': 'x * "
    "2'}]},"
    "{'name': 'sum', 'op': 'summarize', 'input': 'pick', 'by': ['k'], 'measures': ["
    " {'name': 'total', 'aggregate': 'sum', 'of': 'z'}, {'name': 'top', 'aggregate': 'max', 'of': 'tags'},"
    " {'name': 'kinds', 'aggregate': 'count_distinct', 'of': 'tags'},"
    " {'name': 'spread', 'aggregate': 'var_pop', 'of': 'z'}, {'name': 'all', 'aggregate': 'concat', 'of': "
    "'tags'}]},"
    "{'name': 'last', 'op': 'sort', 'input': 'sum', 'by': [{'column': 'total', 'descending': true}]}]}";

static const char RESULT[] = "k,total,top,kinds,spread,all\n"
                             "2,12,r,1,0,r,r\n"
                             "1.10,8,q,2,0,p,q,p,q\n"
                             "1.1,4,,0,0,\n";

/* Whether the job got as far as the refused allocation. */
static bool run_refusing(const char *spec, size_t allocation) {
    Engine *engine = malloc(sizeof *engine);
    engine_start(engine);
    engine_add_file(engine, "a", "a.csv", TEXT("k,x,tags\n1.10,1,p/q\n2,3,r\n1.1,1,\n"));
    engine_add_file(engine, "b", "b.csv", TEXT("k,y\n1.10,2\n2,4\n2,5\n.5,9\n"));
    engine->task.budget.fail_allocation = allocation;
    bool ok = engine_run(engine, spec);
    bool was_refused = engine->task.budget.allocations >= allocation;
    engine->task.budget.fail_allocation = 0;
    if (ok)
        cr_assert_str_eq(engine_output(engine, "result"), RESULT, "allocation %zu", allocation);
    else
        cr_assert(was_refused && engine->error.code == ERROR_MEMORY_LIMIT, "allocation %zu: %s", allocation,
                  engine->error.detail);
    engine_free(engine);
    free(engine);
    return was_refused;
}

Test(table_steps, a_refused_allocation_gives_the_memory_error_or_the_right_rows) {
    char spec[sizeof SPEC];
    size_t allocation = 1;
    for (size_t i = 0; i < sizeof SPEC; i++)
        spec[i] = SPEC[i] == '\'' ? '"' : SPEC[i];
    while (run_refusing(spec, allocation))
        allocation++;
    cr_assert_gt(allocation, 100);
}
