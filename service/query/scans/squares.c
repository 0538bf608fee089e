#include "query/scans/squares.h"

#include "model/sort.h"

/* A tally's key is its square. Its value is a count, and above that a tag for the object, which is
 * 0 if there is none or objects do not matter. Two objects with one tag can only hide a square. */
#define COUNT_BITS 40
#define COUNT_MASK (((guint64)1 << COUNT_BITS) - 1)

#define RECENT_BITS 14
#define FEWEST_TO_MERGE (1 << 17)

struct ScoiiSquares
{
  ScoiiScan *scan;
  ScoiiSquaresSpec spec;
  gsize room;        /* for squares, shown or not */
  guint64 low, high; /* the keys that may be among them, and the one after */
  SCOII_VECTOR (ScoiiKeyed) tallies;
  SCOII_VECTOR (ScoiiSquare) page;
  gboolean more; /* a square is to be shown after the page */
  gsize charged, merge_at;
  guint32 recent[1 << RECENT_BITS]; /* where a square's tally may be, by its hash */
};

static guint64
make_key (gint32 row, gint32 column)
{
  return (guint64)((gint64)row - G_MININT32) << 32 | (guint64)((gint64)column - G_MININT32);
}

static ScoiiSquare
read_key (guint64 key, guint64 n_fixes)
{
  return (ScoiiSquare){ (gint32)((gint64)(key >> 32) + G_MININT32),
                        (gint32)((gint64)(key & G_MAXUINT32) + G_MININT32), n_fixes };
}

/* Dividing doubles is exact enough here: with 32-bit operands, rounding never carries the quotient
 * across a whole number. */
static gint32
floor_divide (gint32 value, double side)
{
  double quotient = value / side;
  gint32 whole = (gint32)quotient;

  return whole - (whole > quotient);
}

static guint64
find_key (const ScoiiSquares *squares, gint32 x, gint32 y)
{
  double side = (double)squares->spec.side;

  return make_key (floor_divide (y, side), floor_divide (x, side));
}

ScoiiSquares *
scoii_squares_new (ScoiiScan *scan, ScoiiSquaresSpec spec, const ScoiiSquare *last)
{
  ScoiiSquares *squares = g_new0 (ScoiiSquares, 1);

  squares->scan = scan;
  squares->spec = spec;
  squares->room = spec.min_objects ? SCOII_MOST_SQUARES : spec.page + 1;
  squares->low = last ? make_key (last->row, last->column) + 1 : 0;
  squares->high = G_MAXUINT64;
  squares->merge_at = FEWEST_TO_MERGE;
  return squares;
}

void
scoii_squares_free (ScoiiSquares *squares)
{
  g_free (squares->tallies.data);
  g_free (squares->page.data);
  g_free (squares);
}

/* Leaves each square just the tallies that show whether it has enough objects, and drops the
 * squares that there is no room for, but one. */
static void
merge (ScoiiSquares *squares)
{
  ScoiiKeyed *tallies = squares->tallies.data;
  gsize n = 0, first = 0, n_squares = 0;

  scoii_sort_keyed (tallies, squares->tallies.n);
  for (gsize i = 0; i < squares->tallies.n && tallies[i].key <= squares->high; i++)
    {
      if (n == 0 || tallies[i].key != tallies[first].key)
        {
          first = n;
          if (n_squares++ == squares->room)
            squares->high = tallies[i].key;
        }

      gsize same = first;
      while (n - first <= squares->spec.min_objects && same < n
             && (tallies[same].value ^ tallies[i].value) > COUNT_MASK)
        same++;
      if (same == n)
        tallies[n++] = tallies[i];
      else
        tallies[same].value += tallies[i].value & COUNT_MASK;
    }
  squares->tallies.n = n;
  squares->merge_at = MAX (FEWEST_TO_MERGE, 2 * n);
}

static inline void
count (ScoiiSquares *squares, guint64 tag, guint64 key, guint64 n_fixes)
{
  guint32 *recent = &squares->recent[key * 0x9e3779b97f4a7c15U >> (64 - RECENT_BITS)];

  if (key < squares->low || key > squares->high)
    return;
  if (*recent < squares->tallies.n && squares->tallies.data[*recent].key == key
      && (squares->tallies.data[*recent].value & ~COUNT_MASK) == tag)
    {
      squares->tallies.data[*recent].value += n_fixes;
      return;
    }
  *recent = (guint32)squares->tallies.n;
  *scoii_vector_push (&squares->tallies) = (ScoiiKeyed){ key, tag | n_fixes };
  if (squares->tallies.n >= squares->merge_at)
    {
      scoii_scan_charge_vector (squares->scan, &squares->tallies, &squares->charged);
      merge (squares);
    }
}

static guint64
make_tag (const ScoiiSquares *squares, const ScoiiObject *object)
{
  return squares->spec.min_objects && *object->name ? (guint64)(object->number + 1) << COUNT_BITS
                                                    : 0;
}

void
scoii_squares_add (ScoiiSquares *squares, const ScoiiObject *object, const ScoiiFix *fixes,
                   gsize n_fixes)
{
  guint64 tag = make_tag (squares, object);

  for (gsize i = 0; i < n_fixes; i++)
    count (squares, tag, find_key (squares, fixes[i].x, fixes[i].y), 1);
}

gboolean
scoii_squares_add_footprint (ScoiiSquares *squares, const ScoiiObject *object,
                             const ScoiiFootprint *footprint)
{
  guint64 first = find_key (squares, footprint->box.x0, footprint->box.y0);
  guint64 last = find_key (squares, footprint->box.x1, footprint->box.y1);

  if (first == last)
    count (squares, make_tag (squares, object), first, footprint->n_fixes);
  return first == last || last < squares->low || first > squares->high;
}

gboolean
scoii_squares_end_pass (ScoiiSquares *squares)
{
  merge (squares);

  const ScoiiKeyed *tallies = squares->tallies.data;
  for (gsize i = 0; i < squares->tallies.n && tallies[i].key != squares->high && !squares->more;)
    {
      guint64 key = tallies[i].key, n_fixes = 0;
      guint32 n_objects = 0;

      for (; i < squares->tallies.n && tallies[i].key == key; i++)
        {
          n_fixes += tallies[i].value & COUNT_MASK;
          n_objects += tallies[i].value > COUNT_MASK;
        }
      if (n_objects >= squares->spec.min_objects
          && !(squares->more = squares->page.n == squares->spec.page))
        *scoii_vector_push (&squares->page) = read_key (key, n_fixes);
    }
  squares->low = squares->high;
  squares->high = G_MAXUINT64;
  squares->tallies.n = 0;
  return !squares->more && squares->low != G_MAXUINT64;
}

const ScoiiSquare *
scoii_squares_get_page (ScoiiSquares *squares, gsize *n_squares, gboolean *more)
{
  ScoiiSquare *page = scoii_scan_alloc (squares->scan, squares->page.n * sizeof *page);

  for (gsize i = 0; i < squares->page.n; i++)
    page[i] = squares->page.data[i];
  *n_squares = squares->page.n;
  *more = squares->more;
  return page;
}
