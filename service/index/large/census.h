/* census.h: tells which objects of a window a question may take by number alone.
 *
 * Looking an object up by name costs a page of a roster in each source, and a year has millions of
 * objects. But nearly all need no looking up: nothing filters them, and a silence parts each of
 * their pieces from the next. Such an object is nameless. Each of its pieces is read alone, and its
 * stored stops are true. A census finds them by joining the segments' digests. */
#pragma once

#include "index/read/marks.h"

typedef enum
{
  SCOII_OTHERS_COUNT,
  SCOII_OTHERS_HIDDEN,
  SCOII_OTHERS_VARY, /* the scan's allow function must see each name */
} ScoiiOthers;

/* What a question must know about some objects. */
typedef struct
{
  ScoiiTexts named;       /* these must not be nameless */
  ScoiiTexts classed;     /* these may be, if they keep */
  const guint16 *classes; /* their classes, which are above 0 */
} ScoiiClasses;

typedef struct
{
  ScoiiWindow window, reach; /* that the answer is about; and in which it looks for objects */
  ScoiiSettings settings;
  gboolean grouped;      /* so no stored stop is of use */
  ScoiiTexts exceptions; /* the objects that the scan's allow function treats unlike the others */
  ScoiiOthers others;
  ScoiiClasses classes;
  /* 0 to have each object wholly nameless, or not at all. Otherwise only those of its pieces are
   * looked up that need it, and a silence longer than this, and than max_gap, parts the rest. */
  gint64 parting;
} ScoiiCensusSpec;

/* @share is the part of the window's objects that the question would otherwise look up.
 * Returns: (nullable): a census that lasts as long as @scan; NULL if it would cost more than it
 * saves, or a segment has no digests. */
const ScoiiCensus *scoii_census_take (ScoiiScan *scan, const ScoiiCensusSpec *spec, double share);
