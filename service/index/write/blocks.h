/* blocks.h: cuts what a build produces into blocks, and puts them in the store as one segment. */
#pragma once

#include "index/format/digests.h"
#include "index/format/fixes/footprints.h"
#include "index/format/manifest.h"
#include "index/format/roster.h"
#include "index/format/spans.h"
#include "index/format/tallies.h"
#include "index/read/view.h"

#define SCOII_TILED_SPANS (1 << 19) /* rows by cell are sorted this many at a time */

/* Two threads may each have one for the same segment, if they write different kinds. */
typedef struct
{
  const ScoiiView *view;
  const ScoiiCancel *cancel;
  GError **error; /* once it is set, nothing more is written */
  ScoiiSegmentInfo *info;
  ScoiiManifest *manifest;
  SCOII_VECTOR (ScoiiRow) rows; /* not yet put */
  gsize row_bytes;
  guint64 bytes;                 /* of all its rows */
  gboolean anonymous;            /* object 0 stands for the fixes that have none */
  ScoiiFootprintList footprints; /* not yet written */
  /* Of the roster so far, with each object's first and last time. */
  SCOII_VECTOR (ScoiiDigest) digests;
  SCOII_VECTOR (ScoiiWindow) times;
} ScoiiSegmentWriter;

/* Each of these writes one block. The space kind follows from the fixes. */
void scoii_write_object_fixes (ScoiiSegmentWriter *writer, const ScoiiFix *fixes, gsize n_fixes);
void scoii_write_by_object (ScoiiSegmentWriter *writer, ScoiiKind kind, const ScoiiSpan *spans,
                            gsize n_spans);
void scoii_write_roster (ScoiiSegmentWriter *writer, const ScoiiEntry *entries, gsize n_entries);

/* Writes the @tallies of one day, whose fixes and visits span @times. */
void scoii_write_tallies (ScoiiSegmentWriter *writer, ScoiiWindow times,
                          const ScoiiCellTally *tallies, gsize n_tallies);

/* Writes @spans, in any order, as blocks of a kind by cell. */
void scoii_write_by_cell (ScoiiSegmentWriter *writer, ScoiiKind kind, const ScoiiSpan *spans,
                          gsize n_spans);

/* These write what is left of the footprints of the fixes; and the digests of the roster. */
void scoii_write_space (ScoiiSegmentWriter *writer);
void scoii_write_digests (ScoiiSegmentWriter *writer);

/* Moves the waiting rows of @other, and any failure, to @writer. Frees what @other holds. */
void scoii_write_absorb (ScoiiSegmentWriter *writer, ScoiiSegmentWriter *other);

/* Writes the manifest, if there are fixes, and all that is waiting. Frees the manifest, and what
 * the writer holds. */
void scoii_write_end (ScoiiSegmentWriter *writer);
