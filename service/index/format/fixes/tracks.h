/* tracks.h: a block of the object kind, which holds the one copy of each fix.
 *
 * A track is consecutive fixes of one object that lie close together. Each field of a fix is stored
 * as its distance from the least in the track, so any field of any track is decoded alone. */
#pragma once

#include "index/format/block.h"
#include "index/format/column.h"

#define SCOII_TRACK_FIXES 256  /* at most */
#define SCOII_BLOCK_FIXES 4096 /* usual; the most is SCOII_BLOCK_MAX_FIXES */
#define SCOII_BLOCK_MAX_FIXES 8192

typedef enum
{
  SCOII_FIELD_X,
  SCOII_FIELD_Y,
  SCOII_FIELD_STEP, /* in time, from the fix before */
  SCOII_FIELD_ACCURACY,
  SCOII_FIELD_LOCATION, /* which of the track's pairs of a floor and a cell */
  SCOII_N_FIELDS,
} ScoiiField;

typedef struct
{
  gint64 first, last;
  gint64 step; /* this, @x, @y and @accuracy are the least of their fields */
  gint32 x, y;
  guint32 object;
  guint32 offset; /* of its bits, in the block's */
  guint16 n_fixes, accuracy;
  guint16 location, n_locations; /* where its own are among the block's */
  guint8 widths[SCOII_N_FIELDS];
} ScoiiTrack;

typedef struct
{
  ScoiiBlock block;
  guint32 n_tracks, n_fixes;
  const guint8 *bits; /* in @bytes */
  guint64 scales[SCOII_FIELD_LOCATION];
  struct ScoiiTrackLocation *locations;
  GBytes *bytes;
  ScoiiTrack tracks[]; /* by object and time */
} ScoiiTracks;

typedef enum
{
  SCOII_WITH_TIMES = 1 << 0,
  SCOII_WITH_POSITIONS = 1 << 1, /* x and y */
  SCOII_WITH_PLACES = 1 << 2,    /* object, floor, cell and accuracy */
  SCOII_WITH_ALL = 7,
} ScoiiWith;

/* Appends a block of @fixes, which are in order of object and time. Sets @sizes, which is NULL or
 * has room for @n_fixes, to the number of fixes in each track. Returns: the number of tracks. */
gsize scoii_tracks_encode (const ScoiiFix *fixes, gsize n_fixes, guint16 *sizes, GByteArray *out);

/* What the numbers in a block must be below. */
typedef struct
{
  guint32 objects, floors, cells;
} ScoiiBounds;

/* Whether a row of the object or space kind has the tracks of format 1. It steps past the mark that
 * any other begins with. */
gboolean scoii_tracks_are_former (ScoiiReader *reader);

/* @reader reads @bytes. Returns: (transfer full): the block, or NULL if it makes no sense. */
ScoiiTracks *scoii_tracks_parse (GBytes *bytes, ScoiiReader *reader, ScoiiBounds bounds);

/* Fills the members that @with names in @track->n_fixes @fixes, with the segment's numbers. */
void scoii_tracks_decode (const ScoiiTracks *block, const ScoiiTrack *track, ScoiiWith with,
                          ScoiiFix *fixes);

/* Returns: the last fix of @track before @end, which is after its first. */
ScoiiFix scoii_tracks_find_last (const ScoiiTracks *block, const ScoiiTrack *track, gint64 end);

#define SCOII_EVERY_FLOOR G_MAXUINT32

/* Returns: how many fixes of @track are on @floor and in @box, which crosses the date line if
 * x0 > x1. */
guint scoii_tracks_count (const ScoiiTracks *block, const ScoiiTrack *track, ScoiiBox box,
                          guint32 floor);

/* Asks the processor for the start of the track's bits, which will soon be wanted. */
static inline void
scoii_tracks_prefetch (const ScoiiTracks *block, const ScoiiTrack *track)
{
  __builtin_prefetch (block->bits + track->offset);
  __builtin_prefetch (block->bits + track->offset + 64);
}
