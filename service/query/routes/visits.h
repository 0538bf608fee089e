/* visits.h: what the questions about sequences of visits share. */
#pragma once

#include "query/scans/stops.h"

/* The visits that a question passes over. */
typedef struct
{
  ScoiiTexts categories; /* or groups, if there is a grouping; "passage" stands for every passage */
  gboolean passages;
} ScoiiSkip;

/* Warns of categories that no cell has. Returns: for each place, whether it is passed over, which
 * none that @spared (nullable) names is. It lasts as long as the query. */
const guint8 *scoii_query_mark_skipped (ScoiiQuery *query, ScoiiSkip skip,
                                        const ScoiiChoice *spared);

/* Gets each object's visits together and in order, and then NULL. Returns: the bytes that it holds.
 */
typedef gsize (*ScoiiVisitFunc) (const ScoiiStop *visit, gpointer user_data);

/* Gives the visits that overlap @reach, of at least the objects that have one in the chosen places
 * during @window, which is a part of it. What @visit holds is charged for. */
void scoii_query_each_visit (ScoiiQuery *query, const ScoiiChoice *choice, ScoiiWindow window,
                             ScoiiWindow reach, ScoiiVisitFunc visit, gpointer user_data);

/* Returns: about how many bytes a question should hold at once. With more it takes further passes.
 */
gsize scoii_query_get_room (const ScoiiQuery *query);
