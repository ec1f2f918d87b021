#include "base/log.h"

#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <time.h>

enum { MAX_MESSAGE_BYTES = 2048, MAX_LOG_ID_BYTES = 128 };

const char *const LOG_LEVEL_NAMES[LOG_LEVEL_COUNT] = {"debug", "info", "warning", "error"};

static LogLevel lowest_level = LOG_INFO;
static bool writes_json;
static _Thread_local char request_id[MAX_LOG_ID_BYTES + 1];
static _Thread_local char job_id[MAX_LOG_ID_BYTES + 1];

void log_configure(LogLevel lowest, bool as_json) {
    lowest_level = lowest;
    writes_json = as_json;
}

void log_set_request(const char *id) {
    snprintf(request_id, sizeof request_id, "%s", id ? id : "");
}

void log_set_job(const char *id) {
    snprintf(job_id, sizeof job_id, "%s", id ? id : "");
}

/* Control characters, line separators and changes of direction, which a terminal or a log reader acts on. */
static bool is_control(int32_t character) {
    return character < 0x20 || (character >= 0x7F && character < 0xA0) ||
           (character >= 0x2028 && character <= 0x202E);
}

/* Quoted, this is a JSON string. */
static void add_escaped(Buffer *line, const char *string, bool is_quoted) {
    Text text = text_clip(text_of(string), MAX_MESSAGE_BYTES);
    buffer_add_string(line, is_quoted ? "\"" : "");
    for (size_t start = 0, end = 0; start < text.length; start = end) {
        int32_t character = text_next_character(text, &end);
        if (is_quoted && (character == '"' || character == '\\'))
            buffer_add_byte(line, '\\');
        if (is_control(character))
            buffer_format(line, "\\u%04x", character < 0 ? 0xFFFDu : (unsigned)character);
        else
            buffer_add(line, text_slice(text, start, end));
    }
    buffer_add_string(line, is_quoted ? "\"" : "");
}

static void add_field(Buffer *line, LogField field) {
    buffer_format(line, writes_json ? ",\"%s\":" : " %s=", field.name);
    if (field.text)
        add_escaped(line, field.text, writes_json || !*field.text || strpbrk(field.text, " \"=\\"));
    else
        buffer_format(line, "%.15g", field.number);
}

void log_fields(LogLevel level, const char *message, const LogField *fields, size_t field_count) {
    if (level < lowest_level)
        return;
    struct timespec now;
    struct tm parts;
    char seconds[32];
    clock_gettime(CLOCK_REALTIME, &now);
    strftime(seconds, sizeof seconds, "%FT%T", gmtime_r(&now.tv_sec, &parts));

    Arena arena = arena_make(NULL);
    Buffer line = buffer_make(&arena);
    buffer_format(&line,
                  writes_json ? "{\"time\":\"%s.%03ldZ\",\"level\":\"%s\",\"message\":" : "%s.%03ldZ %s ",
                  seconds, now.tv_nsec / 1000000, LOG_LEVEL_NAMES[level]);
    add_escaped(&line, message, writes_json);
    for (size_t i = 0; i < field_count; i++)
        add_field(&line, fields[i]);
    if (*request_id)
        add_field(&line, (LogField){"request_id", request_id});
    if (*job_id)
        add_field(&line, (LogField){"job_id", job_id});
    buffer_add_string(&line, writes_json ? "}\n" : "\n");
    fputs(buffer_string(&line), stderr);
    arena_free(&arena);
}

void log_write(LogLevel level, const char *format, ...) {
    char message[MAX_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    log_fields(level, message, NULL, 0);
}
