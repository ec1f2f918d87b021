/* Sending a listing of stored rows: as a page of JSON, as a table for a terminal, or whole as a download. */
#pragma once

#include "api/handlers/results/opening.h"
#include "api/handlers/results/page_state.h"

#define PAGE_PARAMETERS "limit", "cursor", "format", "escape_formulas"

/* Starts the page's `listing`, whose job is set. */
typedef bool PageLister(Page *page, const void *context, Error *error);

/* Finds the job, reads PAGE_PARAMETERS, and replies with what `lister` lists. */
MUST_USE bool page_reply(Request *request, ResultsNeed need, PageLister *lister, const void *context,
                         Error *error);
