#include "shapes/names.h"

typedef struct {
    const char *words; /* between spaces */
    unsigned meaning;
} Words;

/* Found anywhere in a name. The first word that fits counts. */
static const Words ROLE_WORDS[] = {
    {"parent", NAME_PARENT},
    {"linemanager manager managedby mgr supervisor boss", NAME_PARENT | NAME_PERSON},
    {"vorgesetzter vorgesetzte jefe chefe leidinggevende przełożony руководитель 上司",
     NAME_PARENT | NAME_PERSON},
    {"reportsto reportingto reportto superior subtypeof subclassof childof partof belongsto rollsupto "
     "subaccountof broader superclass supertype upper",
     NAME_PARENT},
    {"übergeordnet uebergeordnet eltern supérieur superieur padre genitore bovenliggend överordnad "
     "nadrzędny родитель 父级 父 上级 親",
     NAME_PARENT},
    {"subassembly component subsidiary subordinate narrower subclass subtype", NAME_COMPONENT},
    {"assembly", NAME_PARENT},
    {"children", 0},
    {"child enfant hijo figlio", NAME_CHILD},
};

static const char REMOTE_WORDS[] = "ultimate grand root dotted matrix former previous";

/* Anywhere in a name. */
static const char SIDEWAYS_WORDS[] =
    "predecessor successor prerequisite depend blockedby replace supersede related seealso synonym duplicate "
    "sameas sibling spouse partner vorgänger nachfolger";

/* A whole stem, with or without "node" after it. */
static const Words END_WORDS[] = {{"subject", NAME_SUBJECT},
                                  {"object", NAME_OBJECT},
                                  {"from source src", NAME_FROM},
                                  {"to target dst", NAME_TO}};

/* At the end of a stem. */
static const char GROUP_WORDS[] =
    "department dept division unit team group center centre branch office store shop site "
    "location region territory warehouse plant project account abteilung kostenstelle";

/* At the end of a name. */
static const char KEY_WORDS[] = "uuid guid id identifier code key sku no number num nr reference ref";
static const char MEASURE_WORDS[] =
    "level depth count qty quantity amount price cost total score rating rank "
    "grade year month size order weight priority flag status";

/* A whole name. */
static const char LABEL_NAMES[] =
    "name fullname displayname nom nombre nome naam namn nazwa bezeichnung libellé "
    "название наименование 名称 名前";

/* At the end of a name. */
static const char LABEL_WORDS[] = "name label title description descr desc text";

/* Anywhere in a name. */
static const char LEVEL_WORDS[] =
    "categor group class family segment sector industry division department section chapter team unit "
    "continent region country state province county district city municipal town village ward area zone "
    "domain kingdom phylum genus species topic theme field program function store branch company organi";
static const char DEPTH_WORDS[] = "level depth indent lvl tier ebene stufe niveau nivel livello уровень 层级";

/* Just before a number. */
static const char NUMBERED_WORDS[] =
    "level lvl lev lv tier layer category cat class group hierarchy adm admin "
    "ebene stufe niveau nivel livello уровень";

static bool contains(Text text, Text word) {
    return text_find(text, word) != SIZE_MAX;
}

/* The first of `words` that `fits` the text; its bytes are NULL if none does. */
static Text find_word(Text text, const char *words, bool (*fits)(Text text, Text word)) {
    Text rest = text_of(words);
    Text word;
    while (text_next_piece(&rest, TEXT(" "), &word))
        if (fits(text, word))
            return word;
    return (Text){0};
}

static void squash(const char *name, char out[NAME_SIZE]) {
    size_t length = 0;
    for (const char *at = name; *at && length < NAME_SIZE - 1; at++)
        if ((*at >= 'a' && *at <= 'z') || (*at >= '0' && *at <= '9') || (*at & 0x80))
            out[length++] = *at;
    out[length] = '\0';
}

static unsigned remove_role_word(char *text) {
    for (size_t i = 0; i < COUNT_OF(ROLE_WORDS); i++) {
        Text word = find_word(text_of(text), ROLE_WORDS[i].words, contains);
        if (word.bytes) {
            char *found = text + text_find(text_of(text), word);
            memmove(found, found + word.length, strlen(found + word.length) + 1);
            return ROLE_WORDS[i].meaning;
        }
    }
    return 0;
}

static bool is_joined(const char *text, const char *first, const char *second) {
    return strncmp(text, first, strlen(first)) == 0 && strcmp(text + strlen(first), second) == 0;
}

