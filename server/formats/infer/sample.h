/* A grid's first rows, with what each cell looks like. */
#pragma once

#include "formats/infer/infer.h"

enum { SAMPLE_COLUMNS = 64 };

typedef enum { CELL_EMPTY, CELL_WORD, CELL_NUMBER, CELL_DATE, CELL_CLASSES } CellClass;

typedef struct {
    const Grid *grid;
    size_t rows;
    size_t width;
    size_t columns[SAMPLE_COLUMNS]; /* the first ones that have a value in these rows */
    uint8_t classes[SAMPLE_ROWS][SAMPLE_COLUMNS];
    bool is_name[SAMPLE_ROWS][SAMPLE_COLUMNS]; /* by is_usual_name */
} Sample;

CellClass classify_cell(Text cell);

/* What people call the columns of a hierarchy: "id", "Parent Unit", "AccountCode", "Level 2". */
bool is_usual_name(Text cell);

/* "Start date", "valid_from", "createdOn". */
bool is_date_name(Text name);

void take_sample(Sample *sample, const Grid *grid);

/* Trimmed, and only its start, since cells are compared many times over. */
Text sample_cell(const Sample *sample, size_t row, size_t column);

/* The class of at least two thirds of the cells below `row`; else words. */
CellClass class_below(const Sample *sample, size_t row, size_t column);

/* Whether an empty row comes before it. */
bool follows_gap(const Grid *grid, size_t row);
