/* A package (.yxzp) is a zip file of a workflow and its macros. A workflow names a macro by its path on the
 * author's machine, which the package does not keep. So a macro is the document whose path shares the most
 * parts with the end of that one. The zip's comment names the main workflow; without it, rank_as_main does.
 */
#include "lineage/alteryx/files/package.h"

#include <ctype.h>
#include <strings.h>
#include <zip.h>

enum { MAX_DOCUMENT_BYTES = 128 * 1024 * 1024 };

typedef struct {
    Lineage *lineage;
    Buffer bytes;
} Unpacking;

const char *file_name_of(const char *path) {
    const char *name = path + strlen(path);
    while (name > path && name[-1] != '/' && name[-1] != '\\')
        name--;
    return name;
}

static bool has_extension(const char *name, const char *extension) {
    const char *dot = strrchr(name, '.');
    return dot && strcasecmp(dot, extension) == 0;
}

bool document_is_locked(const Document *document) {
    return element_find(document->root, "EncryptedData") != NULL;
}

static bool allow_size(Lineage *lineage, size_t bytes) {
    return bytes <= MAX_DOCUMENT_BYTES || lineage_refuse(lineage, "bytes: over 128 MB in one document");
}

static bool take_piece(void *context, Text piece, Error *error) {
    Unpacking *unpacking = context;
    if (allow_size(unpacking->lineage, unpacking->bytes.length + piece.length))
        buffer_add(&unpacking->bytes, piece);
    return lineage_check(unpacking->lineage, error) && buffer_check(&unpacking->bytes, error);
}

static void parse(Lineage *lineage, Document *document, Text xml) {
    size_t work = lineage->work;
    if (!text_trim(xml).length)
        error_set(&lineage->error, ERROR_EMPTY_FILE, "the workflow file is empty");
    else if (allow_size(lineage, xml.length))
        document->root = element_parse(lineage, xml);
    document->weight = lineage->work - work;
    if (document->root && strcmp(document->root->name, "AlteryxDocument") != 0) {
        error_set(&lineage->error, ERROR_UNSUPPORTED_FILE, "the file is XML, but not an Alteryx workflow");
        error_hint(&lineage->error, "Send a .yxmd, .yxmc, .yxwz or .yxzp file.");
    }
}

static Document *load(Lineage *lineage, Document *document) {
    if (!document || lineage_failed(lineage))
        return NULL;
    if (document->root)
        return document;
    Unpacking unpacking = {lineage, buffer_make(lineage->arena)};
    Error error = {0};
    if (!document->archive)
        parse(lineage, document, document->content);
    else if (archive_stream(document->archive, document->entry, take_piece, &unpacking, &error))
        parse(lineage, document, buffer_text(&unpacking.bytes));
    else
        lineage->error = error;
    arena_release(lineage->arena, unpacking.bytes.bytes);
    if (lineage_failed(lineage))
        error_locate(&lineage->error, (Location){.file = document->name});
    return lineage_failed(lineage) ? NULL : document;
}

static void add_document(WorkflowPackage *package, Document document) {
    if (ROOM_FOR_ONE(package->lineage, package->documents, package->count, package->capacity))
        package->documents[package->count++] = document;
}

static void add_file(WorkflowPackage *package, WorkflowFile file) {
    Lineage *lineage = package->lineage;
    if (!is_archive(file.content)) {
        add_document(package, (Document){.name = file.name, .content = file.content});
        return;
    }
    Archive *archive = &package->archives[package->archive_count++];
    if (!archive_open(archive, lineage->task, file.content, &lineage->error)) {
        error_locate(&lineage->error, (Location){.file = file.name});
        return;
    }
    for (size_t entry = 0; entry < archive_count(archive) && lineage_spend(lineage, 16); entry++) {
        const char *name = archive_name(archive, entry);
        bool is_document =
            has_extension(name, ".yxmd") || has_extension(name, ".yxwz") || has_extension(name, ".yxmc");
        if (is_document && strncmp(file_name_of(name), "._", 2) != 0) /* macOS adds such twins to a zip */
            add_document(package, (Document){lineage_string(lineage, text_of(name)), .archive = archive,
                                             .entry = entry});
    }
}

