/* parcel.h: some thousands of a segment's fixes, on their way through a build. One thread fills it,
 * another runs the timelines of its objects, and then what those found is written. */
#pragma once

#include "index/format/roster.h"
#include "index/format/spans.h"
#include "model/vector.h"

typedef SCOII_VECTOR (ScoiiSpan) ScoiiSpanVector;

typedef struct
{
  ScoiiSpanVector stops, heads, placed;
  SCOII_VECTOR (ScoiiEntry) entries; /* of the objects that end here, with no pointers */
  GByteArray *carries;               /* each object's two, from its begin and its end */
  SCOII_VECTOR (gint64) intervals;   /* samples of the time between fixes */
} ScoiiFindings;

typedef struct
{
  SCOII_VECTOR (ScoiiFix) fixes;      /* by object and time, with the segment's numbers */
  SCOII_VECTOR (const char *) floors; /* all that have been numbered so far */
  GString *names;                     /* of the objects that begin here, each with its NUL */
  gboolean cut;                       /* its last object goes on in the next parcel */
  gboolean last;
  GError *error; /* tells each thread that another has failed */
  ScoiiFindings found;
} ScoiiParcel;
