/* timeline.h: the state machine that turns one object's fixes into stops. docs/definitions.md
 * states the rule. Everything that reports stops uses it. */
#pragma once

#include "model/fix.h"
#include "model/vector.h"

typedef enum
{
  SCOII_ENDED_MOVED,
  SCOII_ENDED_LOST, /* a silence follows */
  SCOII_ENDED_OPEN, /* the machine was given no later fix */
} ScoiiEnding;

typedef struct
{
  gint64 begin, end;
  guint32 cell;
  ScoiiEnding ended;
} ScoiiStop;

static inline gboolean
scoii_stop_overlaps (const ScoiiStop *stop, ScoiiWindow window)
{
  return stop->begin < window.to && (stop->end > window.from || stop->begin >= window.from);
}

/* Gets each stop in a cell, in order, as soon as no later fix can change it. */
typedef void (*ScoiiStopFunc) (const ScoiiStop *stop, gpointer user_data);

typedef struct
{
  ScoiiStop span;
  gint64 weight;
} ScoiiRun;

/* The members are private. */
typedef struct
{
  gint64 max_gap, jitter;
  ScoiiStopFunc emit;
  gpointer user_data;

  gboolean running; /* there is an open run */
  guint32 run_cell, run_fixes;
  gint64 run_begin, last;

  gboolean stopped; /* @stop is the earliest stop that may still grow */
  ScoiiStop stop;
  gint64 owed;
  SCOII_VECTOR (ScoiiRun) runs; /* from @front, the closed runs after @stop */
  gsize front, weighed;

  gint64 own_since; /* what came before this time is not known for sure */
  gboolean anchored;
  gint64 certain_since;
} ScoiiTimeline;

void scoii_timeline_init (ScoiiTimeline *timeline, ScoiiSettings settings, ScoiiStopFunc emit,
                          gpointer user_data);
void scoii_timeline_clear (ScoiiTimeline *timeline);

/* Forgets every fix. Those to come are from @time on, and nothing is known of earlier ones. */
void scoii_timeline_restart (ScoiiTimeline *timeline, gint64 time);

/* Takes the next distinct fixes, in order. Only their times and cells are read. */
void scoii_timeline_feed (ScoiiTimeline *timeline, const ScoiiFix *fixes, gsize n_fixes);

/* Emits the remaining stops as if no fix came within max_gap. The last has @ending. */
void scoii_timeline_finish (ScoiiTimeline *timeline, ScoiiEnding ending);

/* Returns: FALSE if no fix has come since a restart or a finish. Otherwise @stop gets the cell
 * (perhaps outside) and begin of the next stop to be decided, and the last fix's time as its end.
 */
gboolean scoii_timeline_peek (const ScoiiTimeline *timeline, ScoiiStop *stop);

/* Returns: the begin of the first stop that would be the same whatever came before the restart, as
 * would all after it; or SCOII_TIME_MAX if there is none yet. */
gint64 scoii_timeline_get_certain_since (const ScoiiTimeline *timeline);

/* Appends the carry: all that the machine holds. Equal carries have equal futures, and that of a
 * machine with no fix is empty. */
void scoii_timeline_save (const ScoiiTimeline *timeline, GByteArray *carry);

/* Restarts from a carry that was saved under the same settings.
 * Returns: FALSE if it makes no sense, or has a cell above @n_cells. */
gboolean scoii_timeline_load (ScoiiTimeline *timeline, const guint8 *carry, gsize size,
                              guint32 n_cells);

/* Returns: how long before any instant of a stop its object has a fix in the stop's cell. */
gint64 scoii_timeline_reach (ScoiiSettings settings);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (ScoiiTimeline, scoii_timeline_clear)
