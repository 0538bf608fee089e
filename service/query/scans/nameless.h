/* nameless.h: the stops of the objects that a census lets a scan take by number alone. stops.h has
 * those of the others, and says what each function gives. */
#pragma once

#include "query/scans/sightings.h"

/* Returns: FALSE to end early, where that is allowed. */
typedef gboolean (*ScoiiFoundFunc) (const ScoiiObject *object, const ScoiiStop *stop,
                                    gpointer user_data);

/* One of so many parts of each source's objects, so that hands can share them. */
typedef struct
{
  guint32 number, count;
} ScoiiSlice;

#define SCOII_ONE_SLICE ((ScoiiSlice){ 0, 1 })

/* Whether the nameless objects of @source, if it has any, have stored stops that are true. */
gboolean scoii_nameless_are_stored (const ScoiiQuery *query, const ScoiiSource *source);

/* Returns: how many slices the nameless objects in @window are worth: 0 if there is none. Unless
 * @with_stored, only those count whose fixes must be replayed. */
guint32 scoii_nameless_count_slices (const ScoiiQuery *query, const ScoiiChoice *choice,
                                     ScoiiWindow window, gboolean with_stored);

void scoii_nameless_stops_in (ScoiiQuery *query, const ScoiiChoice *choice, ScoiiWindow window,
                              gint64 shortest, ScoiiFoundFunc visit, gpointer user_data);
/* Likewise, but leaves out the stops that are stored. */
void scoii_nameless_replay_in (ScoiiQuery *query, const ScoiiChoice *choice, ScoiiWindow window,
                               gint64 shortest, ScoiiSlice slice, ScoiiFoundFunc visit,
                               gpointer user_data);
/* With more than one slice, the query must have a parting. */
void scoii_nameless_stops_by_object (ScoiiQuery *query, const ScoiiChoice *choice,
                                     ScoiiWindow window, gint64 shortest, ScoiiSlice slice,
                                     ScoiiFoundFunc visit, gpointer user_data);
