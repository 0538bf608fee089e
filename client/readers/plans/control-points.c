/* Control points: places whose position is known both on the plan and in the feed's metres. Three
 * or more give the affine map that fits them best. Two give a turn, a scale and a shift. */
#include "readers/plans/plan-private.h"

#include <math.h>

#include "readers/number.h"

#define TOLERABLE_M 0.5
#define FLATTENING (1 / 298.257223563)
#define MAX_STRETCH 1.1

enum
{
  FROM_X,
  FROM_Y,
  TO_X,
  TO_Y,
  N_VALUES,
};

/* Each value's names are three in a row. */
static const char *const names[]
    = { "lon",    "longitude", "plan_x", "lat",    "latitude", "plan_y", "x",      "x_m",
        "feed_x", "y",         "y_m",    "feed_y", "floor",    "level",  "storey", NULL };

typedef struct
{
  double v[N_VALUES];
} Point;

/* The feed's x and y are to + matrix * (the plan's - from). */
typedef struct
{
  Point mean;
  double matrix[2][2];
} Transform;

static void
apply (double *xy, gpointer user_data)
{
  const Transform *t = user_data;
  double dx = xy[0] - t->mean.v[FROM_X], dy = xy[1] - t->mean.v[FROM_Y];

  for (int i = 0; i < 2; i++)
    xy[i] = t->mean.v[TO_X + i] + t->matrix[i][0] * dx + t->matrix[i][1] * dy;
}

/* The length of a unit of the plan's x, in units of its y. */
static double
find_aspect (const Transform *t, gboolean lonlat)
{
  double latitude = t->mean.v[FROM_Y] * G_PI / 180, e2 = FLATTENING * (2 - FLATTENING);

  return lonlat ? cos (latitude) * (1 - e2 * sin (latitude) * sin (latitude)) / (1 - e2) : 1;
}

/* Least squares. Returns: FALSE if the points do not fix a map. */
static gboolean
fit (const GArray *points, gboolean lonlat, Transform *t)
{
  const Point *p = &g_array_index (points, Point, 0);
  double s[2][N_VALUES] = { 0 }; /* sums of products, about the mean */

  for (guint i = 0; i < points->len; i++)
    for (int k = 0; k < N_VALUES; k++)
      t->mean.v[k] += (p[i].v[k] - t->mean.v[k]) / (i + 1);
  for (guint i = 0; i < points->len; i++)
    for (int j = 0; j < 2; j++)
      for (int k = 0; k < N_VALUES; k++)
        s[j][k] += (p[i].v[j] - t->mean.v[j]) * (p[i].v[k] - t->mean.v[k]);

  double aspect = find_aspect (t, lonlat), spread = s[0][0] * aspect * aspect + s[1][1];
  double det = s[0][0] * s[1][1] - s[0][1] * s[0][1];

  if (points->len == 2)
    {
      double a = (s[0][TO_X] * aspect + s[1][TO_Y]) / spread;
      double b = (s[0][TO_Y] * aspect - s[1][TO_X]) / spread;

      *t = (Transform){ t->mean, { { a * aspect, -b }, { b * aspect, a } } };
      return hypot (a, b) > 0;
    }
  for (int i = 0; i < 2; i++)
    {
      t->matrix[i][0] = (s[0][TO_X + i] * s[1][1] - s[1][TO_X + i] * s[0][1]) / det;
      t->matrix[i][1] = (s[1][TO_X + i] * s[0][0] - s[0][TO_X + i] * s[0][1]) / det;
    }
  return det * aspect * aspect > 1e-6 * spread * spread;
}

/* Says how well @t fits. Three points always fit, so a slip in one shows only as a stretch. */
static void
judge (ScoiiPlanFile *plan, const char *where, const GArray *points, gboolean lonlat, Transform *t)
{
  double aspect = find_aspect (t, lonlat), worst = 0;
  double a = t->matrix[0][0] / aspect, b = t->matrix[0][1];
  double c = t->matrix[1][0] / aspect, d = t->matrix[1][1];
  double turn = hypot (a + d, c - b), mirror = hypot (a - d, c + b);
  double stretch = (turn + mirror) / fabs (turn - mirror);

  for (guint i = 0; i < points->len; i++)
    {
      Point p = g_array_index (points, Point, i);

      apply (p.v, t);
      worst = fmax (worst, hypot (p.v[FROM_X] - p.v[TO_X], p.v[FROM_Y] - p.v[TO_Y]));
    }
  scoii_remark (worst > TOLERABLE_M ? plan->warnings : plan->notes,
                "%s: the worst of %u control points is off by %.3f m", where, points->len, worst);
  if (!(stretch <= MAX_STRETCH))
    scoii_remark (plan->warnings,
                  "%s: the control points stretch the plan %.2f times as much one way as the "
                  "other; is one of them wrong?",
                  where, stretch);
}

static int
find_column (const ScoiiRowReader *reader, gsize value)
{
  int column = -1;

  for (gsize i = 3 * value; i < 3 * value + 3 && column < 0; i++)
    column = scoii_row_reader_find_column (reader, names[i], 0);
  return column;
}

static gboolean
read_point (const ScoiiRowReader *reader, const ScoiiRow *row, Point *point, GError **error)
{
  if (row->problem)
    return scoii_refuse (error, "%s", row->problem);
  for (gsize k = 0; k < N_VALUES; k++)
    {
      ScoiiField field = row->fields[find_column (reader, k)];

      if (!(scoii_number_parse (field, '.', &point->v[k])
            || scoii_number_parse (field, ',', &point->v[k]))
          || !isfinite (point->v[k]))
        return scoii_refuse (error, "%s \"%.*s\" is not a number", names[3 * k], (int)field.length,
                             field.length ? field.text : "");
    }
  return TRUE;
}

