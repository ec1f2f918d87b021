/* Tools that make fields out of one field: by parsing, fetching or measuring it, or laying it out. */
#include "lineage/alteryx/rules/rules.h"
#include "lineage/alteryx/visit/secrets.h"

/* Lets the input through, and makes the field at `path` the origin of whatever is added. */
static Picks start_parsing(Visit *visit, const char *path, const char *verb, bool keeps_field) {
    Picks field = visit_pick(visit->in, visit->settings, path);
    picks_supply(field, visit_pattern(visit, verb));
    if (keeps_field) {
        anchor_pass_all(visit->out, visit->in);
    } else {
        picks_pass_others(field, visit->out);
        visit->tool->selection = SELECTS_ALL_EXCEPT;
    }
    return field;
}

static void change_in_place(Visit *visit, Picks field, const char *verb) {
    if (field.count)
        anchor_change(visit->out, field.items[0], verb);
}

static void split_to_rows(Visit *visit, Picks field) {
    picks_influence(field, visit->rows);
    change_in_place(visit, field, "split");
    visit_say(visit, " into rows");
}

static void split_to_columns(Visit *visit, const Element *settings) {
    int64_t count = 0;
    text_to_integer(text_of(setting(settings, "NumFields")), &count);
    const char *root = setting(settings, "RootName");
    for (int64_t i = 1; i <= count && !lineage_failed(visit->lineage); i++)
        anchor_make_like(visit->out, lineage_format(visit->lineage, "%s%lld", root, (long long)i),
                         visit->out->pattern, "V_String");
    visit_say(visit, " into %lld fields", (long long)count);
}

void rule_text_to_columns(Visit *visit) {
    const Element *settings = visit->settings;
    Picks field = start_parsing(visit, "Field", "split", true);
    if (*setting(settings, "Mode")
            ? setting_is(settings, "Mode", "Rows")
            : setting_is(settings, "NumFields", "1") && !*setting(settings, "RootName"))
        split_to_rows(visit, field);
    else
        split_to_columns(visit, settings);
}

void rule_regex(Visit *visit) {
    const Element *settings = visit->settings;
    Picks field = start_parsing(visit, "Field", "parsed", true);
    const char *pattern = shown_label(setting(settings, "RegExExpression"));
    visit_say(visit, *pattern ? "/%s/" : "a pattern%s", pattern);
    if (setting_is(settings, "Method", "ParseComplex")) {
        EACH_ELEMENT (group, settings, "ParseComplex/Field")
            anchor_make_like(visit->out, element_value(group), visit->out->pattern,
                             element_attribute(group, "type"));
        visit_say_filled(visit, "[ and parses it into {ParseComplex/Field}]");
    } else if (setting_is(settings, "Method", "ParseSimple")) {
        visit_say(visit, " and splits it");
        if (setting_is_on(settings, "ParseSimple/SplitToRows"))
            split_to_rows(visit, field);
        else
            split_to_columns(visit, element_find(settings, "ParseSimple"));
    } else if (setting_is(settings, "Method", "Match")) {
        const char *flag = setting(settings, "Match/Field");
        flag = *flag ? flag : lineage_format(visit->lineage, "%s_Matched", setting(settings, "Field"));
        anchor_make_like(visit->out, flag, visit->out->pattern, "Bool");
        visit_say(visit, " and flags a match in %s", flag);
    } else {
        change_in_place(visit, field, "replaced");
        visit_say(visit, " and replaces what it finds");
    }
}

/* IsFrom means from a date to text. Otherwise the format says what the text holds. */
void rule_date_time(Visit *visit) {
    const char *format = setting(visit->settings, "Format");
    const char *type = setting_is_on(visit->settings, "IsFrom") ? "String"
                       : !strchr(format, ':')                   ? "Date"
                       : strpbrk(format, "yYd")                 ? "DateTime"
                                                                : "Time";
    start_parsing(visit, "InputFieldName", "converted", true);
    anchor_make_like(visit->out, visit_expand(visit, TEXT("{OutputFieldName|DateTime_Out}")),
                     visit->out->pattern, type);
}

