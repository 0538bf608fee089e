/* page.h: fills a reply's repeated field, for as long as the reply stays under its limit. Each row
 * is packed as it is added, so it may live on the stack and borrow its strings. */
#pragma once

#include "rpc/call.h"

/* What a page's rows may take; the rest of a reply fits in what is left. */
#define SCOII_PAGE_BYTES (SCOII_MAX_REPLY_BYTES - (128 << 10))

typedef struct ScoiiPage ScoiiPage;

/* The rows become @field of @response, which may have only one page. @max_rows is a request's
 * page_size, so 0 means as many as fit. Returns: a page in @arena. */
ScoiiPage *scoii_page_new (ScoiiArena *arena, gpointer response, const char *field,
                           guint32 max_rows);

/* Returns: FALSE if the page is full, which it never is for its first row. */
gboolean scoii_page_add (ScoiiPage *page, gconstpointer row);