/* Fills @floors, from each floor in lower case to its points. "" is for any other floor. */
static gboolean
read_points (const char *path, const char *encoding, GHashTable *floors, GError **error)
{
  g_autoptr (ScoiiRowReader) reader = scoii_row_reader_open (path, encoding, names, error);
  g_autoptr (GError) failure = NULL;
  const ScoiiRow *row;

  if (!reader)
    return FALSE;
  for (gsize k = 0; k < N_VALUES; k++)
    if (find_column (reader, k) < 0)
      return scoii_refuse (error,
                           "%s: there is no column %s; control points have the columns floor, "
                           "lon, lat, x and y",
                           path, names[3 * k]);
  while ((row = scoii_row_reader_next (reader, &failure)))
    {
      int column = find_column (reader, N_VALUES);
      Point point;

      if (!read_point (reader, row, &point, error))
        {
          g_prefix_error (error, "%s:%" G_GUINT64_FORMAT ": ", path, row->line);
          return FALSE;
        }

      g_autofree char *floor
          = column < 0 ? g_strdup ("") : scoii_row_reader_dup_text (reader, row->fields[column]);
      g_autofree char *key = g_utf8_casefold (floor, -1);

      if (!g_hash_table_contains (floors, key))
        g_hash_table_insert (floors, g_strdup (key), g_array_new (FALSE, FALSE, sizeof point));
      g_array_append_val (g_hash_table_lookup (floors, key), point);
    }
  if (!failure)
    return TRUE;
  g_propagate_error (error, g_steal_pointer (&failure));
  return FALSE;
}

typedef struct
{
  ScoiiPlanFile *plan;
  const char *path;
  gboolean lonlat;
  GHashTable *floors;
  GHashTable *transforms; /* by their points */
} Mover;

/* Returns: (transfer none): the map for @floor, or NULL. */
static Transform *
find_transform (const Mover *mover, const char *floor, GError **error)
{
  g_autofree char *key = g_utf8_casefold (floor, -1);
  GArray *own = g_hash_table_lookup (mover->floors, key);
  GArray *points = own ? own : g_hash_table_lookup (mover->floors, "");
  Transform *t = g_hash_table_lookup (mover->transforms, points);

  if (t)
    return t;
  t = g_new0 (Transform, 1);
  g_hash_table_insert (mover->transforms, points, t);
  if (!points || points->len < 2 || !fit (points, mover->lonlat, t))
    {
      scoii_refuse (error,
                    "%s: floor \"%s\" needs two control points that are apart, or more that are "
                    "not on one line; it has %u",
                    mover->path, floor, points ? points->len : 0);
      return NULL;
    }

  g_autofree char *where = own && *floor ? g_strconcat ("Floor ", floor, NULL) : g_strdup ("Plan");

  judge (mover->plan, where, points, mover->lonlat, t);
  return t;
}

/* Returns: (transfer full): @cell on its floor number @floor alone. */
static ScoiiDrawnCell *
copy_to_floor (const ScoiiDrawnCell *cell, gsize floor)
{
  g_autofree char *id = g_strconcat (cell->floors[floor], "/", cell->id, NULL);
  ScoiiDrawnCell view = *cell;

  view.id = id;
  view.floors += floor;
  view.n_floors = 1;

  guint8 *packed = g_malloc (scoii__v1__cell__get_packed_size (&view));
  ScoiiDrawnCell *copy
      = scoii__v1__cell__unpack (NULL, scoii__v1__cell__pack (&view, packed), packed);

  g_free (packed);
  return copy;
}

/* Adds @cell to @moved; or a copy for each floor, if its floors do not move together. */
static gboolean
move_cell (const Mover *mover, ScoiiDrawnCell **cell, GPtrArray *moved, GError **error)
{
  gsize n_floors = (*cell)->n_floors;
  g_autoptr (GPtrArray) maps = g_ptr_array_new ();
  gboolean together = TRUE;

  for (gsize i = 0; i < n_floors; i++)
    {
      g_ptr_array_add (maps, find_transform (mover, (*cell)->floors[i], error));
      if (!maps->pdata[i])
        return FALSE;
      together &= maps->pdata[i] == maps->pdata[0];
    }
  if (!together)
    scoii_remark (mover->plan->warnings,
                  "cell %s is on floors with different control points, and becomes a cell on each",
                  (*cell)->id);
  for (gsize i = 0; i < (together ? 1 : n_floors); i++)
    {
      ScoiiDrawnCell *copy = together ? g_steal_pointer (cell) : copy_to_floor (*cell, i);

      scoii_drawn_cell_each_vertex (copy, apply, maps->pdata[i]);
      g_ptr_array_add (moved, copy);
    }
  return TRUE;
}

gboolean
scoii_plan_file_transform (ScoiiPlanFile *plan, const char *path, const char *encoding,
                           gboolean lonlat, GError **error)
{
  g_autoptr (GHashTable) floors
      = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
  g_autoptr (GHashTable) transforms = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  const Mover mover = { plan, path, lonlat, floors, transforms };
  gsize n_cells;
  g_autofree gpointer *cells = g_ptr_array_steal (plan->cells, &n_cells);
  gboolean ok = read_points (path, encoding, floors, error);

  for (gsize i = 0; i < n_cells; i++)
    {
      g_autoptr (ScoiiDrawnCell) cell = cells[i];

      ok = ok && move_cell (&mover, &cell, plan->cells, error);
    }
  return ok;
}
