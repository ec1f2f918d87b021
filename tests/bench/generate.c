/* Writes the benchmark's data as CSV, the same on every run: bench_generate SHAPE ROWS [NODES]
 *
 * Ids are "E" and a number from 1000000, given out at random. Hierarchies come with their rows shuffled. */
#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { FIRST_ID = 1000000, MOVING_DAYS = 3650, COMPANY_NODES = 10 };

#define NO_PARENT UINT32_MAX

typedef struct {
    uint64_t state;
    uint32_t rows;
    uint32_t nodes; /* those that facts refer to */
} Generator;

static uint32_t below(Generator *generator, uint32_t bound) {
    generator->state = generator->state * 6364136223846793005U + 1442695040888963407U;
    return (generator->state >> 32) * bound >> 32;
}

static uint32_t *shuffled(Generator *generator) {
    uint32_t *numbers = calloc(generator->rows, sizeof *numbers);
    if (!numbers)
        abort();
    for (uint32_t i = 0; i < generator->rows; i++) {
        uint32_t other = below(generator, i + 1);
        numbers[i] = numbers[other];
        numbers[other] = i;
    }
    return numbers;
}

typedef uint32_t ParentRule(Generator *generator, uint32_t node);

/* A million nodes are about 15 deep and have about 11 million closure rows. */
static uint32_t ragged(Generator *generator, uint32_t node) {
    return node ? node / 12 + below(generator, node / 2 - node / 12) : NO_PARENT;
}

static uint32_t previous(Generator *generator, uint32_t node) {
    (void)generator;
    return node ? node - 1 : NO_PARENT;
}

static uint32_t first(Generator *generator, uint32_t node) {
    (void)generator;
    return node ? 0 : NO_PARENT;
}

static uint32_t partner(Generator *generator, uint32_t node) {
    uint32_t other = node % 2 ? node + 1 : node - 1;
    return node && other < generator->rows ? other : NO_PARENT;
}

static void write_hierarchy(Generator *generator, ParentRule *rule, uint32_t shared_percent) {
    uint32_t *ids = shuffled(generator), *order = shuffled(generator);
    puts("id,parent,name,amount");
    for (uint32_t row = 0; row < generator->rows; row++) {
        uint32_t node = order[row], parents[2] = {rule(generator, node)};
        parents[1] = below(generator, 100) < shared_percent ? rule(generator, node) : parents[0];
        for (int i = 0; i <= (parents[1] != parents[0]); i++) {
            printf("E%u,", FIRST_ID + ids[node]);
            if (parents[i] != NO_PARENT)
                printf("E%u", FIRST_ID + ids[parents[i]]);
            printf(",Name %u,%u\n", node, below(generator, 1000));
        }
    }
    free(ids);
    free(order);
}

static void write_day(uint32_t day) {
    struct tm civil = {.tm_year = 2015 - 1900, .tm_mday = 1 + (int)day};
    timegm(&civil);
    printf("%d-%02d-%02d", 1900 + civil.tm_year, 1 + civil.tm_mon, civil.tm_mday);
}

/* A ragged tree, a tenth of whose nodes move once. Ends are exclusive. */
static void write_dated(Generator *generator) {
    uint32_t *ids = shuffled(generator), *order = shuffled(generator);
    puts("id,parent,name,amount,since,until");
    for (uint32_t row = 0; row < generator->rows; row++) {
        uint32_t node = order[row], amount = below(generator, 1000);
        uint32_t moved_on = node && below(generator, 10) == 0 ? 1 + below(generator, MOVING_DAYS) : 0;
        for (int is_last = !moved_on; is_last <= 1; is_last++) {
            printf("E%u,", FIRST_ID + ids[node]);
            if (node)
                printf("E%u", FIRST_ID + ids[ragged(generator, node)]);
            printf(",Name %u,%u,", node, amount);
            write_day(is_last ? moved_on : 0);
            putchar(',');
            if (!is_last)
                write_day(moved_on);
            putchar('\n');
        }
    }
    free(ids);
    free(order);
}

/* A bill of materials. Each assembly has a part of its own, the one bolt and one of a few motors, which have
 * parts and the bolt too. Assemblies start on any day, and a third of them end. */
static void write_bill(Generator *generator) {
    enum { MOTORS = 5, MOTOR_PARTS = 10, LIFE_DAYS = 1000 };
    puts("part,assembly,quantity,since,until");
    for (uint32_t motor = 0; motor < MOTORS; motor++) {
        printf("bolt,M%u,4,2015-01-01,\n", motor);
        for (uint32_t part = 0; part < MOTOR_PARTS; part++)
            printf("M%u-%u,M%u,1,2015-01-01,\n", motor, part, motor);
    }
    for (uint32_t assembly = 0; assembly < generator->rows; assembly++) {
        uint32_t since = below(generator, MOVING_DAYS);
        char parts[][16] = {"bolt", "", ""};
        snprintf(parts[1], sizeof parts[1], "P%u", assembly);
        snprintf(parts[2], sizeof parts[2], "M%u", below(generator, MOTORS));
        for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
            printf("%s,A%u,2,", parts[i], assembly);
            write_day(since);
            putchar(',');
            if (assembly % 3 == 0)
                write_day(since + LIFE_DAYS);
            putchar('\n');
        }
    }
}

/* Small ragged trees, which all use the same ids. */
static void write_companies(Generator *generator) {
    uint32_t *order = shuffled(generator);
    puts("company,id,parent,name,amount");
    for (uint32_t row = 0; row < generator->rows; row++) {
        uint32_t node = order[row] % COMPANY_NODES;
        printf("C%u,E%u,", FIRST_ID + order[row] / COMPANY_NODES, FIRST_ID + node);
        if (node)
            printf("E%u", FIRST_ID + ragged(generator, node));
        printf(",Name %u,%u\n", order[row], below(generator, 1000));
    }
    free(order);
}

static void write_facts(Generator *generator) {
    puts("node,value");
    for (uint32_t row = 0; row < generator->rows; row++) {
        uint32_t node = below(generator, generator->nodes);
        printf("E%u,%u\n", FIRST_ID + node, below(generator, 1000));
    }
}

int main(int count, char **arguments) {
    static const struct {
        const char *name;
        ParentRule *rule;
        uint32_t shared_percent;
        void (*write)(Generator *generator); /* in place of a rule */
    } SHAPES[] = {{"tree", ragged},
                  {"graph", ragged, 10},
                  {"chain", previous},
                  {"star", first},
                  {"loops", partner},
                  {"facts", .write = write_facts},
                  {"dated", .write = write_dated},
                  {"bill", .write = write_bill},
                  {"companies", .write = write_companies}};
    for (size_t i = 0; count >= 3 && i < COUNT_OF(SHAPES); i++) {
        if (strcmp(arguments[1], SHAPES[i].name) != 0)
            continue;
        Generator generator = {1, strtoul(arguments[2], NULL, 10), strtoul(arguments[count - 1], NULL, 10)};
        if (SHAPES[i].rule)
            write_hierarchy(&generator, SHAPES[i].rule, SHAPES[i].shared_percent);
        else
            SHAPES[i].write(&generator);
        return fflush(stdout) != 0;
    }
    fputs(
        "usage: bench_generate tree|graph|chain|star|loops|dated|bill|companies ROWS, or facts ROWS NODES\n",
        stderr);
    return 2;
}
