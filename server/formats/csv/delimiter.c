/* Each usual delimiter is tried on the first records, and the one that cuts them most evenly wins. But many
 * hierarchies are no table at all: a list of paths or an outline has one column, whose labels may well hold
 * commas, and its tabs only indent. So the winner must also look like a delimiter. Failing that, the lines
 * are cut at spaces if that gives columns of ids, and otherwise not at all. */
#include "formats/csv/delimiter.h"

#include "formats/spelling/spelling.h"
#include "table/source.h"

enum {
    DETECTION_RECORDS = 100,
    DETECTION_BYTES = 1 << 20,
    PURE_START_BONUS = 3,
    MOST_WORDS = 8,
    MOST_LINE_BYTES = 400
};

/* The first records, as one delimiter cuts them. */
typedef struct {
    char delimiter;
    size_t count;
    Text records[DETECTION_RECORDS];
    size_t widths[DETECTION_RECORDS];
    size_t cut;       /* records with several cells */
    size_t first_cut; /* the first of them */
    size_t usual;     /* how many of them have the commonest number of cells */
} Cutting;

static const char DELIMITERS[] = "\t;,|"; /* the earlier wins a tie: commas are also found inside values */

static bool has_other_delimiter(Text record, char delimiter) {
    for (const char *other = DELIMITERS; *other; other++)
        if (*other != delimiter && memchr(record.bytes, *other, record.length))
            return true;
    return false;
}

static void try_delimiter(Scanner scanner, char delimiter, Cutting *out) {
    *out = (Cutting){scanner.delimiter = delimiter};
    const char *start = scanner.at;
    while (out->count < DETECTION_RECORDS && scanner.at - start < DETECTION_BYTES &&
           scanner_find_record(&scanner)) {
        const char *record = scanner.at;
        size_t width;
        Error ignored = {0};
        if (!scan_width(&scanner, &width, &ignored) && width <= GRID_MAX_WIDTH)
            break;
        Text text = {record, (size_t)(scanner.at - record)};
        while (text.length && is_line_end(text.bytes[text.length - 1]))
            text.length--;
        if (width > 1 && out->cut++ == 0)
            out->first_cut = out->count;
        out->records[out->count] = text;
        out->widths[out->count++] = width;
    }
    for (size_t i = 0; i < out->count; i++) {
        size_t alike = 0;
        for (size_t j = 0; out->widths[i] > 1 && j < out->count; j++)
            alike += out->widths[j] == out->widths[i];
        out->usual = alike > out->usual ? alike : out->usual;
    }
}

/* A point for each record that the delimiter cuts, another if into the usual number of cells, and a bonus
 * if the first such record, likely the header, has no rival in it. */
static size_t score(const Cutting *cutting) {
    if (cutting->cut == 0 || (cutting->first_cut > 0 && 4 * cutting->cut <= cutting->count))
        return 0;
    bool is_pure = !has_other_delimiter(cutting->records[cutting->first_cut], cutting->delimiter);
    return cutting->cut + cutting->usual + (is_pure ? PURE_START_BONUS : 0);
}

/* Whether tabs only stand before a record's text. A few after it are left by editors, and mean nothing. */
static bool only_indents(const Cutting *tabs) {
    size_t trailing = 0;
    for (size_t i = 0; i < tabs->count; i++) {
        Text text = text_trim(tabs->records[i]);
        if (text_find(text, TEXT("\t")) != SIZE_MAX)
            return false;
        trailing += text.length && text_ends_with(tabs->records[i], TEXT("\t"));
    }
    return 4 * trailing <= tabs->count && (tabs->count == 0 || !text_ends_with(tabs->records[0], TEXT("\t")));
}

/* Whether a space follows each delimiter, as in a sentence, or digits stand on both sides, as in 1,000. */
static bool is_punctuation(const Cutting *cutting) {
    bool has_space = false;
    for (const Text *record = cutting->records; record < cutting->records + cutting->count; record++)
        for (size_t at = 0; at < record->length; at++) {
            const char *byte = record->bytes + at;
            if (*byte != cutting->delimiter)
                continue;
            if (at == 0 || at + 1 == record->length ||
                (byte[1] != ' ' && !(is_digit(byte[-1]) && is_digit(byte[1]))))
                return false;
            has_space |= byte[1] == ' ';
        }
    return has_space;
}

/* Whether many records go on from the one before, as "Food > Fruit" does from "Food". */
static bool are_paths(const Cutting *cutting) {
    size_t longer = 0;
    for (size_t i = 1; i < cutting->count; i++) {
        Text above = cutting->records[i - 1];
        Text own = cutting->records[i];
        Text rest = text_trim(text_slice(own, above.length, own.length));
        longer += text_starts_with(own, above) && rest.length && strchr(">/:|\\", rest.bytes[0]);
    }
    return longer && 10 * longer >= cutting->count;
}

/* Whether only the indented lines of an outline are cut, and between words: "Smith, John" under "Sales". */
static bool cuts_outline(const Cutting *cutting) {
    Text first = cutting->records[cutting->first_cut];
    bool is_indented = first.bytes[0] == ' ' || first.bytes[0] == '\t';
    return cutting->first_cut > 0 && is_indented && cutting->delimiter != '|' &&
           !is_digit(first.bytes[first.length - 1]);
}

