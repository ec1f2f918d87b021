/* A workbook stores dates, durations and codes as plain numbers; a cell's format says which it holds. */
#pragma once

#include "table/values/value.h"

/* In the 1900 date system, which counts a 29 February 1900 that never was. */
enum { SERIAL_OF_FALSE_LEAP_DAY = 60, SERIAL_OF_2000 = 36526, MASK_SIZE = 28 };

typedef enum {
    SHOWS_NUMBER,
    SHOWS_DATE,
    SHOWS_TIME,     /* of day: h:mm */
    SHOWS_DURATION, /* [h]:mm, which counts past 24 hours */
    SHOWS_MASK,
    SHOWS_PADDED,
    SHOWS_BY_CONDITION,
} Shows;

/* A part of a format such as [<1]h:mm;yyyy-mm-dd. A section without a condition holds for any number. */
typedef struct {
    double limit;
    bool holds_below, holds_at, holds_above;
    Shows shows;
} FormatSection;

typedef struct {
    Shows shows;
    union {
        char mask[MASK_SIZE]; /* a code's zeros, and what stands among them: "00000", "EMP-0000" */
        struct {
            uint8_t width, places; /* of a padded code such as 0000.00 */
        };
        FormatSection sections[3];
    };
} CellFormat;

CellFormat cell_format_parse(const char *code);
CellFormat cell_format_built_in(int64_t id);

/* What a cell holding `number` shows, in `out`. False unless that is a number, which has at most 15 digits.
 */
bool cell_format_apply(const CellFormat *format, double number, bool counts_from_1904,
                       char out[VALUE_TEXT_SIZE]);

/* The code unit of the escape _xHHHH_ at the start of `text`, or -1. */
int32_t read_cell_escape(Text text);
