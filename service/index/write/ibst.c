/* An STCode is the floor, and then the bits of x, y and time interleaved from the most significant,
 * so each prefix is a box of a uniform grid. A sorted sample of the codes is a histogram of every
 * level at once. Cutting it into near-equal parts, each time at the coarsest wall within reach,
 * splits the dense boxes and merges the sparse neighbours in one pass. */
#include "index/write/ibst.h"

#include "model/search.h"
#include "model/sort.h"
#include "model/vector.h"

#define AXIS_BITS 18
#define FLOOR_BITS (64 - 3 * AXIS_BITS)
#define HALF_BITS (AXIS_BITS / 2)
#define SAMPLES_A_BOX 128
#define AXIS_SAMPLES 4096

/* How long all the fixes' time is in the grid, against the width of the place where most of them
 * lie. Tracks let a query skip time inside a block, so boxes are kept narrow sooner than short.
 * Narrower ones would cut more tracks, which costs bytes. */
#define TIME_TO_SPACE 0.2

typedef struct
{
  gint64 origin;
  double scale;
  double range, spread; /* of nearly all the fixes, and of most */
} Axis;

typedef struct
{
  Axis x, y, time;
  guint32 spaced[1 << HALF_BITS]; /* a number's bits, with two zeros after each */
} Grid;

/* Returns: the index of the @i-th of @n_samples. An even stride could fall in step with the data.
 */
static inline gsize
sample_index (gsize i, gsize n_samples, gsize n)
{
  return i * n / n_samples + (i * 2654435761U >> 8) % (n / n_samples);
}

/* Stray fixes far away must not coarsen the grid. They fall in its outermost boxes. */
static Axis
measure_axis (gint64 *values, gsize n)
{
  const gsize strays = n / 1000, few = n / 20;

  scoii_sort_numbers (values, n);
  return (Axis){
    .origin = values[strays],
    .range = (double)(values[n - 1 - strays] - values[strays]) + 1,
    .spread = (double)(values[n - 1 - few] - values[few]) + 1,
  };
}

static void
lay_grid (Grid *grid, const ScoiiFix *fixes, gsize n_fixes)
{
  const gsize n = MIN (n_fixes, AXIS_SAMPLES);
  g_autofree gint64 *values = g_new (gint64, 3 * n);
  double length, width;

  for (gsize i = 0; i < n; i++)
    {
      const ScoiiFix *fix = &fixes[sample_index (i, n, n_fixes)];

      values[i] = fix->x;
      values[n + i] = fix->y;
      values[2 * n + i] = fix->time;
    }
  grid->x = measure_axis (values, n);
  grid->y = measure_axis (values + n, n);
  grid->time = measure_axis (values + 2 * n, n);

  length = TIME_TO_SPACE * MAX (grid->x.spread, grid->y.spread);
  width = MAX (grid->x.range, grid->y.range);
  grid->x.scale = grid->y.scale = (1 << AXIS_BITS) / MAX (width, length);
  grid->time.scale = grid->x.scale * length / grid->time.range;

  grid->spaced[0] = 0;
  for (guint32 i = 1; i < G_N_ELEMENTS (grid->spaced); i++)
    grid->spaced[i] = grid->spaced[i / 2] << 3 | (i & 1);
}

static inline guint64
bits_along (const Grid *grid, const Axis *axis, gint64 value)
{
  gint64 step = (gint64)((double)(value - axis->origin) * axis->scale);

  step = CLAMP (step, 0, (1 << AXIS_BITS) - 1);
  return (guint64)grid->spaced[step >> HALF_BITS] << 3 * HALF_BITS
         | grid->spaced[step & ((1 << HALF_BITS) - 1)];
}

/* Signed, with the top bit flipped, since that is how the codes are sorted. */
static inline gint64
stcode_of (const Grid *grid, const ScoiiFix *fix)
{
  guint64 code = (guint64)MIN (fix->floor, (1U << FLOOR_BITS) - 1) << 3 * AXIS_BITS
                 | bits_along (grid, &grid->x, fix->x) << 2
                 | bits_along (grid, &grid->y, fix->y) << 1
                 | bits_along (grid, &grid->time, fix->time);

  return (gint64)scoii_sort_key ((gint64)code);
}

typedef SCOII_VECTOR (gint64) BoxTable; /* the first STCode of each box */

/* A part that straddles a coarse wall has wide bounds, and so is read by many queries. The further
 * its size may stray from @share, the fewer do. */
static void
cut_boxes (const gint64 *codes, gsize n, gsize share, BoxTable *table)
{
  const gsize least = MAX (share / 4, 1), most = share * 3 / 2;

  *scoii_vector_push (table) = G_MININT64;
  for (gsize start = 0; n - start > most;)
    {
      guint64 coarsest = 0;
      gsize cut = n;

      for (gsize i = start + least; i < n && (i <= start + most || !coarsest); i++)
        if ((guint64)(codes[i - 1] ^ codes[i]) > coarsest)
          {
            coarsest = (guint64)(codes[i - 1] ^ codes[i]);
            cut = i;
          }
      if (cut == n)
        break;
      *scoii_vector_push (table)
          = (gint64)((guint64)codes[cut] & G_MAXUINT64 << (g_bit_storage (coarsest) - 1));
      start = cut;
    }
}

guint32
scoii_ibst_assign (const ScoiiFix *fixes, gsize n_fixes, guint32 target, guint32 *boxes)
{
  const gsize n_samples = MIN (n_fixes, (n_fixes / target + 1) * SAMPLES_A_BOX);
  g_autofree gint64 *codes = g_new (gint64, n_samples);
  BoxTable table = { 0 };
  gsize box = 0, n_boxes;
  Grid grid;

  if (!n_fixes)
    return 0;
  lay_grid (&grid, fixes, n_fixes);
  for (gsize i = 0; i < n_samples; i++)
    codes[i] = stcode_of (&grid, &fixes[sample_index (i, n_samples, n_fixes)]);
  scoii_sort_numbers (codes, n_samples);
  cut_boxes (codes, n_samples, MAX (n_samples * target / n_fixes, 1), &table);
  n_boxes = table.n;
  *scoii_vector_push (&table) = G_MAXINT64;

  for (gsize i = 0; i < n_fixes; i++)
    {
      gint64 code = stcode_of (&grid, &fixes[i]);

      /* An object's next fix is mostly in the same box. */
      if (code < table.data[box] || code >= table.data[box + 1])
        box = SCOII_SEARCH (n_boxes - 1, k, table.data[k + 1] <= code);
      boxes[i] = (guint32)box;
    }
  g_free (table.data);
  return (guint32)n_boxes;
}
