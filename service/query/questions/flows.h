/* flows.h: how objects go from one visit to the next. */
#pragma once

#include "query/query.h"

typedef struct
{
  ScoiiTexts places; /* flows from or to these; none for all */
  ScoiiTexts skip;   /* categories, or groups if there is a grouping */
  gint64 max_travel;
} ScoiiFlowsQuestion;

typedef struct
{
  guint32 from, to; /* places */
  guint32 count, objects;
  gint64 median_travel;
} ScoiiFlow;

typedef gboolean (*ScoiiFlowFunc) (const ScoiiFlow *flow, gpointer user_data);

/* By from and to. */
gboolean scoii_query_flows (ScoiiQuery *query, const ScoiiFlowsQuestion *question,
                            ScoiiFlowFunc visit, gpointer user_data, GError **error);
