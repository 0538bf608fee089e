/* timelines.h: the half of a build that runs each object's timeline. It writes the stops,
 * standings, tallies, roster and digests. Placing costs about as much as all the rest of a build,
 * so once there is more than one parcel of fixes, this half has a thread of its own. */
#pragma once

#include "index/read/scan.h"
#include "index/write/blocks.h"

/* The next fixes of a segment, by object and time, with the segment's numbers. */
typedef struct
{
  SCOII_VECTOR (ScoiiFix) fixes;
  SCOII_VECTOR (const char *) floors; /* that are numbered since the last parcel */
  GString *names;                     /* of the objects that begin here, each with its NUL */
  gboolean last;
  GError *error; /* tells either half that the other has failed */
} ScoiiParcel;

typedef struct ScoiiTimelines ScoiiTimelines;

/* @writer is the other half's. @others scans the segments that stops may carry on from, and is not
 * for the caller's use until the end. About @n_fixes will come, and none after the time @end. Sets
 * *@parcel to the first one to fill. */
ScoiiTimelines *scoii_timelines_new (ScoiiSegmentWriter *writer, ScoiiScan *others, guint64 n_fixes,
                                     gint64 end, ScoiiParcel **parcel);

/* Takes @parcel. Returns: (transfer none): an empty one; or NULL, if @parcel was the last. */
ScoiiParcel *scoii_timelines_pass (ScoiiTimelines *timelines, ScoiiParcel *parcel);

/* Waits for the last parcel to be done, and frees @timelines. Its unwritten rows, and any failure,
 * go to the other half's writer. */
void scoii_timelines_end (ScoiiTimelines *timelines);
