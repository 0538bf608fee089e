/* layouts.h: one set of fixes under different keys, in the blocks of the space index. */
#pragma once

#include "index/format/manifest.h"
#include "inputs.h"

typedef enum
{
  BENCH_IBSTCODE,
  BENCH_STCODE, /* a uniform grid over all the fixes' space and time */
  BENCH_Z3,     /* a uniform grid for each week, as in GeoMesa */
} BenchCurve;

/* Keys begin with the floor. A box with too many fixes for one row has several. */
typedef struct
{
  BenchCurve curve;
  guint level; /* a uniform grid has 2^level boxes along each axis */
  ScoiiStore *store;
  const BenchFixes *input;
  ScoiiExtent all;
  guint32 number; /* which keeps its keys apart */

  ScoiiDirectory table; /* the bounds of each row */
  SCOII_VECTOR (ScoiiKey) keys;
  SCOII_VECTOR (gint64) sizes; /* the fixes in each box, rising */
} BenchLayout;

typedef struct
{
  guint32 floor;
  ScoiiBox box;
  ScoiiWindow window;
} BenchQuestion;

typedef struct
{
  guint64 fixes, ranges, bytes;
} BenchCost;

/* Returns: the bounds of @fixes. */
ScoiiExtent bench_measure (const ScoiiFix *fixes, gsize n_fixes);

/* Writes the rows. @input's fixes are in order of time. */
BenchLayout *bench_layout_new (ScoiiStore *store, const BenchFixes *input, BenchCurve curve,
                               guint level);
void bench_layout_free (BenchLayout *layout);

/* Counts the fixes that answer @question, from the store, and adds to @cost. It scans up to
 * @most_ranges ranges of a uniform grid; or with 0, gets the rows that the table selects. */
void bench_layout_ask (const BenchLayout *layout, guint most_ranges, const BenchQuestion *question,
                       BenchCost *cost);

static inline gboolean
bench_question_holds (const BenchQuestion *question, const ScoiiFix *fix)
{
  return scoii_box_holds (question->box, fix->x, fix->y) & (fix->floor == question->floor)
         & scoii_window_holds (question->window, fix->time);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (BenchLayout, bench_layout_free)
