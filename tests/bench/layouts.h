/* layouts.h: the footprints of one set of fixes under different keys, in the blocks of the space
 * index. The rows of fixes that they point at are the same whatever the key, and are left out. */
#pragma once

#include "index/format/fixes/footprints.h"
#include "inputs.h"
#include "model/geo.h"

typedef enum
{
  BENCH_IBSTCODE,
  BENCH_STCODE, /* a uniform grid over all the fixes' space and time */
  BENCH_Z3,     /* a uniform grid for each week, as in GeoMesa */
} BenchCurve;

/* Keys begin with the floor. A box with too many footprints for one row has several. A uniform grid
 * has a footprint in every box that it meets. */
typedef struct
{
  BenchCurve curve;
  guint level; /* a uniform grid has 2^level boxes along each axis */
  ScoiiStore *store;
  ScoiiExtent all;
  guint32 number; /* which keeps its keys apart */

  ScoiiDirectory table; /* the bounds of each row */
  SCOII_VECTOR (ScoiiKey) keys;
  SCOII_VECTOR (gint64) sizes; /* the footprints in each box, rising */
} BenchLayout;

typedef struct
{
  guint32 floor;
  ScoiiBox box;
  ScoiiWindow window;
} BenchQuestion;

typedef struct
{
  guint64 footprints, ranges, bytes;
} BenchCost;

/* Returns: (transfer full): the footprints that a fold makes of @input, which is by time. */
ScoiiFootprintList bench_make_footprints (const BenchFixes *input);

/* Writes the rows. Returns: NULL if the grid is so fine that it would take many times the space. */
BenchLayout *bench_layout_new (ScoiiStore *store, const ScoiiFootprintList *footprints,
                               BenchCurve curve, guint level);
void bench_layout_free (BenchLayout *layout);

/* Counts the footprints that meet @question, from the store, and adds to @cost. It scans up to
 * @most_ranges ranges of a uniform grid; or with 0, gets the rows that the table selects. */
void bench_layout_ask (const BenchLayout *layout, guint most_ranges, const BenchQuestion *question,
                       BenchCost *cost);

static inline gboolean
bench_question_meets (const BenchQuestion *question, const ScoiiFootprint *footprint)
{
  return scoii_box_meets (question->box, footprint->box) && footprint->floor == question->floor
         && scoii_window_meets (question->window, footprint->first, footprint->last);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (BenchLayout, bench_layout_free)