/* Whether each record is a name from a directory, such as CN=Ann,OU=Sales,DC=corp. */
static bool are_directory_names(const Cutting *cutting) {
    for (size_t i = cutting->first_cut; i < cutting->count; i++) {
        Text rest = cutting->records[i];
        size_t attributes = 0;
        for (Text piece; text_next_piece(&rest, TEXT(","), &piece);) {
            size_t sign = text_find(text_trim(piece), TEXT("="));
            if (sign > 0 && sign <= strlen("uid"))
                attributes++;
            else if (!attributes || (!rest.bytes && piece.length))
                return false;
        }
    }
    /* They share their top, which rows of settings such as x=1,y=2 do not. */
    Text first = cutting->records[cutting->first_cut], top = first;
    for (Text rest = first; text_next_piece(&rest, TEXT(","), &top);)
        continue;
    return text_ends_with(cutting->records[cutting->count - 1], top);
}

static bool makes_table(const Cutting *cutting) {
    if (cutting->cut == 0 || (cutting->delimiter == ',' && are_directory_names(cutting)))
        return false;
    if (cutting->delimiter == '\t')
        return true;
    bool is_doubtful = cutting->delimiter == '|' || is_punctuation(cutting);
    if (is_doubtful && (are_paths(cutting) || cuts_outline(cutting)))
        return false;
    if (score(cutting) && (!is_doubtful || cutting->delimiter == '|'))
        return true;
    /* Below any titles, a table's rows are cut alike, or are no wider than its header. */
    size_t rest = cutting->count - cutting->first_cut;
    bool fits_header = cutting->first_cut == 0 && 2 * cutting->cut >= rest;
    for (size_t i = 0; i < cutting->count; i++)
        fits_header &= cutting->widths[i] <= cutting->widths[0];
    return fits_header || (rest > 1 && 4 * cutting->usual >= 3 * rest);
}

static bool is_blank(char byte) {
    return byte == ' ' || byte == '\t';
}

/* The number of words, of which `words` gets the first; more than MOST_WORDS for a line that is no row of
 * ids. */
static size_t cut_words(Text line, Text words[MOST_WORDS]) {
    size_t count = 0;
    for (size_t at = 0, start = 0; at <= line.length; at++) {
        if (at < line.length && !is_blank(line.bytes[at]))
            continue;
        Text word = text_slice(line, start, at);
        start = at + 1;
        bool is_sign = word.length && word.length <= 2 && strchr("->/|:&=\\", word.bytes[0]) &&
                       !is_digit(word.bytes[word.length - 1]);
        if (at == 0 || at > MOST_LINE_BYTES || is_sign || (word.length && count == MOST_WORDS))
            return MOST_WORDS + 1;
        if (word.length)
            words[count++] = word;
    }
    return count;
}

static bool has_digit(Text word) {
    for (size_t i = 0; i < word.length; i++)
        if (is_digit(word.bytes[i]))
            return true;
    return false;
}

/* Names such as "Ann Lee" have an even number of words too. Links differ in that their first two words are
 * codes, or that the words of one of those columns are found in the other. */
static bool are_spaced_links(const Cutting *lines) {
    Text words[DETECTION_RECORDS][MOST_WORDS] = {0};
    size_t widths[DETECTION_RECORDS];
    size_t count = 0;
    size_t widest = 0;
    for (size_t i = 0; i < lines->count; i++)
        if (text_trim(lines->records[i]).length && !text_starts_with(lines->records[i], TEXT("#"))) {
            widths[count] = cut_words(lines->records[i], words[count]);
            widest = widths[count] > widest ? widths[count] : widest;
            count++;
        }
    size_t full = 0;
    size_t coded = 0;
    size_t linked = 0;
    for (size_t i = 0; i < count; i++) {
        bool is_linked = false;
        for (size_t other = 0; words[i][1].length && other < count; other++)
            is_linked |= other != i && (text_equal(words[i][1], words[other][0]) ||
                                        text_equal(words[i][0], words[other][1]));
        full += widths[i] == widest;
        coded += has_digit(words[i][0]) && has_digit(words[i][1]);
        linked += is_linked;
    }
    return widest >= 2 && widest <= MOST_WORDS && count > 1 && 3 * full >= 2 * count &&
           (4 * coded >= 3 * count || 4 * linked >= count);
}

char detect_delimiter(Scanner scanner) {
    Cutting best;
    Cutting next;
    try_delimiter(scanner, ',', &best);
    size_t best_score = 0;
    for (const char *delimiter = DELIMITERS; *delimiter; delimiter++) {
        try_delimiter(scanner, *delimiter, &next);
        size_t own = *delimiter == '\t' && only_indents(&next) ? 0 : score(&next);
        if (own > best_score) {
            best = next;
            best_score = own;
        }
    }
    if (makes_table(&best))
        return best.delimiter;
    try_delimiter(scanner, DELIMITER_NONE, &next);
    /* Quotes that are sound only between commas show that commas were meant. */
    return next.count < best.count   ? best.delimiter
           : are_spaced_links(&next) ? DELIMITER_SPACES
                                     : DELIMITER_NONE;
}

bool cut_at_spaces(Scanner *scanner, Arena *arena, Error *error) {
    char *copy = NEW(arena, char, (size_t)(scanner->end - scanner->at) + FILE_PADDING, error);
    if (!copy)
        return false;
    char *out = copy;
    bool in_quotes = false;
    bool follows_blank = false;
    for (const char *at = scanner->at; at < scanner->end; at++) {
        if (is_blank(*at) && !in_quotes) {
            follows_blank = true;
            continue;
        }
        bool starts_line = out == copy || is_line_end(out[-1]);
        if (follows_blank && !starts_line && !is_line_end(*at))
            *out++ = '\t';
        if (*at == '"')
            in_quotes = !in_quotes && (follows_blank || starts_line || out[-1] == '"');
        follows_blank = false;
        *out++ = *at;
    }
    scanner->at = copy;
    scanner->end = out;
    scanner->delimiter = '\t';
    return true;
}
