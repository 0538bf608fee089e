/* heads.h: how many objects are in each place. An object is a head in the place of its open stop,
 * once that is certain, for as long as its last fix is at most max_gap old. */
#pragma once

#include "model/limits.h"
#include "model/sort.h"
#include "query/live/changes.h"
#include "query/query.h"

/* Gives @query the delay of events and heads. Call it before that reads anything. */
static inline void
scoii_heads_set_delay (ScoiiQuery *query)
{
  if (query->question->settings.delay < 0)
    query->settings.delay = MIN (query->settings.delay, SCOII_HEADS_DELAY);
}

/* Whether an answer that names no place has a row for @place at @time, even with no head. */
static inline gboolean
scoii_heads_list_empty (const ScoiiAtlas *atlas, const ScoiiGrouping *grouping, guint32 place,
                        gint64 time)
{
  return grouping || scoii_atlas_get_cell_at (atlas, place, time);
}

typedef struct
{
  guint32 n_places;
  guint32 *now, *told, *at_beat;   /* by place: as settled, in the last change, and at the beat */
  SCOII_VECTOR (ScoiiKeyed) moves; /* a time, and a place shifted left over 1 for an arrival */
  gboolean changed;                /* since the beat */
} ScoiiHeads;

void scoii_heads_init (ScoiiHeads *heads, guint32 n_places);
void scoii_heads_clear (ScoiiHeads *heads);

/* Notes that a head moved at @time. Either place may be outside. One object's times must not go
 * down until they are settled. */
void scoii_heads_move (ScoiiHeads *heads, guint32 from, guint32 to, gint64 time);

/* Applies the moves in the order of their times, since objects are fed one after another and yet
 * pass each other. It adds to @out a copy of @model for each change of a place's heads. */
void scoii_heads_settle (ScoiiHeads *heads, ScoiiChange model, ScoiiUpdate *out);

/* Adds to @out the counts that have changed since the last beat or, to a roll call, all but zeros.
 */
void scoii_heads_beat (ScoiiHeads *heads, gint64 time, ScoiiUpdate *out);
