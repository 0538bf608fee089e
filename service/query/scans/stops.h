/* stops.h: the true stops, from stop rows where those can be trusted and from fixes elsewhere. The
 * cell of each stop is a place. One that is SCOII_ENDED_OPEN may have later fixes after a silence.
 */
#pragma once

#include "query/scans/nameless.h"

/* Visits in order the stops of @object that overlap @window and last at least @shortest. It may be
 * ended early. */
void scoii_stops_of (ScoiiQuery *query, const ScoiiObject *object, ScoiiWindow window,
                     gint64 shortest, ScoiiFoundFunc visit, gpointer user_data);

/* Likewise for every object's stops in the chosen places, in no order and to the end. This and the
 * next leave the nameless to nameless.h. */
void scoii_stops_in (ScoiiQuery *query, const ScoiiChoice *choice, ScoiiWindow window,
                     gint64 shortest, ScoiiFoundFunc visit, gpointer user_data);

/* Likewise for the stops, in any place, of at least the objects that have one in the chosen places.
 * Each object's come together and in order. But if the query has a parting, those of a shared
 * object may come in several lots, which lie further apart in time than that. */
void scoii_stops_by_object (ScoiiQuery *query, const ScoiiChoice *choice, ScoiiWindow window,
                            gint64 shortest, ScoiiFoundFunc visit, gpointer user_data);

/* Visits at least the objects that have such a stop and a name. */
void scoii_stops_each_candidate (ScoiiQuery *query, const ScoiiChoice *choice, ScoiiWindow window,
                                 ScoiiCandidateFunc visit, gpointer user_data);

/* Puts @timeline, which has the query's settings, in the state that @object has after its fixes
 * before @time. It emits nothing. */
void scoii_stops_resume (ScoiiQuery *query, const ScoiiObject *object, gint64 time,
                         ScoiiTimeline *timeline);
