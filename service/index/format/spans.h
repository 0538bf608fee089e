/* spans.h: a block of rows that each tie an object to a cell for a time. The cell kind holds counts
 * of fixes in this form, and the two kinds of stops hold stops. */
#pragma once

#include "index/format/fixes/tracks.h"
#include "timeline/timeline.h"

#define SCOII_BLOCK_SPANS 1024

/* In the cell kind, all @count fixes that the segment has of @object in @cell from @first to @last.
 * In a kind of stops, the stop from @first to @last, with a ScoiiEnding and flags as its @count.
 * In the heads and placed kinds, a ScoiiStanding, whose @count is 1 if it is located. */
typedef struct
{
  gint64 first, last;
  guint32 cell, object, count;
} ScoiiSpan;

#define SCOII_SPAN_ENDING 3U
/* Marks a stop that a later segment may change: it holds only if the object has no further fix
 * within max_gap of its last in this segment. */
#define SCOII_SPAN_PROVISIONAL 4U

static inline ScoiiStop
scoii_span_get_stop (const ScoiiSpan *span)
{
  return (ScoiiStop){ span->first, span->last, span->cell, span->count & SCOII_SPAN_ENDING };
}

typedef struct
{
  ScoiiBlock block;
  guint32 n_spans;
  ScoiiSpan spans[]; /* by cell and first in the kinds by cell, or else by object and time */
} ScoiiSpans;

void scoii_spans_encode (const ScoiiSpan *spans, gsize n_spans, ScoiiKind kind, GByteArray *out);

/* Returns: (transfer full): the block, or NULL if it makes no sense. */
ScoiiSpans *scoii_spans_parse (ScoiiReader *reader, ScoiiKind kind, ScoiiBounds bounds);
