/* What a column's name says of its meaning. */
#pragma once

#include "base/text.h"

enum {
    NAME_PARENT = 1 << 0,    /* parent, manager, reports to */
    NAME_CHILD = 1 << 1,     /* child */
    NAME_COMPONENT = 1 << 2, /* a child in some tables, and the node itself in others */
    NAME_SUBJECT = 1 << 3,
    NAME_OBJECT = 1 << 4,
    NAME_FROM = 1 << 5,
    NAME_TO = 1 << 6,
    NAME_KEY = 1 << 7,       /* it ends in id, code, key or the like */
    NAME_MEASURE = 1 << 8,   /* level, count, price: numbers that are no ids */
    NAME_REMOTE = 1 << 9,    /* ultimate, dotted, former: a parent, but not the direct one */
    NAME_PERSON = 1 << 10,   /* manager, supervisor: a parent only in a table of people */
    NAME_GROUP = 1 << 11,    /* department, store: no person */
    NAME_LEVEL = 1 << 12,    /* region, category, genus, level 2: a usual name for a level */
    NAME_DEPTH = 1 << 13,    /* level, depth, indent */
    NAME_SIDEWAYS = 1 << 14, /* predecessor, replaced by, related: another row, but not a parent */
};

enum { NAME_SIZE = 96 };

/* The texts are in lower case, with only letters and digits. */
typedef struct {
    unsigned meanings;
    const char *key;  /* the word for a key that it ends in, or NULL. Equal words are one pointer */
    int level_number; /* one more than the 2 of "Level 2"; 0 for a name that is not of that kind */
    char whole[NAME_SIZE];
    char rest[NAME_SIZE]; /* without the word for parent or child: "Parent Unit ID" gives "unitid" */
    char stem[NAME_SIZE]; /* and without the word for a key: "unit" */
} Name;

/* `text` is in lower case. */
Name name_read(const char *text);

/* How well a name suits the label of nodes whose id is called `id`: higher is better, and 0 is not at all. */
int name_label_rank(const Name *name, const Name *id);

/* Whether it is the name of some label, whoever's. */
bool name_is_label(const Name *name);

/* Whether the two differ only in a word for a key or a label, as "Family Code" and "Family Name" do. */
bool names_share_subject(const Name *a, const Name *b);

/* From this rank up, the name alone is enough. */
enum { SURE_LABEL_RANK = 5 };
