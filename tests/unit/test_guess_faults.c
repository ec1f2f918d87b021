/* Fails each allocation of a guess in turn. The short form must give the same tree, or `memory_limit`. */
#include "tests/unit/engine.h"

#include <criterion/criterion.h>

TestSuite(guess_faults, .timeout = 900);

static const char SPEC[] =
    "{\"shape\": \"auto\", \"steps\": [{\"name\": \"source\", \"op\": \"read\", \"upload\": \"file\"},"
    " {\"name\": \"tree\", \"op\": \"expand\", \"input\": \"source\"}]}";

static const char *const FILES[] = {
    "id,name,parent\n10,All,<root>\n11,Food,All (10)\n12,Tea,Food (11)\n13,Toys,All (10)\n",
    "name,parent 1,parent 2\nAll,,\nFood,All,\nTea,Food,All\nToys,All,\n",
    "Item,Part\nBike,Wheel\n,Seat\n,Bell\nWheel,Spoke\n,Rim\n",
    "Region,Country\nEurope,France\nEurope,Spain\nEurope Total,\nAsia,Japan\nAsia,India\n",
    "path\n1 - Food\n2 - Food > Tea\n3 - Food > Tea > Green\n4 - Food > Bread\n",
    "Task,Days\n1 Build,1\n1.1 Dig,2\n1.2 Pour,3\n1.2.1 Mix,4\n2 Sell,5\n2.1 List,6\n",
    "Line,Amount\n    Goods,70\n    Services,30\n  Revenue,100\n  Costs,-50\nProfit,50\n",
};

/* Adds the nodes and warnings to `answer` if the job succeeds, and returns how many allocations it asked for.
 */
static size_t guess_with_fault(const char *file, size_t allocation, Buffer *answer) {
    Engine engine;
    engine_start(&engine);
    engine.task.budget.fail_allocation = allocation;
    engine_add_file(&engine, "file", "file.csv", text_of(file));
    const char *nodes = engine_run(&engine, SPEC) ? engine_output(&engine, "nodes") : NULL;
    if (nodes) {
        buffer_add_string(answer, nodes);
        json_write(answer, engine.task.warnings);
    } else {
        cr_expect_eq(engine.error.code, ERROR_MEMORY_LIMIT, "allocation %zu of %s: %s", allocation, file,
                     engine.error.detail);
    }
    engine_free(&engine);
    cr_expect_eq(engine.task.budget.used, 0, "allocation %zu left memory charged", allocation);
    return engine.task.budget.allocations;
}

Test(guess_faults, each_shape) {
    Arena arena = arena_make(NULL);
    for (size_t i = 0; i < COUNT_OF(FILES); i++) {
        Buffer right = buffer_make(&arena), answer = buffer_make(&arena);
        size_t count = guess_with_fault(FILES[i], 0, &right);
        for (size_t allocation = 1; right.length && allocation <= count; allocation++) {
            answer.length = 0;
            guess_with_fault(FILES[i], allocation, &answer);
            cr_expect(!answer.length || text_equal(buffer_text(&answer), buffer_text(&right)),
                      "allocation %zu changed the answer to %s", allocation, FILES[i]);
        }
    }
    arena_free(&arena);
}