void rule_json_parse(Visit *visit) {
    const Element *settings = visit->settings;
    picks_influence(start_parsing(visit, "JSON_Field", "parsed", setting_is_on(settings, "IncludeInOutput")),
                    visit->rows);
    const char *mode = setting(settings, "Mode");
    if (strcasestr(mode, "Unnest") || strcasestr(mode, "Flatten")) {
        visit->naming = NAMED_BY_DATA;
        return;
    }
    add_listed_fields(visit, "JSON_Name:V_WString,JSON_ValueString:V_WString");
    if (*mode ? !setting_is(settings, "Mode", "SingleField") : !setting_is_on(settings, "SingleField"))
        add_listed_fields(visit, "JSON_ValueInt:Int64,JSON_ValueFloat:Double,JSON_ValueBool:Bool");
}

void rule_xml_parse(Visit *visit) {
    bool keeps_field = !setting_is(visit->settings, "IncludeInOutput", "False");
    picks_influence(start_parsing(visit, "XMLField", "parsed", keeps_field), visit->rows);
}

void rule_download(Visit *visit) {
    const Element *settings = visit->settings;
    start_parsing(visit, "URLField,Headers/Fields/Field", "downloaded", true);
    bool is_from_field = setting_is(settings, "Payload/QueryStringBodyMode", "Field");
    picks_supply(
        visit_pick(visit->in, settings, is_from_field ? "Payload/Field" : "Payload/ComposeFields/Field"),
        visit->out->pattern);
    if (*setting(settings, "Payload/HTTPAction") && !setting_is(settings, "Payload/HTTPAction", "GET"))
        visit_say_filled(visit, ", by {Payload/HTTPAction}");
    add_listed_fields(visit, setting_is(settings, "OutputMode", "Blob")        ? "DownloadData:Blob"
                             : setting_is(settings, "OutputMode", "TempFile")  ? "DownloadTempFile:V_WString"
                             : strstr(setting(settings, "OutputMode"), "File") ? NULL
                                                                               : "DownloadData:V_WString");
    add_listed_fields(visit, "DownloadHeaders:V_String");
}

static const Wording MEASURES[] = {
    {"AreaKm", "AreaSqKm:Double"},
    {"AreaMi", "AreaSqMi:Double"},
    {"CentroidObj", "Centroid:SpatialObj"},
    {"CentroidXY", "CentroidX:Double,CentroidY:Double"},
    {"EndPointsObj", "StartPoint:SpatialObj,EndPoint:SpatialObj"},
    {"EndPointsXY", "StartPoint_X:Double,StartPoint_Y:Double,EndPoint_X:Double,EndPoint_Y:Double"},
    {"LengthKm", "LengthKm:Double"},
    {"LengthMi", "LengthMi:Double"},
    {"NumParts", "NumParts:Int32"},
    {"NumPoints", "NumPoints:Int32"},
    {"RectObj", "BoundingRect_TopLeft:SpatialObj,BoundingRect_BottomRight:SpatialObj"},
    {"RectPolygon", "BoundingRect:SpatialObj"},
    {"RectXY", "BR_TopLeft_X:Double,BR_TopLeft_Y:Double,BR_BottomRight_X:Double,BR_BottomRight_Y:Double"},
    {0},
};

void rule_spatial_info(Visit *visit) {
    start_parsing(visit, "SpatialObj", "computed", true);
    EACH_ELEMENT (item, visit->settings, "SelectedItems/Item") {
        const char *fields = wording_of(MEASURES, item, "");
        add_listed_fields(visit, fields);
        if (!fields)
            visit->naming = NAMED_BY_CACHE;
    }
}

void rule_poly_split(Visit *visit) {
    static const Wording PARTS[] = {
        {"Point", "Split_SequenceNum:Int32"}, {"Region", "Split_IsHole:Bool"}, {0}};
    const char *fields = wording_of(PARTS, visit->settings, "SplitTo@type");
    start_parsing(visit, "SpatialObj", "split", false);
    add_listed_fields(visit, "Split_SpatialObj:SpatialObj");
    add_listed_fields(visit, fields);
    if (!fields)
        visit->naming = NAMED_BY_CACHE;
}

/* Buffer, Generalize and Smooth. */
void rule_redraw(Visit *visit) {
    start_parsing(visit, "SpatialObjectField", "computed",
                  setting_is_on(visit->settings, "IncludeSourceInOutput"));
    if (!setting_is(visit->settings, "BufferSizeSource", "SpecificValue"))
        picks_supply(visit_pick(visit->in, visit->settings, "BufferSizeField"), visit->out->pattern);
    add_listed_fields(visit, visit->kind->adds);
}

