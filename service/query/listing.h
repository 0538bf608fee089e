/* listing.h: stops and fixes themselves. The cell of each is a place. */
#pragma once

#include "model/calendar.h"
#include "model/timeline.h"
#include "query/query.h"

typedef struct
{
  ScoiiTexts places;       /* none for all; fixes outside are then listed too */
  ScoiiTexts objects;      /* none for all */
  const ScoiiHours *hours; /* or NULL */
} ScoiiSelection;

typedef gboolean (*ScoiiListStopFunc) (const char *object, const ScoiiStop *stop,
                                       gpointer user_data);

/* The stops, or only the visits, that overlap the window: by begin, object and place. */
gboolean scoii_query_list_stops (ScoiiQuery *query, const ScoiiSelection *selection,
                                 gboolean only_visits, ScoiiListStopFunc visit, gpointer user_data,
                                 GError **error);

/* The stops of @object that overlap the window, in order. */
gboolean scoii_query_trajectory (ScoiiQuery *query, const char *object, ScoiiListStopFunc visit,
                                 gpointer user_data, GError **error);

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

/* For other questions that list fixes: sorts the distinct @candidates, and pages through those of
 * their fixes that @keep keeps. */
void scoii_query_list_candidates (ScoiiQuery *query, ScoiiCandidate *candidates, gsize n_candidates,
                                  ScoiiKeepFunc keep, gpointer keep_data, ScoiiListFixesFunc visit,
                                  gpointer user_data);
