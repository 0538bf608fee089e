/* An STCode is the floor, and then the bits of x, y and time interleaved from the most significant,
 * so each prefix is a box of a uniform grid. The sorted codes are a histogram of every level at
 * once. Cutting them into near-equal parts, each time at the coarsest wall within reach, splits the
 * dense boxes and merges the sparse neighbours in one pass. */
#include "index/write/ibst.h"

#include "model/sort.h"

/* The footprints in a usual box; and where most are of one fix, which makes them small. */
#define BOX_FOOTPRINTS 256
#define BOX_FIXES 1024

#define AXIS_BITS 17
#define FLOOR_BITS 11
#define AXIS_SAMPLES 2048
#define SLAB_FOOTPRINTS 65536 /* at most so many, in order of time, share a grid */

/* How long a slab's time is in the grid, against the width of the place where most of it lies. A
 * window is often all of a slab and a box seldom is, so boxes are kept narrow sooner than short. */
#define TIME_TO_SPACE 0.2

/* A footprint that is this many times as wide or as long as the median would stretch the bounds of
 * its block. Such ones come in blocks of their own. */
#define WIDE 3
#define LONG 32

typedef enum
{
  AXIS_X,
  AXIS_Y,
  AXIS_TIME,
  AXIS_WIDTH,
  AXIS_LENGTH,
  N_AXES,
} AxisName;

typedef struct
{
  gint64 origin, median;
  double scale;
  double range, spread; /* of nearly all the footprints, and of most */
} Axis;

/* A footprint counts as its centre. */
static inline gint64
get_value (const ScoiiFootprint *footprint, AxisName axis)
{
  const ScoiiBox box = footprint->box;
  const gint64 values[] = {
    ((gint64)box.x0 + box.x1) / 2,
    ((gint64)box.y0 + box.y1) / 2,
    (footprint->first + footprint->last) / 2,
    MAX ((gint64)box.x1 - box.x0, (gint64)box.y1 - box.y0),
    footprint->last - footprint->first,
  };

  return values[axis];
}

/* Stray fixes far away must not coarsen the grid. They fall in its outermost boxes. */
static Axis
measure_axis (const ScoiiFootprint *footprints, const ScoiiKeyed *items, gsize n_items,
              AxisName axis)
{
  const gsize n = MIN (n_items, AXIS_SAMPLES), strays = n / 1000, few = n / 20;
  gint64 values[AXIS_SAMPLES];

  for (gsize i = 0; i < n; i++)
    values[i] = get_value (&footprints[items[i * n_items / n].value], axis);
  scoii_sort_numbers (values, n);
  return (Axis){
    .origin = values[strays],
    .median = values[n / 2],
    .range = (double)(values[n - 1 - strays] - values[strays]) + 1,
    .spread = (double)(values[n - 1 - few] - values[few]) + 1,
  };
}

static void
lay_grid (Axis *grid, const ScoiiFootprint *footprints, const ScoiiKeyed *items, gsize n)
{
  for (AxisName axis = 0; axis < N_AXES; axis++)
    grid[axis] = measure_axis (footprints, items, n, axis);

  const double length = TIME_TO_SPACE * MAX (grid[AXIS_X].spread, grid[AXIS_Y].spread);
  const double width = MAX (grid[AXIS_X].range, grid[AXIS_Y].range);
  grid[AXIS_X].scale = grid[AXIS_Y].scale = (1 << AXIS_BITS) / MAX (width, length);
  grid[AXIS_TIME].scale = grid[AXIS_X].scale * length / grid[AXIS_TIME].range;
}

