/* tracks.h: a block of fixes, as the object and space kinds hold them.
 *
 * A track is up to SCOII_TRACK_FIXES fixes of one object, in order. Its header often answers for
 * it; otherwise it is decoded alone, and only in the columns that are wanted. */
#pragma once

#include "index/format/block.h"
#include "index/format/column.h"

#define SCOII_TRACK_FIXES 256
#define SCOII_BLOCK_FIXES 4096 /* usual; the most is SCOII_BLOCK_MAX_FIXES */
#define SCOII_BLOCK_MAX_FIXES 8192

typedef struct
{
  gint64 first, last;
  ScoiiBox box;
  gint32 x, y; /* of the first fix */
  guint32 object;
  guint16 n_fixes, n_runs;
  guint16 step, run; /* where its own start in the block's columns */
} ScoiiTrack;

typedef struct
{
  ScoiiBlock block;
  ScoiiTrack *tracks; /* by object and time */
  guint32 n_tracks, n_fixes;

  GBytes *bytes;
  ScoiiColumn times, xs, ys, accuracies;
  gboolean has_accuracy;
  struct ScoiiTrackRun *runs;
} ScoiiTracks;

typedef enum
{
  SCOII_WITH_TIMES = 1 << 0,
  SCOII_WITH_POSITIONS = 1 << 1, /* x and y */
  SCOII_WITH_PLACES
  = 1 << 2, /* object, floor, cell and accuracy; in the space kind the last two are 0 */
  SCOII_WITH_ALL = 7,
} ScoiiWith;

/* Appends a block of @fixes, which are in order of object and time. */
void scoii_tracks_encode (const ScoiiFix *fixes, gsize n_fixes, GByteArray *out);

/* What the numbers in a block must be below. */
typedef struct
{
  guint32 objects, floors, cells;
} ScoiiBounds;

/* @reader reads @bytes. Returns: (transfer full): the block, or NULL if it makes no sense. */
ScoiiTracks *scoii_tracks_parse (GBytes *bytes, ScoiiReader *reader, ScoiiBounds bounds);

/* Fills the members that @with names in @track->n_fixes @fixes, with the segment's numbers. */
void scoii_tracks_decode (const ScoiiTracks *block, const ScoiiTrack *track, ScoiiWith with,
                          ScoiiFix *fixes);
