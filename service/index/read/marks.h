/* marks.h: what a census has found, by which a scan tells nameless objects from the others. */
#pragma once

#include "index/format/digests.h"
#include "index/read/scan.h"
#include "model/search.h"

/* What a census says of a piece. */
enum
{
  SCOII_MARK_OWN,    /* it is its nameless object's only piece in the window */
  SCOII_MARK_NAMED,  /* its object must be looked up by name */
  SCOII_MARK_ABSENT, /* nothing of it counts in the window */
  SCOII_MARK_SHARED, /* and above: it is one of several of a nameless object, numbered from here */
};

typedef struct ScoiiCensusPart
{
  guint32 *marks;   /* by the segment's numbers; NULL if it is not in the census */
  guint16 *classes; /* likewise, if the census has any */
  guint32 base;     /* the scan's number for its first object, if that is SCOII_MARK_OWN */
  guint32 n_named;
} ScoiiCensusPart;

/* Where the pieces of an object that are SCOII_MARK_NAMED lie. */
typedef struct
{
  ScoiiDigest digest;
  ScoiiWindow span;
  guint32 mark; /* of its other pieces; or SCOII_MARK_NAMED if it has none that count */
} ScoiiNamedSpan;

/* A scan numbers the pieces first, then the shared objects, and then those with names. */
typedef struct ScoiiCensus
{
  ScoiiCensusPart *parts; /* for the view's segments from @first_segment on */
  gsize first_segment, n_parts;
  guint32 n_pieces, n_shared;
  const ScoiiNamedSpan *spans; /* by digest */
  gsize n_spans;
} ScoiiCensus;

/* @census may be NULL. Returns: (nullable) */
static inline const ScoiiCensusPart *
scoii_census_find_part (const ScoiiCensus *census, const ScoiiView *view, const ScoiiSource *source)
{
  if (!census || !source->segment)
    return NULL;

  const gsize at = (gsize)(source->segment - view->segments) - census->first_segment;
  return at < census->n_parts && census->parts[at].marks ? &census->parts[at] : NULL;
}

/* Returns: the scan's number for the shared object that has @mark. */
static inline guint32
scoii_census_number_shared (const ScoiiCensus *census, guint32 mark)
{
  return census->n_pieces + mark - SCOII_MARK_SHARED;
}

/* Returns: the scan's number for the nameless object whose piece has @number in @part. */
static inline guint32
scoii_census_number (const ScoiiCensus *census, const ScoiiCensusPart *part, guint32 number)
{
  const guint32 mark = part->marks[number];

  return mark == SCOII_MARK_OWN ? part->base + number : scoii_census_number_shared (census, mark);
}

/* Returns: (nullable): NULL if the object may have a piece anywhere. */
static inline const ScoiiNamedSpan *
scoii_census_find_span (const ScoiiCensus *census, const char *name)
{
  const ScoiiDigest digest = scoii_digest_make (name, 0, FALSE);
  const ScoiiNamedSpan *spans = census->spans;

  for (gsize at = SCOII_SEARCH (census->n_spans, i, spans[i].digest.high < digest.high);
       at < census->n_spans && spans[at].digest.high == digest.high; at++)
    if (scoii_digest_equal (spans[at].digest, digest))
      return &spans[at];
  return NULL;
}