/* Returns: the bits of the footprint's step along @axis, with two zeros before each. */
static inline guint64
bits_along (const Axis *grid, const ScoiiFootprint *footprint, AxisName axis)
{
  const double step = (double)(get_value (footprint, axis) - grid[axis].origin) * grid[axis].scale;
  guint64 bits = (guint64)CLAMP (step, 0, (1 << AXIS_BITS) - 1);

  bits = (bits | bits << 32) & G_GUINT64_CONSTANT (0x001f00000000ffff);
  bits = (bits | bits << 16) & G_GUINT64_CONSTANT (0x001f0000ff0000ff);
  bits = (bits | bits << 8) & G_GUINT64_CONSTANT (0x100f00f00f00f00f);
  bits = (bits | bits << 4) & G_GUINT64_CONSTANT (0x10c30c30c30c30c3);
  return (bits | bits << 2) & G_GUINT64_CONSTANT (0x1249249249249249);
}

static inline guint64
stcode_of (const Axis *grid, const ScoiiFootprint *footprint)
{
  const guint64 is_long = get_value (footprint, AXIS_LENGTH) / LONG > grid[AXIS_LENGTH].median;
  const guint64 is_wide = get_value (footprint, AXIS_WIDTH) / WIDE > grid[AXIS_WIDTH].median;
  const guint64 floor = MIN (footprint->floor, (1U << FLOOR_BITS) - 1);

  return ((is_long << FLOOR_BITS | floor) << 1 | is_wide) << 3 * AXIS_BITS
         | bits_along (grid, footprint, AXIS_X) << 2 | bits_along (grid, footprint, AXIS_Y) << 1
         | bits_along (grid, footprint, AXIS_TIME);
}

/* A part that straddles a coarse wall has wide bounds, and so is read by many queries. The further
 * its size may stray, the fewer do. Returns: how many of the @n sorted @items make the first. */
static gsize
cut_box (const ScoiiKeyed *items, gsize n, gsize most)
{
  guint64 coarsest = 0;
  gsize cut = most;

  if (n <= most)
    return n;
  for (gsize i = most / 6; i <= most; i++)
    if ((items[i - 1].key ^ items[i].key) > coarsest)
      {
        coarsest = items[i - 1].key ^ items[i].key;
        cut = i;
      }
  return cut;
}

static void
cut_slab (const ScoiiFootprint *footprints, ScoiiKeyed *items, gsize n_items, ScoiiIbstFunc visit,
          gpointer user_data)
{
  Axis grid[N_AXES];

  lay_grid (grid, footprints, items, n_items);

  const gsize most = grid[AXIS_LENGTH].median ? BOX_FOOTPRINTS * 3 / 2 : BOX_FIXES * 3 / 2;
  g_autofree ScoiiFootprint *box = g_new (ScoiiFootprint, most);
  for (gsize i = 0; i < n_items; i++)
    items[i].key = stcode_of (grid, &footprints[items[i].value]);
  scoii_sort_keyed (items, n_items);
  for (gsize n; n_items > 0; items += n, n_items -= n)
    {
      n = cut_box (items, n_items, most);
      for (gsize i = 0; i < n; i++)
        items[i].key = items[i].value;
      scoii_sort_keyed (items, n);
      for (gsize i = 0; i < n; i++)
        box[i] = footprints[items[i].value];
      visit (box, n, user_data);
    }
}

void
scoii_ibst_cut (const ScoiiFootprint *footprints, gsize n, ScoiiIbstFunc visit, gpointer user_data)
{
  const gsize n_slabs = (n + SLAB_FOOTPRINTS - 1) / SLAB_FOOTPRINTS;
  g_autofree ScoiiKeyed *items = g_new (ScoiiKeyed, n);

  for (gsize i = 0; i < n; i++)
    items[i] = (ScoiiKeyed){ scoii_sort_key (footprints[i].first), i };
  if (n_slabs > 1)
    scoii_sort_keyed (items, n);
  for (gsize slab = 0; slab < n_slabs; slab++)
    {
      const gsize start = slab * n / n_slabs, end = (slab + 1) * n / n_slabs;

      cut_slab (footprints, items + start, end - start, visit, user_data);
    }
}
