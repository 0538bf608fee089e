/* timelines.h: runs the timeline of each object of a parcel, to find its stops, its standings and
 * its entry in the roster. */
#pragma once

#include "index/read/scan.h"
#include "index/write/parcel.h"

typedef struct ScoiiTimelines ScoiiTimelines;

/* For one thread at a time. @outside has the segments that stops may carry on from. No fix will
 * come after the time @end. */
ScoiiTimelines *scoii_timelines_new (const ScoiiView *inside, const ScoiiView *outside, gint64 end,
                                     const ScoiiCancel *cancel);
void scoii_timelines_free (ScoiiTimelines *timelines);

/* Fills in the findings of @parcel, or its error. If it is cut, the next must come here too. */
void scoii_timelines_run (ScoiiTimelines *timelines, ScoiiParcel *parcel);
