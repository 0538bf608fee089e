/* placer.h: gives each fix of one track, a stretch with no silence, its likeliest cell.
 *
 * It cuts the fixes into steps, and has a contest weigh each when the next begins. A step is then
 * pending while a room may still claim it, and goes to the stop maker once none can.
 *
 * A contest could remember a fix for ever, and then no query could start in the middle of a track.
 * So each hour of the clock has a contest of its own, which warms up on the steps just before. */
#pragma once

#include "timeline/contest.h"
#include "timeline/whereabouts.h"

#define SCOII_WARM_UP (10 * SCOII_MINUTE)

/* The caller sets the members down to @whereabouts. */
typedef struct
{
  ScoiiSettings settings;
  const ScoiiLocator *locator;
  const ScoiiAtlas *atlas; /* the locator's */
  const guint32 *groups;
  ScoiiBacklog backlog;
  ScoiiWhereabouts *whereabouts; /* or NULL */

  ScoiiTrackStep step; /* the open one. Its end is the time of the latest fix */
  guint32 n_fixes;
  gboolean sampled; /* @step begins a slot, and joins @samples when it closes */
  ScoiiSample samples[2];
  guint32 n_samples;

  ScoiiContest contests[2]; /* this hour's, and the next one's */
  gboolean warming;         /* the second has begun */

  gint64 known_since; /* no fix from then on is missing or wrong */
  guint32 n_known;    /* of @samples, those that are sure to be right */
  gboolean warming_known;
} ScoiiPlacer;

/* Begins a track, whose first fix must be fed next. Fixes before @known_since may be missing. */
void scoii_placer_begin (ScoiiPlacer *placer, const ScoiiFix *first, gint64 known_since);

/* Takes fixes up to the first that follows a silence. Returns: how many. */
gsize scoii_placer_feed (ScoiiPlacer *placer, const ScoiiFix *fixes, gsize n_fixes);

/* Ends the track, and gives the stop maker all that is pending. */
void scoii_placer_end (ScoiiPlacer *placer);

/* Returns: the cell or group that the latest fix would get if the track ended now. */
guint32 scoii_placer_get_cell (const ScoiiPlacer *placer);

/* Returns: the time of the first fix that the stop maker has not been given, if there is one. */
gint64 scoii_placer_get_pending_since (const ScoiiPlacer *placer);

/* Write and read a track under way, but not the stop maker. */
void scoii_placer_save (const ScoiiPlacer *given, GByteArray *carry);
void scoii_placer_load (ScoiiPlacer *placer, ScoiiReader *carry, guint32 n_cells);

/* Replaces each cell of a track under way by its item in @cells, which keeps their order. */
void scoii_placer_renumber (ScoiiPlacer *placer, const guint32 *cells);
