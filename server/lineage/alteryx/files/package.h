/* The documents of a request: loose files, and the members of packages. Each is parsed when first needed. */
#pragma once

#include "formats/bytes/zip.h"
#include "lineage/alteryx/files/element.h"

typedef struct {
    const char *name;
    Text content;
    Archive *archive; /* NULL for a loose file */
    size_t entry;
    const Element *root;
    size_t weight; /* the work of going over it once */
} Document;

typedef struct {
    Lineage *lineage;
    Archive *archives;
    size_t archive_count;
    Document *documents;
    size_t count;
    size_t capacity;
} WorkflowPackage;

/* Returns the main document, parsed, or NULL on failure. Call package_close either way. */
Document *package_open(WorkflowPackage *package, Lineage *lineage, const WorkflowFile *files, size_t count);
void package_close(WorkflowPackage *package);

/* The macro that `caller` names by `path`, parsed; NULL when it was not supplied, or on failure. */
Document *package_find_macro(WorkflowPackage *package, const Document *caller, const char *path);

bool document_is_locked(const Document *document);

/* What follows the last slash of either kind. */
const char *file_name_of(const char *path);
