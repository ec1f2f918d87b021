/* The kinds of tool that are understood, one row each. Misspelled settings are Designer's own. */
#include "lineage/alteryx/rules/rules.h"

#include <strings.h>

#define SNIPPETS "Field_Base,Field_TL,Field_TC,Field_TR,Field_ML,Field_MC,Field_MR,Field_LL,Field_LC,Field_LR"

static const ToolKind KINDS[] = {
    /* In and out */
    {"DbFileInput", "reads {>File}", .place = IS_SOURCE, .naming = NAMED_BY_CACHE},
    {"TextInput", NULL, rule_text_input, IS_SOURCE},
    {"MongoInput", "reads the MongoDB collection {Collection}[ in {Database}]", .place = IS_SOURCE,
     .naming = NAMED_BY_CACHE},
    {"MapInput", "holds shapes drawn on a map", .place = IS_SOURCE, .naming = NAMED_BY_CACHE},
    {"Directory", "lists the files {FileSpec|*.*} in {>Directory}", .place = IS_SOURCE,
     .adds = "FullPath,Directory,FileName,ShortFileName,CreationTime:DateTime,LastAccessTime:DateTime,"
             "LastWriteTime:DateTime,Size:Int64,AttributeArchive:Bool,AttributeCompressed:Bool,"
             "AttributeEncrypted:Bool,AttributeHidden:Bool,AttributeNormal:Bool,AttributeOffline:Bool,"
             "AttributeReadOnly:Bool,AttributeSystem:Bool,AttributeTemporary:Bool"},
    {"DateTimeNow", "gives the current date and time", .place = IS_SOURCE, .outputs = "DTN",
     .adds = "DateTimeNow:String"},
    {"DynamicInput", "for each row, reads a source like {>InputConfiguration/Configuration/File}",
     rule_dynamic_input, .naming = NAMED_BY_CACHE, .selection = SELECTS_LISTED},
    {"Download", "downloads the address in {URLField}", rule_download},
    {"BrowseV2", "shows its rows", .place = IS_SINK},
    {"Browse", "shows its rows", .place = IS_SINK},
    {"DbFileOutput", "writes {>File}", rule_output, IS_SINK},
    {"BlobOutput", "writes {BlobField} to {>FileName}", .place = IS_SINK},
    {"Test", NULL, rule_test, IS_SINK},
    {"ExpectEqual", "compares its two inputs", stack_inputs_by_name, IS_SINK},
    {"Email", "sends an email for each row", .place = IS_SINK},
    {"MacroInput", "receives the macro's input {Name}", rule_macro_input, IS_SOURCE},
    {"MacroOutput", "gives the macro's output {Name}", .place = IS_SINK},

    /* Rows */
    {"Filter", NULL, rule_filter, .outputs = "True,False"},
    {"Sort", "sorts by {SortInfo/Field}", .keys = "SortInfo/Field", .role = ROLE_SORT},
    {"Sample", NULL, rule_sample, .keys = GROUPS},
    {"Unique", "splits off the rows that repeat {UniqueFields/Field}", .outputs = "Unique,Duplicates",
     .keys = "UniqueFields/Field"},
    {"SelectRecords.yxmc", "keeps the rows numbered {=$Ranges}"},
    {"RandomRecords.yxmc", "keeps a random sample of the rows"},
    {"GenerateRows", NULL, rule_generate_rows, INPUT_IS_OPTIONAL},
    {"Message", "logs[ {=MessageExpression} as] a message, and passes its rows on"},
    {"Throttle", "slows its rows down"},
    {"BlockUntilDone", "sends all rows to one output after another", .outputs = "Output,Output2,Output3"},
    {"Detour", NULL, rule_detour, .outputs = "Left,Right"},
    {"DetourEnd", "passes on the side of a detour that was taken", rule_detour_end},

    /* Fields */
    {"AlteryxSelect", NULL, rule_select},
    {"DynamicSelect", NULL, rule_dynamic_select, .selection = SELECTS_ALL_EXCEPT},
    {"DynamicRename", NULL, rule_dynamic_rename, .input = "Targets"},
    {"AutoField", "gives the smallest type that fits to {Fields/Field|no field}", rule_auto_field},
    {"Formula", NULL, rule_formula},
    {"MultiRowFormula", NULL, rule_multi_row},
    {"MultiFieldFormula", "sets {Fields/Field|no field} to ", rule_multi_field},
    {"RecordID", "numbers the rows in {FieldName|RecordID}[ from {StartValue}]" PER_GROUP, rule_record_id},
    {"Rank", "ranks the rows by {SortInfo/Field}" PER_GROUP "[ ({RankingModes/Mode})]", rule_rank,
     .keys = "SortInfo/Field," GROUPS, .role = ROLE_SORT},
    {"Tile", NULL, rule_tile},
    {"RunningTotal", "adds a running total of {RunningTotalFields/Field}[ within each {GroupByFields/Field}]",
     rule_running_total},
    {"Cleanse.yxmc", "cleanses {$List Box (11)|no field}", rule_cleanse, .changes = "$List Box (11)",
     .verb = "cleansed"},
    {"DataCleansePro", "cleanses {Fields/Field|no field}", .changes = "Fields/Field", .verb = "cleansed"},
    {"Imputation_v3.yxmc", "fills in values of {$listbox Select Incoming Fields}", rule_imputation},
    {"BlobConvert", NULL, rule_blob_convert},

    /* Joining */
    {"Join", NULL, rule_join, .input = "Left", .outputs = "Join,Left,Right", .role = ROLE_JOIN},
    {"JoinMultiple", NULL, rule_join_multiple, .role = ROLE_JOIN},
    {"AppendFields", "adds every source row to every target row", rule_append, .input = "Targets"},
    {"Union", NULL, rule_union},
    {"FindReplace", "looks for {FieldSearch} in {FieldFind}", rule_find_replace, .input = "Targets"},
    {"MakeGroup", "groups the keys that {Key1st} and {Key2nd} link", .keys = "Key1st,Key2nd",
     .selection = SELECTS_LISTED, .adds = "Group,Key", .reads = "Key1st,Key2nd", .verb = "computed"},

    /* Parsing */
    {"RegEx", "searches {Field} for ", rule_regex},
    {"TextToColumns", "splits {Field}[ at \"{Delimeters}\"]", rule_text_to_columns},
    {"DateTime", "converts {InputFieldName} into {OutputFieldName|DateTime_Out}[ by the format {Format}]",
     rule_date_time},
    {"XMLParse", "parses the XML in {XMLField}[, at {XMLElement}]", rule_xml_parse, .naming = NAMED_BY_DATA},
    {"JSONParse", "parses the JSON in {JSON_Field}", rule_json_parse},

    /* Reshaping */
    {"Summarize", NULL, rule_summarize, .role = ROLE_GROUP_BY, .selection = SELECTS_LISTED},
    {"CountRecords.yxmc", "counts the rows", .outputs = "Output9", .selection = SELECTS_LISTED,
     .adds = "Count:Int64", .verb = "aggregated"},
    {"WeightedAvg.yxmc", "averages {$Value} weighted by {$Weight}[ for each {$GroupFields}]",
     .keys = "$GroupFields", .role = ROLE_GROUP_BY, .selection = SELECTS_LISTED, .keeps = "$GroupFields",
     .adds = "{$OutputFieldName|WeightedAverage}:Double", .reads = "$Value,$Weight", .verb = "aggregated"},
    {"Transpose", "turns {DataFields/Field|no field} into rows[, keeping {KeyFields/Field}]", rule_transpose,
     .selection = SELECTS_LISTED},
    {"CrossTab",
     "spreads {DataField}[ ({Methods/Method@method})] over a field for each {HeaderField}[, by {" GROUPS "}]",
     rule_cross_tab, .naming = NAMED_BY_DATA, .keys = GROUPS, .role = ROLE_GROUP_BY,
     .selection = SELECTS_LISTED},
    {"Arrange", "rearranges fields into {OutputFields/Columns/Column}", rule_arrange,
     .selection = SELECTS_LISTED},
    {"MakeColumns", "lays rows out in {NumColumns} columns" PER_GROUP, rule_make_columns, .keys = GROUPS},
    {"FieldInfo", "gives a row that describes each field", .selection = SELECTS_LISTED, .reads = "*",
     .verb = "described",
     .adds = "Name:V_WString,Type:V_String,Size:Int32,Scale:Int32,Source:V_WString,Description:V_WString"},

    /* Reports */
    {"PortfolioComposerText", "writes report text[ into {Output}]", rule_report_text, INPUT_IS_OPTIONAL},
    {"PortfolioComposerTable",
     "makes a report table of {TableFields/Field|no field}[ for each {GroupingFields/Field}]",
     .keys = "GroupingFields/Field", .role = ROLE_GROUP_BY, .selection = SELECTS_LISTED,
     .keeps = "GroupingFields/Field", .adds = "Table:V_WString", .reads = "TableFields/Field",
     .verb = "formatted"},
    {"PortfolioComposerLayout", "lays out {LayoutFields/Field|report snippets}", rule_report_layout,
     .adds = "Layout:V_WString", .reads = "LayoutFields/Field"},
    {"Overlay", "lays report snippets over {Field_Base}", rule_report_layout, .adds = "Overlay:V_WString",
     .reads = SNIPPETS},
    {"PortfolioComposerImage", "adds an image to a report", .place = INPUT_IS_OPTIONAL,
     .naming = NAMED_BY_CACHE, .adds = "Image:V_WString", .verb = "formatted"},
    {"PlotlyCharting", "draws a chart", rule_chart, .naming = NAMED_BY_CACHE, .role = ROLE_GROUP_BY,
     .selection = SELECTS_LISTED},
    {"PortfolioComposerRender", "renders {DataField|a report}[ to {>OutputFile}]", .place = IS_SINK},

    /* Spatial */
    {"CreatePoints", "makes points from {Fields@fieldX} and {Fields@fieldY}", .adds = "Centroid:SpatialObj",
     .reads = "Fields@fieldX,Fields@fieldY", .verb = "computed"},
    {"SpatialInfo", "measures {SpatialObj}[: {SelectedItems/Item}]", rule_spatial_info},
    {"Distance", "measures from {SpatialObjSource} to {SpatialObjDest}", rule_distance},
    {"PolyBuild", "builds a shape from the points in {SpatialObj}[ for each {GroupField}]",
     .keys = "GroupField,SequenceField", .role = ROLE_GROUP_BY, .selection = SELECTS_LISTED,
     .keeps = "GroupField", .adds = "SpatialObj_Built:SpatialObj", .reads = "SpatialObj",
     .verb = "aggregated"},
    {"PolySplit", "gives a row for each part of {SpatialObj}", rule_poly_split, .keys = "SpatialObj"},
    {"SpatialProcess", "makes a shape from {SpatialObjFields@field1} and {SpatialObjFields@field2}",
     .naming = NAMED_BY_CACHE, .adds = "SpatialObj_Process:SpatialObj",
     .reads = "SpatialObjFields@field1,SpatialObjFields@field2", .verb = "computed"},
    {"TradeArea", "draws an area around {SpatialObj}", rule_trade_area, .naming = NAMED_BY_CACHE},
    {"Buffer", "widens or narrows {SpatialObjectField}", rule_redraw, .naming = NAMED_BY_CACHE,
     .adds = "{SpatialObjectField|SpatialObj}_Buffer:SpatialObj"},
    {"Generalize", "simplifies {SpatialObjectField}", rule_redraw, .naming = NAMED_BY_CACHE,
     .adds = "{SpatialObjectField|SpatialObj}_Generalize:SpatialObj"},
    {"Smooth", "smooths {SpatialObjectField}", rule_redraw, .naming = NAMED_BY_CACHE,
     .adds = "{SpatialObjectField|SpatialObj}_Smooth:SpatialObj"},
    {"SpatialMatch", "matches {Target@SpatialObj} to {Universe@SpatialObj} by place", rule_spatial_match,
     .input = "Targets", .outputs = "Matched,Unmatched", .role = ROLE_JOIN},
    {"FindNearest", "finds the[ {HowMany}] nearest {Universe@SpatialObj} to each {Target@SpatialObj}",
     rule_find_nearest, .input = "Targets", .outputs = "Matched,Unmatched", .naming = NAMED_BY_CACHE,
     .role = ROLE_JOIN},

    /* In-database */
    {"LockInInput", "reads from a database[: {=Query}]", .place = IS_SOURCE, .naming = NAMED_BY_CACHE},
    {"LockInStreamIn", "loads its rows into a database"},
    {"LockInStreamOut", "fetches its rows from the database"},
    {"LockInSelect", NULL, rule_select},
    {"LockInFilter", NULL, rule_filter, .outputs = "True,False"},
    {"LockInFormula", NULL, rule_formula},
    {"LockInJoin", NULL, rule_join_in_database, .input = "Left", .naming = NAMED_BY_CACHE, .role = ROLE_JOIN},
    {"LockInUnion", NULL, rule_union},
    {"LockInSummarize", NULL, rule_summarize, .role = ROLE_GROUP_BY, .selection = SELECTS_LISTED},
    {"LockInSample", "samples rows in the database", .keys = "SortInfo/Field"},
    {"LockInBrowse", "shows its rows, and passes them on"},
    {"LockInOutput", "writes the table {Table|that it names}", .place = IS_SINK},
    {"LockInMacroInput", "receives the macro's input {Name}", rule_macro_input, IS_SOURCE},
    {"LockInMacroOutput", "gives the macro's output {Name}", .place = IS_SINK},
};

const ToolKind *tool_kind_find(const char *name) {
    for (size_t i = 0; i < COUNT_OF(KINDS); i++)
        if (strcasecmp(KINDS[i].name, name) == 0)
            return &KINDS[i];
    return NULL;
}
