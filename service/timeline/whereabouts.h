/* whereabouts.h: what would have been said of an object at each instant, from its fixes up to then:
 * the cell in which it is a head, and the placed cell of its last fix. Stops cannot tell, since
 * they are made with hindsight. A timeline fills these in as it goes, so that they can be stored.
 */
#pragma once

#include "model/limits.h"
#include "timeline/backlog.h"

/* Events and heads are wanted soon, so unless a question sets a delay, theirs is at most this. */
#define SCOII_HEADS_DELAY SCOII_MINUTE

#define SCOII_UNKNOWN_CELL G_MAXUINT32

/* From @from until just before @to, the answer is @cell or, if @located, the last fix's own. */
typedef struct
{
  gint64 from, to;
  guint32 cell;
  gboolean located;
} ScoiiStanding;

/* In order. Where there is none, the answer is not known. The caller empties @closed. */
typedef struct
{
  SCOII_VECTOR (ScoiiStanding) closed;
  ScoiiStanding open;
} ScoiiStandings;

typedef struct
{
  ScoiiStandings heads, placed; /* nothing is placed with an accuracy of 0 */
  gint64 max_gap;
  /* Under the heads' delay. A carry has none of it, so it is wrong for a while after a load. */
  ScoiiBacklog backlog;
  gboolean right;
} ScoiiWhereabouts;

void scoii_whereabouts_init (ScoiiWhereabouts *whereabouts, ScoiiSettings settings);
void scoii_whereabouts_clear (ScoiiWhereabouts *whereabouts);

/* Closes the standings of an object whose timeline is finished, and gets ready for the next. */
void scoii_whereabouts_end_object (ScoiiWhereabouts *whereabouts);

/* The rest are for the timeline. */
void scoii_whereabouts_begin_track (ScoiiWhereabouts *whereabouts, gint64 first);
void scoii_whereabouts_end_track (ScoiiWhereabouts *whereabouts, gint64 last);

/* Call it when the fix at @time has settled some steps of the backlog. */
void scoii_whereabouts_note_head (ScoiiWhereabouts *whereabouts, gint64 time);

/* Takes @fixes that are settled in @cell as soon as they come. */
void scoii_whereabouts_add_run (ScoiiWhereabouts *whereabouts, guint32 cell, const ScoiiFix *fixes,
                                gsize n_fixes);

/* Each of @fixes would be placed in @cell, which may be unknown, if it were the last. */
void scoii_whereabouts_note_placed (ScoiiWhereabouts *whereabouts, guint32 cell,
                                    const ScoiiFix *fixes, gsize n_fixes);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (ScoiiWhereabouts, scoii_whereabouts_clear)
