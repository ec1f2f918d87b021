#include "formats/bytes/xml.h"

#include "base/limits.h"

#include <expat.h>

enum { PIECE_BYTES = 64 * 1024, NAMESPACE_END = '\n' };

typedef struct {
    XML_Parser expat;
    XmlHandlers handlers;
    Task *task;
    const char *part; /* of an archive; may be NULL */
    Error *error;
    Arena arena;
    Buffer waiting;        /* bytes that expat has not been given yet */
    size_t unparsed_bytes; /* given to it since its last event */
    size_t depth;
    bool is_stopped;
    bool is_out_of_memory;
} XmlParser;

/* expat's allocator takes no context. */
static _Thread_local XmlParser *current;

static void *resize_block(void *block, size_t size) {
    Error ignored = {0};
    void *resized = arena_resize(&current->arena, block, size, 1, &ignored);
    current->is_out_of_memory |= !resized;
    return resized;
}

static void *allocate_block(size_t size) {
    return resize_block(NULL, size);
}

static void release_block(void *block) {
    arena_release(&current->arena, block);
}

static const char *local_name(const char *name) {
    const char *end = strrchr(name, NAMESPACE_END);
    return end ? end + 1 : name;
}

const char *xml_attribute(const XmlElement *element, const char *name) {
    for (const char **pair = element->attributes; *pair; pair += 2)
        if (strcmp(local_name(pair[0]), name) == 0)
            return pair[1];
    return NULL;
}

int64_t xml_integer(const XmlElement *element, const char *name, int64_t fallback) {
    int64_t value;
    return text_to_integer(text_of(xml_attribute(element, name)), &value) ? value : fallback;
}

/* In our own words, since expat's speak of tokens and prologs. */
static const char *describe_fault(enum XML_Error code) {
    switch (code) {
    case XML_ERROR_NO_ELEMENTS:
    case XML_ERROR_UNCLOSED_TOKEN:
    case XML_ERROR_PARTIAL_CHAR:
    case XML_ERROR_UNCLOSED_CDATA_SECTION:
        return "it ends too soon";
    case XML_ERROR_TAG_MISMATCH:
        return "an element is closed under another name";
    case XML_ERROR_UNKNOWN_ENCODING:
    case XML_ERROR_INCORRECT_ENCODING:
        return "it is not in UTF-8 or UTF-16, or names the wrong one";
    default:
        return "something is missing, misspelled or out of place";
    }
}

static bool fail_xml(const XmlParser *parser, const char *fault) {
    unsigned long line = XML_GetCurrentLineNumber(parser->expat);
    error_set(parser->error, ERROR_MALFORMED_FILE, "cannot read the XML on line %lu%s%.*s: %s", line,
              parser->part ? " of " : "", TEXT_ARG(text_of(parser->part)), fault);
    error_hint(parser->error, "Open the file in the program that made it, and save it again.");
    if (!parser->part)
        error_locate(parser->error, (Location){.row = line});
    return false;
}

/* expat may deliver a few more events after it is told to stop. */
static void after_event(XmlParser *parser, bool ok) {
    parser->unparsed_bytes = 0;
    if (!ok) {
        parser->is_stopped = true;
        XML_StopParser(parser->expat, XML_FALSE);
    }
}

static void on_start(void *context, const char *name, const char **attributes) {
    XmlParser *parser = context;
    const XmlHandlers *handlers = &parser->handlers;
    XmlElement element = {local_name(name), attributes, ++parser->depth,
                          handlers->wants_lines ? XML_GetCurrentLineNumber(parser->expat) : 0};
    if (parser->is_stopped)
        return;
    if (element.depth > XML_MAX_DEPTH)
        after_event(parser, fail_xml(parser, "its elements are nested too deeply"));
    else
        after_event(parser, !handlers->start || handlers->start(handlers->context, &element, parser->error));
}

