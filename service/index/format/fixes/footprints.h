/* footprints.h: a block of the space kind. It holds no fixes, but tells which tracks have some in a
 * part of space and time, and where those tracks are. */
#pragma once

#include "index/format/fixes/tracks.h"
#include "index/format/manifest.h"

#define SCOII_BLOCK_MAX_FOOTPRINTS 8192

/* The bounds of the fixes that one track has on one floor. If that is one fix, they say all. */
typedef struct
{
  ScoiiBox box;
  gint64 first, last;
  guint64 tiles; /* the box is cut into 8 by 8: a bit for each tile that has a fix, row by row */
  guint32 object, floor;
  guint32 block; /* of the object kind */
  guint16 track, n_fixes;
} ScoiiFootprint;

typedef SCOII_VECTOR (ScoiiFootprint) ScoiiFootprintList;

typedef struct
{
  ScoiiBlock block;
  ScoiiFootprint *footprints; /* by block, track and floor */
  ScoiiBox *boxes;            /* theirs again, since most are passed over by that alone */
  guint32 n_footprints;
  ScoiiTracks *own; /* or NULL; in format 1 the row has fixes, and the footprints are of those */
} ScoiiFootprints;

/* Appends the footprints of the @n_fixes @fixes, which are that @track of that @block. If they are
 * @anonymous, or mostly far from one another, one box would tell little, and each gets its own. */
void scoii_footprints_add (ScoiiFootprintList *list, const ScoiiFix *fixes, gsize n_fixes,
                           gboolean anonymous, guint32 block, gsize track);

/* Whether @footprint, whose box meets @box, has a fix in a tile that meets it. */
gboolean scoii_footprint_meets (const ScoiiFootprint *footprint, ScoiiBox box);

/* Returns: the bounds of @n @footprints. */
ScoiiExtent scoii_footprints_measure (const ScoiiFootprint *footprints, gsize n);

/* Appends a block of @all the footprints, which are in order of block and track. */
void scoii_footprints_encode (const ScoiiFootprint *all, gsize n, GByteArray *out);

/* @reader reads @bytes. The numbers of blocks and tracks are not checked.
 * Returns: (transfer full): the block, or NULL if it makes no sense. */
ScoiiFootprints *scoii_footprints_parse (GBytes *bytes, ScoiiReader *reader, ScoiiBounds bounds);
