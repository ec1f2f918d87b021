#include "formats/json/keys.h"

#include <ctype.h>

enum { MOST_KEY_BYTES = 60, UNRANKED = 10000 };

/* A key in lower case, with a space around each of its words: "parentId" is " parent id ". */
typedef struct {
    char text[2 * MOST_KEY_BYTES + 3];
    size_t length;
} KeyWords;

static KeyWords split_key(const char *key) {
    KeyWords words = {" ", 1};
    for (size_t i = 0; key[i] && i < MOST_KEY_BYTES; i++) {
        unsigned char byte = (unsigned char)key[i];
        bool is_in_word = isalnum(byte) || byte >= 0x80;
        bool starts_word = isupper(byte) && i > 0 && islower((unsigned char)key[i - 1]);
        if ((!is_in_word || starts_word) && words.text[words.length - 1] != ' ')
            words.text[words.length++] = ' ';
        if (is_in_word)
            words.text[words.length++] = (char)tolower(byte);
    }
    if (words.text[words.length - 1] != ' ')
        words.text[words.length++] = ' ';
    return words;
}

/* Lists here have a space around each word. Gives the offset of `word` in one, or UNRANKED. */
static size_t rank_in(const char *list, Text word) {
    size_t at = word.length > 2 ? text_find(text_of(list), word) : SIZE_MAX;
    return at == SIZE_MAX ? UNRANKED : at;
}

static Text last_word(const KeyWords *words) {
    size_t start = words->length - 1;
    while (start > 0 && words->text[--start] != ' ')
        continue;
    return (Text){words->text + start, words->length - start};
}

static bool has_word(const KeyWords *words, const char *list) {
    for (const char *start = words->text, *end; (end = strchr(start + 1, ' ')); start = end)
        if (rank_in(list, (Text){start, (size_t)(end - start) + 1}) != UNRANKED)
            return true;
    return false;
}

static bool has_phrase(const KeyWords *words, const char *phrases) {
    Text rest = text_of(phrases);
    for (Text phrase; text_next_piece(&rest, TEXT(","), &phrase);)
        if (text_find((Text){words->text, words->length}, phrase) != SIZE_MAX)
            return true;
    return false;
}

KeyMeaning key_meaning(const char *key) {
    KeyWords words = split_key(key);
    if (has_word(&words, " tags keywords aliases alias synonyms labels names translations examples notes "
                         "comments links urls images photos emails phones addresses coordinates ancestors "
                         "descendants path paths breadcrumbs related siblings attributes properties meta "
                         "metadata roles permissions skills languages history errors warnings subjects "
                         "subscriptions subscribers submissions substitutes subtitles count "))
        return KEY_DETAIL;
    if (has_word(&words, " parent parents parentid parentids pid broader superclass superclasses supertypes "
                         "hypernyms isa subclassof ") ||
        has_phrase(&words, " is a , class of , subclass of , type of , child of , part of , reports to "))
        return KEY_PARENTS;
    if (has_word(&words, " manager managers supervisor supervisors boss superior superiors extends "))
        return KEY_SUPERIOR;
    bool is_sub_plural = strncmp(words.text, " sub", 4) == 0 && words.text[words.length - 2] == 's';
    if (is_sub_plural || has_word(&words, " children child childs childrens childids kids sub narrower "))
        return KEY_CHILDREN;
    return has_word(&words, " items nodes members reports components parts contains contents ") ? KEY_MEMBERS
                                                                                                : KEY_PLAIN;
}

/* The earlier a word, the likelier it is. */
static const char ID_WORDS[] = " node id uid uuid guid identifier key code ";
static const char LABEL_WORDS[] = " name label title text caption nom nombre nome ";

bool is_field_key(const char *key) {
    KeyWords words = split_key(key);
    Text last = last_word(&words);
    return rank_in(ID_WORDS, last) != UNRANKED || rank_in(LABEL_WORDS, last) != UNRANKED ||
           has_word(&words, " type description value parent child version number ");
}

/* A whole name comes before one that only ends in the word, as "city_name" does. */
static size_t rank_key(const char *key, const KeyWords *words, const char *list) {
    size_t rank = rank_in(list, (Text){words->text, words->length});
    if (rank != UNRANKED)
        return rank;
    rank = rank_in(list, last_word(words));
    if (rank == UNRANKED)
        return rank;
    /* "sub_title" labels a child, but "child_id" may well point to one. */
    KeyMeaning meaning = key_meaning(key);
    return meaning == KEY_PLAIN || (meaning == KEY_CHILDREN && list == LABEL_WORDS) ? UNRANKED / 2 + rank
                                                                                    : UNRANKED;
}

static const char *if_present(json_t *object, const char *key) {
    const json_t *value = json_object_get(object, key);
    return value && !json_is_null(value) && !is_nested(value) ? key : NULL;
}

Identity identify(const JsonOptions *options, json_t *object) {
    Identity found = {0};
    size_t id_rank = UNRANKED;
    size_t label_rank = UNRANKED;
    const char *first_string = NULL;
    const char *key;
    json_t *value;
    json_object_foreach (object, key, value) {
        if (is_nested(value) || json_is_null(value) || json_is_boolean(value))
            continue;
        KeyWords words = split_key(key);
        size_t as_id = rank_key(key, &words, ID_WORDS);
        size_t as_label = rank_key(key, &words, LABEL_WORDS);
        if (as_id < id_rank) {
            id_rank = as_id;
            found.id_key = key;
        } else if (as_label < label_rank) {
            label_rank = as_label;
            found.label_key = key;
        } else if (!first_string && json_is_string(value) && key_meaning(key) == KEY_PLAIN) {
            first_string = key;
        }
    }
    found.is_id_sure = options->id_key || id_rank < UNRANKED / 2;
    found.is_label_sure = options->label_key || found.label_key;
    if (options->id_key)
        found.id_key = if_present(object, options->id_key);
    if (options->label_key)
        found.label_key = if_present(object, options->label_key);
    else if (!found.label_key && !found.is_id_sure)
        found.label_key = first_string;
    return found;
}

size_t count_shared_keys(json_t *object, const json_t *list) {
    size_t shared = 0;
    const char *key;
    json_t *value;
    json_object_foreach (object, key, value) {
        shared += value != list && json_object_get(json_array_get(list, 0), key);
    }
    return shared;
}

bool resembles_items(json_t *object, const json_t *list) {
    size_t others = json_object_size(object) - 1;
    return others > 1 && json_object_size(json_array_get(list, 0)) >= others &&
           count_shared_keys(object, list) == others;
}

bool holds_name(json_t *item) {
    return json_object_size(item) == 1 && is_nested(first_member(item)) &&
           strcmp(json_object_iter_key(json_object_iter(item)), "children") != 0;
}

bool lists_names(const json_t *list) {
    json_t *first = json_array_get(list, 0);
    if (!holds_name(first))
        return false;
    const char *name = json_object_iter_key(json_object_iter(first));
    return json_array_size(list) > 1 ? !json_object_get(json_array_get(list, 1), name)
                                     : isupper((unsigned char)name[0]);
}
