/* list-fixes.h: fixes themselves. The cell of each is a place. */
#pragma once

#include "query/questions/selection.h"

/* Gets some fixes of @object, whose name lasts for the call only. scoii_scan_get_floor_name names
 * their floors. Returns: how many of them it took. */
typedef gsize (*ScoiiListFixesFunc) (const char *object, const ScoiiFix *fixes, gsize n_fixes,
                                     gpointer user_data);

/* By object, time, floor, x and y. */
gboolean scoii_query_list_fixes (ScoiiQuery *query, const ScoiiSelection *selection,
                                 ScoiiListFixesFunc visit, gpointer user_data, GError **error);

/* Moves the fixes to be listed to the front. Returns: how many they are. */
typedef gsize (*ScoiiKeepFunc) (ScoiiFix *fixes, gsize n_fixes, gpointer user_data);

/* An object, and a window that holds all of its fixes that may be listed. */
typedef struct
{
  const ScoiiObject *object;
  ScoiiWindow window;
} ScoiiCandidate;

/* It starts as zeros. */
typedef struct
{
  SCOII_VECTOR (ScoiiCandidate) list;
  ScoiiNumbers ranks; /* by object: its place in @list, from 1 */
  gsize charged;
} ScoiiCandidates;

/* Adds @object, or widens its window. */
void scoii_candidates_add (ScoiiCandidates *candidates, ScoiiScan *scan, const ScoiiObject *object,
                           gint64 first, gint64 last);

/* For other questions that list fixes: pages through those of the fixes of @candidates that @keep
 * keeps, and frees @candidates. */
gboolean scoii_query_list_candidates (ScoiiQuery *query, ScoiiCandidates *candidates,
                                      ScoiiKeepFunc keep, gpointer keep_data,
                                      ScoiiListFixesFunc visit, gpointer user_data, GError **error);
