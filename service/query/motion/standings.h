/* standings.h: an object's whereabouts at an instant, as a segment has stored them. */
#pragma once

#include "index/format/spans.h"
#include "query/query.h"

/* Finds the row of @kind, which is heads or placed, that holds for @object at the instant @at. It
 * is in cells, whatever the query's grouping. Returns: FALSE if none was stored, or it may not be
 * true. The fixes must then be replayed. */
gboolean scoii_standing_find (ScoiiQuery *query, const ScoiiObject *object, ScoiiKind kind,
                              gint64 at, ScoiiSpan *row);
