/* blocks.h: cuts what a build produces into blocks, and puts them in the store as one segment. */
#pragma once

#include "index/format/digests.h"
#include "index/format/fixes/footprints.h"
#include "index/format/manifest.h"
#include "index/format/roster.h"
#include "index/format/spans.h"
#include "index/format/tallies.h"
#include "index/read/view.h"

typedef struct
{
  const ScoiiView *view;
  const ScoiiCancel *cancel;
  GError **error; /* once it is set, nothing more is written */
  ScoiiSegmentInfo *info;
  ScoiiManifest *manifest;
  SCOII_VECTOR (ScoiiRow) rows; /* not yet put */
  gsize row_bytes;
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

/* Writes the digests and the manifest, if there are fixes, and all that is waiting. Frees what the
 * writer holds. */
void scoii_write_end (ScoiiSegmentWriter *writer);
