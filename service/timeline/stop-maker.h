/* stop-maker.h: the timeline's last stage. It gathers placed fixes into runs, and runs into stops,
 * by the rule in docs/definitions.md. Its caller finds the silences. */
#pragma once

#include "model/bytes.h"
#include "model/fix.h"
#include "model/vector.h"

/* With this many fixes a run may weigh all of jitter, and more makes no difference. */
#define SCOII_ENOUGH_FIXES 3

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

/* A ScoiiStopFunc, for when the stops are not wanted. */
void scoii_ignore_stop (const ScoiiStop *stop, gpointer user_data);

typedef struct
{
  ScoiiStop span;
  gint64 weight;
} ScoiiRun;

typedef struct
{
  gint64 jitter;
  ScoiiStopFunc emit;
  gpointer user_data;

  gboolean running; /* there is an open run */
  guint32 run_cell, run_fixes;
  gint64 run_begin, run_end;
  gint64 run_extra; /* what its claimed time adds to its weight, up to jitter */

  gboolean stopped; /* @stop is the earliest stop that may still grow */
  ScoiiStop stop;
  gint64 owed;
  SCOII_VECTOR (ScoiiRun) runs; /* from @front, the closed runs after @stop */
  gsize front, weighed;

  /* The caller sets @trusted_since: the cells given before then may be wrong, or missing. */
  gint64 trusted_since;
  gboolean anchored; /* a trusted run has made what came before it irrelevant */
  gint64 certain_since;
} ScoiiStopMaker;

/* Forgets every fix, and keeps the first three members. */
void scoii_stop_maker_restart (ScoiiStopMaker *maker);

/* Takes @n_fixes in @cell, of which the first is at @time. */
void scoii_stop_maker_add (ScoiiStopMaker *maker, guint32 cell, gint64 time, gsize n_fixes);

/* The cell last added lasts until @time. @claimed says whether a room has claimed that while. */
void scoii_stop_maker_extend (ScoiiStopMaker *maker, gint64 time, gboolean claimed);

/* Emits the stops that the open run has already decided. Call it before a peek or a save. */
void scoii_stop_maker_flush (ScoiiStopMaker *maker);

/* Emits the remaining stops. The last has @ending. */
void scoii_stop_maker_finish (ScoiiStopMaker *maker, ScoiiEnding ending);

/* Returns: the cell and begin of the next stop to be decided. There must be an open run. */
ScoiiStop scoii_stop_maker_peek (const ScoiiStopMaker *maker);

/* Whether some run has weighed all of jitter, and had no untrusted part. What came before that run
 * makes no difference to the cell that a peek gives. */
gboolean scoii_stop_maker_is_anchored (const ScoiiStopMaker *maker);

/* Write and read all but @run_extra of a maker with an open run. Times count from @origin. */
void scoii_stop_maker_save (const ScoiiStopMaker *maker, gint64 origin, GByteArray *carry);
void scoii_stop_maker_load (ScoiiStopMaker *maker, gint64 origin, ScoiiReader *carry,
                            guint32 n_cells);

/* Reads a length of at most @most - @time. Returns: @time plus that. */
gint64 scoii_get_later (ScoiiReader *reader, gint64 time, gint64 most);

/* Returns: how long before any instant of a stop its object has a fix placed in the stop's cell. */
gint64 scoii_stop_maker_reach (ScoiiSettings settings);

/* Replaces each cell by its item in @cells. */
void scoii_stop_maker_renumber (ScoiiStopMaker *maker, const guint32 *cells);
