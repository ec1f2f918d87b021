#include "lineage/alteryx/files/element.h"

#include "formats/bytes/xml.h"

#include <strings.h>

/* A Text Input can hold a whole table; its first rows are enough to tell its types. */
enum { MAX_DATA_ROWS = 1000 };

enum { MAX_ATTRIBUTES = 200 };

typedef struct {
    Lineage *lineage;
    Element *root;
    Element *open;
    Element *previous; /* the last child of `open` */
    Buffer text;
    size_t data_rows;
    size_t skipped_depth;
} Builder;

static const char **copy_attributes(Lineage *lineage, const char **attributes) {
    size_t count = 0;
    while (attributes[count])
        count++;
    if (count / 2 > MAX_ATTRIBUTES)
        lineage_refuse(lineage, "attributes on one element");
    const char **copies = POOLED(lineage, const char *, count + 1);
    for (size_t i = 0; copies && i < count; i++)
        copies[i] = lineage_string(lineage, text_of(attributes[i]));
    return copies;
}

static bool start_element(void *context, const XmlElement *xml, Error *error) {
    Builder *builder = context;
    Lineage *lineage = builder->lineage;
    if (!builder->skipped_depth && strcmp(xml->name, "Data") == 0)
        builder->data_rows = 0;
    if (builder->skipped_depth || (strcmp(xml->name, "r") == 0 && ++builder->data_rows > MAX_DATA_ROWS)) {
        builder->skipped_depth++;
        return true;
    }
    Element *element = POOLED(lineage, Element, 1);
    if (element) {
        *element = (Element){lineage_string(lineage, text_of(xml->name)), "",
                             copy_attributes(lineage, xml->attributes), builder->open};
        *(builder->previous ? &builder->previous->next
          : builder->open   ? &builder->open->first_child
                            : &builder->root) = element;
        builder->open = element;
        builder->previous = NULL;
        builder->text.length = 0;
    }
    return lineage_check(lineage, error);
}

static bool add_text(void *context, Text piece, Error *error) {
    Builder *builder = context;
    if (!builder->previous && !builder->skipped_depth)
        buffer_add(&builder->text, piece);
    return buffer_check(&builder->text, error);
}

/* Designer writes an empty setting as a line break and an indent. A space alone can be a real value. */
static Text without_indent(Text text) {
    return text_starts_with(text, TEXT("\n")) && !text_trim(text).length ? TEXT("") : text;
}

static bool end_element(void *context, const char *name, Error *error) {
    Builder *builder = context;
    (void)name;
    if (builder->skipped_depth) {
        builder->skipped_depth--;
        return true;
    }
    if (!builder->previous)
        builder->open->text = lineage_string(builder->lineage, without_indent(buffer_text(&builder->text)));
    builder->previous = builder->open;
    builder->open = builder->open->parent;
    return lineage_check(builder->lineage, error);
}

const Element *element_parse(Lineage *lineage, Text xml) {
    Builder builder = {.lineage = lineage, .text = buffer_make(lineage->arena)};
    XmlHandlers handlers = {
        .start = start_element, .text = add_text, .end = end_element, .context = &builder};
    Error error = {0};
    if (!xml_parse(lineage->task, xml, handlers, &error))
        lineage->error = error;
    arena_release(lineage->arena, builder.text.bytes);
    return lineage_failed(lineage) ? NULL : builder.root;
}

const Element *element_at(const Element *element, Text path) {
    size_t at = text_find(path, TEXT("@"));
    Text rest = text_slice(path, 0, at == SIZE_MAX ? path.length : at), name;
    if (!rest.length)
        return element;
    while (element && text_next_piece(&rest, TEXT("/"), &name)) {
        element = element->first_child;
        while (element && !text_is(name, element->name))
            element = element->next;
    }
    return element;
}

const Element *element_next(const Element *element) {
    const Element *next = element->next;
    while (next && strcmp(next->name, element->name) != 0)
        next = next->next;
    return next;
}

static const char *find_attribute(const Element *element, Text name) {
    for (const char **pair = element ? element->attributes : NULL; pair && *pair; pair += 2)
        if (text_is(name, pair[0]))
            return pair[1];
    return NULL;
}

const char *element_attribute(const Element *element, const char *name) {
    const char *value = find_attribute(element, text_of(name));
    return value ? value : "";
}

const Element *element_with(const Element *element, const char *path, const char *attribute,
                            const char *value) {
    EACH_ELEMENT (candidate, element, path)
        if (strcmp(element_attribute(candidate, attribute), value) == 0)
            return candidate;
    return NULL;
}

const char *element_value(const Element *element) {
    static const char *const HOLDERS[] = {"field", "name", "value"};
    for (size_t i = 0; i < COUNT_OF(HOLDERS); i++) {
        const char *value = find_attribute(element, text_of(HOLDERS[i]));
        if (value)
            return value;
    }
    return element ? element->text : "";
}

const char *setting_at(const Element *element, Text path) {
    if (text_starts_with(path, TEXT("$"))) {
        EACH_ELEMENT (answer, element, "Value")
            if (text_is(text_slice(path, 1, path.length), element_attribute(answer, "name")))
                return answer->text;
        return "";
    }
    size_t at = text_find(path, TEXT("@"));
    if (at == SIZE_MAX)
        return element_value(element_at(element, path));
    const char *value = find_attribute(element_at(element, path), text_slice(path, at + 1, path.length));
    return value ? value : "";
}

bool setting_is(const Element *element, const char *path, const char *value) {
    Text found = text_trim(text_of(setting(element, path)));
    return found.length == strlen(value) &&
           (!found.length || strncasecmp(found.bytes, value, found.length) == 0);
}
