/* standings.h: writes the whereabouts that a build's timeline finds, as the heads and placed kinds.
 */
#pragma once

#include "index/write/blocks.h"

typedef struct
{
  SCOII_VECTOR (ScoiiSpan) rows; /* not yet written */
  gsize n_fixes;                 /* since standings were last taken */
} ScoiiStandingRows;

typedef struct
{
  ScoiiSegmentWriter *writer;
  ScoiiWhereabouts whereabouts;
  ScoiiStandingRows heads, placed;
} ScoiiStandingsWriter;

void scoii_standings_writer_init (ScoiiStandingsWriter *standings, ScoiiSegmentWriter *writer,
                                  ScoiiTimeline *timeline);

/* Call these when the timeline has been fed @n_fixes of the object @number, and when it has been
 * finished. */
void scoii_standings_writer_add (ScoiiStandingsWriter *standings, guint32 number, gsize n_fixes);
void scoii_standings_writer_end_object (ScoiiStandingsWriter *standings, guint32 number);

/* Writes what is left, and frees what it holds. */
void scoii_standings_writer_end (ScoiiStandingsWriter *standings);