void rule_trade_area(Visit *visit) {
    start_parsing(visit, "SpatialObj", "computed", setting_is_on(visit->settings, "SpatialObj@includeOut"));
    add_listed_fields(visit, "SpatialObject_TradeArea:SpatialObj,RadiusSize");
}

void rule_distance(Visit *visit) {
    start_parsing(visit, "SpatialObjSource,SpatialObjDest", "computed", true);
    if (!setting_is(visit->settings, "OutputDistance", "False"))
        add_listed_fields(visit, "Distance{OutputUnits|Miles}:Double");
    if (setting_is_on(visit->settings, "OutputCardinalDirection"))
        add_listed_fields(visit, "Direction:String");
    if (setting_is_on(visit->settings, "ReturnNearest") ||
        setting_is_on(visit->settings, "OutputDirectionDegrees") ||
        setting_is_on(visit->settings, "OutputDriveTimeAndDistance"))
        visit->naming = NAMED_BY_CACHE;
}

/* A trace names its fields in xsrc, ysrc and the like. The fields that it is batched by leave with it. */
void rule_chart(Visit *visit) {
    Picks drawn = {visit->in}, groups = {visit->in};
    EACH_ELEMENT (trace, visit->settings, "ChartingFields/Traces")
        for (const Element *part = trace->first_child; part; part = part->next)
            if (text_ends_with(text_of(part->name), TEXT("src")))
                picks_add(&drawn, anchor_find(visit->in, text_of(part->text)));
    picks_supply(drawn.count ? drawn : visit_pick(visit->in, visit->settings, "*"),
                 visit_pattern(visit, "formatted"));
    for (const Element *field = visit_cached_fields(visit, visit->out); field && element_next(field);
         field = element_next(field))
        picks_add(&groups, anchor_find(visit->in, text_of(element_value(field))));
    picks_influence(groups, visit->rows);
    picks_pass(groups, visit->out);
    add_listed_fields(visit, "Chart:V_WString");
}

/* Report text names a field as [Name:A], or with a number of decimal places for the A. */
static void pick_quoted_fields(Picks *picks, const char *markup) {
    for (const char *open = strchr(markup, '['); open; open = strchr(open + 1, '[')) {
        Text inside = {open + 1, strcspn(open + 1, "[]")};
        const char *colon = memrchr(inside.bytes, ':', inside.length);
        if (colon && inside.bytes[inside.length] == ']')
            picks_add(picks,
                      anchor_find(picks->anchor, (Text){inside.bytes, (size_t)(colon - inside.bytes)}));
    }
}

void rule_report_text(Visit *visit) {
    const Element *settings = visit->settings;
    Picks quoted = {visit->in};
    pick_quoted_fields(
        &quoted, setting(settings, setting_is_on(settings, "RichTextMode") ? "RichTextString" : "Message"));
    anchor_pass_all(visit->out, visit->in);
    const char *name = setting(settings, "Output");
    size_t header = setting_is_on(settings, "HeaderMode")
                        ? anchor_require(visit->out, text_of(setting(settings, "HeaderField")))
                        : NO_FIELD;
    picks_supply(quoted, header != NO_FIELD
                             ? anchor_change(visit->out, header, "formatted")
                             : anchor_make(visit->out, *name ? name : "Text", "formatted", "V_WString"));
}

/* Layout and Overlay use up the snippets that they arrange, unless told to keep them. */
void rule_report_layout(Visit *visit) {
    const Element *settings = visit->settings;
    bool is_per_row =
        !*setting(settings, "GroupingMode") || setting_is(settings, "GroupingMode", "PerRecord");
    if (is_per_row) {
        start_parsing(visit, visit->kind->reads, "formatted",
                      setting_is_on(settings, "PreserveSourceFields"));
    } else {
        Picks groups =
            visit_pick(visit->in, settings,
                       setting_is(settings, "GroupingMode", "PerGroup") ? "GroupingFields/Field" : NULL);
        picks_supply(visit_pick(visit->in, settings, visit->kind->reads), visit_pattern(visit, "formatted"));
        picks_influence(groups, visit->rows);
        picks_pass(groups, visit->out);
        visit->tool->selection = SELECTS_LISTED;
    }
    add_listed_fields(visit, visit->kind->adds);
}