static int path_letter(char letter) {
    return letter == '\\' ? '/' : tolower((unsigned char)letter);
}

/* How many whole parts two paths share at their ends. */
static size_t shared_parts(Text a, Text b) {
    size_t parts = 0;
    while (a.length && b.length && path_letter(a.bytes[a.length - 1]) == path_letter(b.bytes[b.length - 1])) {
        parts += path_letter(a.bytes[--a.length]) == '/';
        b.length--;
    }
    bool a_is_whole = !a.length || path_letter(a.bytes[a.length - 1]) == '/';
    bool b_is_whole = !b.length || path_letter(b.bytes[b.length - 1]) == '/';
    return parts + (a_is_whole && b_is_whole);
}

static size_t shared_start(const char *a, const char *b) {
    size_t length = 0;
    while (a[length] && path_letter(a[length]) == path_letter(b[length]))
        length++;
    return length;
}

/* Of the files with the right name, the one whose folders fit `path` best, and then the nearest to `near`. */
static Document *find_document(WorkflowPackage *package, Text path, const char *near) {
    Document *best = NULL;
    size_t best_parts = 0;
    for (size_t i = 0; i < package->count && lineage_spend(package->lineage, 4); i++) {
        Document *document = &package->documents[i];
        size_t parts = shared_parts(text_of(document->name), path);
        if (parts > best_parts || (best && parts == best_parts &&
                                   shared_start(document->name, near) > shared_start(best->name, near))) {
            best = document;
            best_parts = parts;
        }
    }
    return best;
}

Document *package_find_macro(WorkflowPackage *package, const Document *caller, const char *path) {
    return load(package->lineage,
                *file_name_of(path) ? find_document(package, text_of(path), caller->name) : NULL);
}

/* Lower is likelier to be the main one: a workflow, then a macro, then the files in _externals. */
static int rank_as_main(const Document *document) {
    return has_extension(document->name, ".yxmc") + 2 * (strncasecmp(document->name, "_externals", 10) == 0);
}

static Document *choose_main(WorkflowPackage *package) {
    Lineage *lineage = package->lineage;
    int length = 0;
    const char *comment = zip_get_archive_comment(package->archives[0].zip, &length, 0);
    Text named = text_trim((Text){comment, comment ? (size_t)length : 0});
    Document *chosen = named.length ? find_document(package, named, "") : NULL;
    if (chosen)
        return chosen;
    size_t rivals = 0;
    for (Document *document = package->documents; document < package->documents + package->count; document++)
        if (!chosen || rank_as_main(document) < rank_as_main(chosen)) {
            chosen = document;
            rivals = 0;
        } else {
            rivals += rank_as_main(document) == rank_as_main(chosen);
        }
    if (rivals)
        lineage_warn(
            lineage,
            (LineageWarning){
                "several_workflows",
                lineage_format(lineage, "the package does not name its main workflow, so \"%s\" was taken",
                               chosen->name),
                "To document another, send it first and the package after it."});
    return chosen;
}

Document *package_open(WorkflowPackage *package, Lineage *lineage, const WorkflowFile *files, size_t count) {
    *package = (WorkflowPackage){.lineage = lineage, .archives = POOLED(lineage, Archive, count)};
    if (!package->archives)
        return NULL;
    add_file(package, files[0]);
    if (!lineage_failed(lineage) && !package->count) {
        error_set(&lineage->error, ERROR_UNSUPPORTED_FILE,
                  "the zip file holds no .yxmd, .yxmc or .yxwz file");
        error_locate(&lineage->error, (Location){.file = files[0].name});
    }
    if (lineage_failed(lineage))
        return NULL;
    size_t chosen = package->archive_count ? (size_t)(choose_main(package) - package->documents) : 0;
    for (size_t i = 1; i < count && !lineage_failed(lineage); i++)
        add_file(package, files[i]);
    return load(lineage, &package->documents[chosen]);
}

void package_close(WorkflowPackage *package) {
    for (size_t i = 0; i < package->archive_count; i++)
        archive_close(&package->archives[i]);
}
