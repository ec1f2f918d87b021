/* Workflows hold passwords and keys in connection strings, formulas and even captions, and a lineage report
 * is passed around. So no attempt is made to cut just the secret out. A label, a formula or a location that
 * has any sign of one is hidden whole, and a connection is shown only by its kind and name. */
#include "lineage/alteryx/visit/secrets.h"

#include "lineage/alteryx/files/package.h"
#include "lineage/alteryx/visit/formula.h"

#include <ctype.h>

enum { MAX_FORMULA_BYTES = 240, KEY_LENGTH = 20 };

static const char *const SECRET_SIGNS[] = {
    "pwd",        "passw",  "passphrase", "secret",  "token",         "credential", "bearer",
    "authoriz",   "basic ", "apikey",     "api_key", "api key",       "api-key",    "accesskey",
    "access_key", "key=",   "sig=",       "pass=",   "auth=",         "uid=",       "dsn=",
    "odbc:",      "odb:",   "oledb:",     "oci:",    "identified by",
};

bool mentions_secret(const char *text) {
    for (size_t i = 0; i < COUNT_OF(SECRET_SIGNS); i++)
        if (strcasestr(text, SECRET_SIGNS[i]))
            return true;
    const char *url = strstr(text, "://");
    return url && strchr(url, '@');
}

/* A long run of letters and digits, with both. */
static bool looks_like_key(Text text) {
    size_t letters = 0, digits = 0;
    for (size_t i = 0; i < text.length; i++) {
        unsigned char byte = (unsigned char)text.bytes[i];
        letters = isalnum(byte) ? letters + (isalpha(byte) != 0) : 0;
        digits = isalnum(byte) ? digits + (isdigit(byte) != 0) : 0;
        if (letters && digits && letters + digits >= KEY_LENGTH)
            return true;
    }
    return false;
}

const char *shown_label(const char *label) {
    return mentions_secret(label) || looks_like_key(text_of(label)) ? "" : label;
}

const char *shown_formula(Lineage *lineage, const char *formula, const char *field, bool is_sql) {
    if (mentions_secret(formula) || mentions_secret(field))
        return "(hidden)";
    char shown[MAX_FORMULA_BYTES];
    size_t length = 0;
    FormulaPart part;
    for (Text rest = text_of(formula); formula_next_part(&rest, is_sql, &part);) {
        if (part.kind == FORMULA_SPACE)
            part.text = length && shown[length - 1] != ' ' ? TEXT(" ") : TEXT("");
        else if (part.kind == FORMULA_STRING && looks_like_key(part.text))
            part.text = TEXT("(hidden)");
        Text fitting = text_clip(part.text, sizeof shown - length);
        memcpy(shown + length, fitting.bytes, fitting.length);
        length += fitting.length;
        if (fitting.length < part.text.length)
            return lineage_format(lineage, "%.*s…", (int)length, shown);
    }
    return lineage_string(lineage, text_trim((Text){shown, length}));
}

static bool is_path(const char *place) {
    bool has_drive = isalpha((unsigned char)place[0]) && place[1] == ':';
    bool is_rooted = has_drive || place[0] == '\\' || place[0] == '.';
    const char *rest = has_drive ? place + 2 : place;
    if (is_rooted && !strpbrk(rest, ":;?|") && !strchr(file_name_of(rest), '=') && !mentions_secret(rest))
        return true; /* even with a folder such as year=2024 */
    return !strpbrk(rest, is_rooted ? ":=" : ":=@");
}

/* The plain name that follows `label` at the start of `text` or of one of its ';' parts, or "". */
static Text name_after(const char *text, const char *label) {
    const char *at = strcasestr(text, label);
    if (!at || (at != text && at[-1] != ';') || memchr(text, '{', (size_t)(at - text)))
        return TEXT("");
    Text name = {at + strlen(label), strcspn(at + strlen(label), ";/?:=@")};
    return name.bytes[name.length] == '=' || name.bytes[name.length] == '@' ? TEXT("") : name;
}

static const char *shown_connection(Lineage *lineage, const char *place) {
    if (strncmp(place, "32bit:", 6) == 0)
        place += 6;
    int scheme = 0;
    while (isalnum((unsigned char)place[scheme]) || place[scheme] == '_')
        scheme++;
    if (place[scheme] != ':' || scheme < 2 || (strchr(place, '@') && !strpbrk(place, "/=")))
        return "a connection";
    const char *rest = place + scheme + 1;
    Text name = strncmp(place, "aka:", 4) == 0 ? name_after(rest, "") : name_after(rest, "DSN=");
    if (strncmp(rest, "//", 2) == 0 && !strchr(rest, '@'))
        name = name_after(rest, "//");
    return name.length ? lineage_format(lineage, "the %.*s connection %.*s", scheme, place, TEXT_ARG(name))
                       : lineage_format(lineage, "a connection (%.*s)", scheme, place);
}

const char *shown_location(Lineage *lineage, const char *location) {
    const char *bars = strstr(location, "|||");
    Text head = text_trim((Text){location, bars ? (size_t)(bars - location) : strlen(location)});
    const char *place = lineage_string(lineage, head);
    if (!is_path(place))
        place = shown_connection(lineage, place);
    const char *part = bars ? shown_formula(lineage, bars + 3, "", true) : "";
    return *part ? lineage_format(lineage, "%s: %s", place, part) : place;
}