static unsigned edge_end(Text stem) {
    if (text_ends_with(stem, TEXT("node")))
        stem.length -= strlen("node");
    for (size_t i = 0; i < COUNT_OF(END_WORDS); i++)
        if (find_word(stem, END_WORDS[i].words, text_equal).bytes)
            return END_WORDS[i].meaning;
    return 0;
}

static bool is_measure(Text rest) {
    return text_is(rest, "is") || text_is(rest, "has") ||
           (find_word(rest, MEASURE_WORDS, text_ends_with).bytes &&
            !find_word(rest, "account workorder", text_ends_with).bytes);
}

static int read_level_number(Text whole) {
    static const char *const ORDINALS[] = {"primary firstlevel toplevel", "secondary secondlevel",
                                           "tertiary thirdlevel", "quaternary fourthlevel"};
    for (size_t i = 0; i < COUNT_OF(ORDINALS); i++) {
        Text word = find_word(whole, ORDINALS[i], text_starts_with);
        Text rest = text_slice(whole, word.length, whole.length);
        if (word.bytes && (!rest.length || find_word(rest, LEVEL_WORDS, contains).bytes))
            return (int)i + 2;
    }
    size_t start = strcspn(whole.bytes, "0123456789"),
           end = start + strspn(whole.bytes + start, "0123456789");
    Text before = text_slice(whole, 0, start);
    int64_t number;
    if (end - start > 2 || !text_to_integer(text_slice(whole, start, end), &number))
        return 0;
    bool is_level = text_is(before, "l") || find_word(before, NUMBERED_WORDS, text_ends_with).bytes ||
                    find_word(before, "level lvl tier category", contains).bytes;
    return is_level ? (int)number + 1 : 0;
}

Name name_read(const char *text) {
    Name name = {0};
    squash(text, name.whole);
    memcpy(name.rest, name.whole, NAME_SIZE);
    name.meanings = remove_role_word(name.rest);
    Text rest = text_of(name.rest);
    Text key = find_word(rest, KEY_WORDS, text_ends_with);
    name.key = key.bytes;
    memcpy(name.stem, rest.bytes, rest.length - key.length);
    name.meanings |= edge_end(text_of(name.stem)) | (name.key ? NAME_KEY : 0) |
                     (is_measure(rest) ? NAME_MEASURE : 0) |
                     (find_word(text_of(name.stem), GROUP_WORDS, text_ends_with).bytes ? NAME_GROUP : 0) |
                     (find_word(rest, REMOTE_WORDS, text_starts_with).bytes ? NAME_REMOTE : 0);
    Text whole = text_of(name.whole);
    if (find_word(whole, SIDEWAYS_WORDS, contains).bytes)
        name.meanings |= NAME_SIDEWAYS;
    name.level_number = read_level_number(whole);
    if (name.level_number || text_starts_with(whole, TEXT("sub")) || text_is(whole, "order") ||
        find_word(whole, LEVEL_WORDS, contains).bytes)
        name.meanings |= NAME_LEVEL;
    if (!name.level_number && find_word(whole, DEPTH_WORDS, contains).bytes)
        name.meanings |= NAME_DEPTH;
    return name;
}

bool name_is_label(const Name *name) {
    Text rest = text_of(name->rest);
    return find_word(rest, LABEL_WORDS, text_ends_with).bytes ||
           find_word(rest, LABEL_NAMES, text_equal).bytes;
}

static Text subject_of(const Name *name) {
    Text whole = text_of(name->whole);
    Text word = find_word(whole, LABEL_WORDS, text_ends_with);
    whole.length -= word.bytes ? word.length : find_word(whole, KEY_WORDS, text_ends_with).length;
    return whole;
}

bool names_share_subject(const Name *a, const Name *b) {
    return text_equal(subject_of(a), subject_of(b));
}

int name_label_rank(const Name *name, const Name *id) {
    Text whole = text_of(name->whole);
    if (name->meanings & NAME_PARENT)
        return 0;
    if (text_is(whole, "label"))
        return SURE_LABEL_RANK + 1;
    if (find_word(whole, LABEL_NAMES, text_equal).bytes || is_joined(name->rest, id->stem, "name") ||
        is_joined(name->rest, id->stem, "label"))
        return SURE_LABEL_RANK;
    if (text_is(whole, "title") || is_joined(name->rest, id->stem, "title"))
        return 4;
    if (text_ends_with(whole, TEXT("name")) || text_ends_with(whole, TEXT("label")))
        return 3;
    if (text_ends_with(whole, TEXT("title")))
        return 2;
    return text_ends_with(whole, TEXT("description")) || text_is(whole, "summary");
}
