/* XML as a stream of events, through expat. A DOCTYPE is refused, so no entity is ever expanded; depth is
 * bounded; the parser's memory is charged to the task. A fault is `malformed_file`, with the line. */
#pragma once

#include "formats/bytes/zip.h"

enum { XML_MAX_DEPTH = 256 };

typedef struct {
    const char *name;        /* without its namespace or prefix */
    const char **attributes; /* read them with xml_attribute */
    size_t depth;            /* the root's is 1 */
    uint64_t line;           /* 0 unless the handlers ask for lines */
} XmlElement;

/* Each may be NULL. One that fails ends the parse; if it has set no error, the parse counts as a success. */
typedef struct {
    bool (*start)(void *context, const XmlElement *element, Error *error);
    bool (*text)(void *context, Text piece, Error *error); /* one run of text may come in several pieces */
    bool (*end)(void *context, const char *name, Error *error);
    void *context;
    bool wants_lines; /* counting them costs a second pass over the bytes */
} XmlHandlers;

/* By its name without a namespace or prefix; NULL when it is absent. */
const char *xml_attribute(const XmlElement *element, const char *name);

/* An attribute's whole number, or `fallback`. */
int64_t xml_integer(const XmlElement *element, const char *name, int64_t fallback);

MUST_USE bool xml_parse(Task *task, Text document, XmlHandlers handlers, Error *error);

/* The same for an archive's entry, which is never held whole. */
MUST_USE bool xml_parse_entry(Archive *archive, size_t entry, XmlHandlers handlers, Error *error);
