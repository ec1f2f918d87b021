/* The rules that kinds.c gives to tool kinds, by the file that holds them. */
#pragma once

#include "lineage/alteryx/visit/phrases.h"
#include "lineage/alteryx/visit/picks.h"

#define GROUPS "GroupFields/Field"
#define PER_GROUP "[ within each {" GROUPS "}]"

/* NULL for a kind that has no rule. */
const ToolKind *tool_kind_find(const char *name);

/* basic.c */
Rule rule_plain, rule_unknown, rule_text_input, rule_dynamic_input, rule_output, rule_test;

/* Adds the fields in a list such as a kind's `adds`, like `out`'s pattern. */
void add_listed_fields(Visit *visit, const char *names);

/* Adds the fields of a Text Input's settings. */
void add_typed_in_fields(Visit *visit, const Element *settings);

/* rows.c */
Rule rule_filter, rule_sample, rule_tile, rule_rank, rule_record_id, rule_detour, rule_detour_end;

/* select.c */
Rule rule_select, rule_join, rule_join_in_database, rule_append, rule_join_multiple, rule_spatial_match,
    rule_find_nearest;

/* union.c */
Rule rule_union, stack_inputs_by_name;

/* compute.c */
Rule rule_formula, rule_multi_row, rule_generate_rows, rule_multi_field, rule_running_total, rule_imputation,
    rule_find_replace, rule_blob_convert, rule_cleanse;

/* parse.c */
Rule rule_regex, rule_text_to_columns, rule_date_time, rule_json_parse, rule_xml_parse, rule_download,
    rule_spatial_info, rule_poly_split, rule_redraw, rule_trade_area, rule_distance, rule_chart,
    rule_report_text, rule_report_layout;

/* reshape.c */
Rule rule_summarize, rule_transpose, rule_cross_tab, rule_arrange, rule_make_columns;

/* dynamic.c */
Rule rule_dynamic_rename, rule_dynamic_select, rule_auto_field;

/* macro.c */
Rule rule_macro_input, rule_call;

/* Once every tool is done: feeds an iterative macro's output back to its input. */
void close_loop(Lineage *lineage, PlacedTool *input);