static void on_text(void *context, const char *bytes, int length) {
    XmlParser *parser = context;
    const XmlHandlers *handlers = &parser->handlers;
    if (!parser->is_stopped)
        after_event(parser, !handlers->text ||
                                handlers->text(handlers->context, (Text){bytes, length}, parser->error));
}

static void on_end(void *context, const char *name) {
    XmlParser *parser = context;
    const XmlHandlers *handlers = &parser->handlers;
    parser->depth--;
    if (!parser->is_stopped)
        after_event(parser,
                    !handlers->end || handlers->end(handlers->context, local_name(name), parser->error));
}

static void on_doctype(void *context, const char *name, const char *system_id, const char *public_id,
                       int has_subset) {
    (void)name, (void)system_id, (void)public_id, (void)has_subset;
    after_event(context, fail_xml(context, "a DOCTYPE is not allowed"));
}

static bool parse_waiting(XmlParser *parser, bool is_last) {
    Text bytes = buffer_text(&parser->waiting);
    parser->waiting.length = 0;
    parser->unparsed_bytes += bytes.length;
    if (XML_Parse(parser->expat, bytes.bytes, (int)bytes.length, is_last) == XML_STATUS_OK)
        return parser->unparsed_bytes <= 2 * MAX_CELL_BYTES ||
               fail_xml(parser, "a tag or a comment is too long");
    if (parser->is_stopped)
        return false;
    if (parser->is_out_of_memory)
        return budget_refuse(&parser->task->budget, parser->error);
    return fail_xml(parser, describe_fault(XML_GetErrorCode(parser->expat)));
}

/* expat scans an unfinished tag from its start each time, so pieces grow with it to keep the work linear. */
static bool take_piece(void *context, Text piece, Error *error) {
    XmlParser *parser = context;
    buffer_add(&parser->waiting, piece);
    return buffer_check(&parser->waiting, error) &&
           (parser->waiting.length < parser->unparsed_bytes || parse_waiting(parser, false));
}

static bool feed_text(XmlParser *parser, Text document) {
    for (size_t at = 0; at < document.length; at += PIECE_BYTES) {
        size_t end = document.length - at > PIECE_BYTES ? at + PIECE_BYTES : document.length;
        if (!task_check(parser->task, parser->error) ||
            !take_piece(parser, text_slice(document, at, end), parser->error))
            return false;
    }
    return true;
}

static bool parse(XmlParser *parser, Text document, Archive *archive, size_t entry) {
    static const XML_Memory_Handling_Suite MEMORY = {allocate_block, resize_block, release_block};
    XmlParser *outer = current; /* a handler may parse another document */
    current = parser;
    parser->arena = arena_make(&parser->task->budget);
    parser->waiting = buffer_make(&parser->arena);
    parser->expat = XML_ParserCreate_MM(NULL, &MEMORY, (const char[]){NAMESPACE_END, '\0'});
    bool ok = parser->expat || budget_refuse(&parser->task->budget, parser->error);
    if (ok) {
        XML_SetUserData(parser->expat, parser);
        XML_SetElementHandler(parser->expat, on_start, on_end);
        XML_SetCharacterDataHandler(parser->expat, on_text);
        XML_SetStartDoctypeDeclHandler(parser->expat, on_doctype);
        ok = (archive ? archive_stream(archive, entry, take_piece, parser, parser->error)
                      : feed_text(parser, document)) &&
             parse_waiting(parser, true);
        XML_ParserFree(parser->expat);
    }
    arena_free(&parser->arena);
    current = outer;
    return ok || (parser->is_stopped && parser->error->code == ERROR_NONE);
}

bool xml_parse(Task *task, Text document, XmlHandlers handlers, Error *error) {
    return parse(&(XmlParser){.handlers = handlers, .task = task, .error = error}, document, NULL, 0);
}

bool xml_parse_entry(Archive *archive, size_t entry, XmlHandlers handlers, Error *error) {
    XmlParser parser = {
        .handlers = handlers, .task = archive->task, .part = archive_name(archive, entry), .error = error};
    return parse(&parser, TEXT(""), archive, entry);
}
