/* findings.h: writes what a build's timelines find: the stops, standings, tallies, roster and
 * digests. */
#pragma once

#include "index/write/parcel.h"
#include "index/write/tally.h"

/* The members are private. */
typedef struct
{
  ScoiiSegmentWriter writer;
  GError *error;
  ScoiiTally tally;
  gboolean anonymous; /* object 0 stands for the fixes that have none */

  /* What is not yet written. Stops are kept longer, to be written by cell too. */
  ScoiiFindings held;
  GString *names;
  gsize stops_written;
} ScoiiFindingsWriter;

/* It adds to the segment of @writer, and may be used by another thread. About @n_fixes will come.
 */
void scoii_findings_writer_init (ScoiiFindingsWriter *findings, const ScoiiSegmentWriter *writer,
                                 guint64 n_fixes);

/* Takes the parcels in order, up to the last. Leaves each empty, but for any failure so far. */
void scoii_findings_write (ScoiiFindingsWriter *findings, ScoiiParcel *parcel);

/* Gives its unwritten rows, and any failure, to @writer. */
void scoii_findings_writer_end (ScoiiFindingsWriter *findings, ScoiiSegmentWriter *writer);

void scoii_findings_clear (ScoiiFindings *found);
