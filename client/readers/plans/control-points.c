/* Control points: places whose position is known both on the plan and in the feed's metres. Three
 * or more give the affine map that fits them best. Two give a turn, a scale and a shift. */
#include "readers/plan-file-private.h"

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

/* The names of each value's column, and then of the floor's. */
static const char *const roles[] = { "lon", "lat", "x", "y", "floor", NULL };
static const char *const usual[]
    = { "lon longitude planx", "lat latitude plany", "x feedx", "y feedy", "floor level storey" };

typedef struct
{
  double v[N_VALUES];
} ControlPoint;

/* The feed's x and y are to + matrix * (the plan's - from). */
typedef struct
{
  ControlPoint mean;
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
  const ControlPoint *p = &g_array_index (points, ControlPoint, 0);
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
      ControlPoint p = g_array_index (points, ControlPoint, i);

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

static ScoiiNameKind
classify (const ScoiiHeading *column, G_GNUC_UNUSED gconstpointer user_data)
{
  for (gsize i = 0; i < G_N_ELEMENTS (usual); i++)
    if (scoii_heading_is_among (column, usual[i]))
      return SCOII_NAME_KNOWN;
  return 0;
}

/* Sets @of to each role's column. */
static gboolean
read_point (const ScoiiRow *row, int *of, ControlPoint *point, GError **error)
{
  const ScoiiRoleSearch search = { row->header, roles, of };

  if (row->problem)
    return scoii_refuse (error, "%s", row->problem);
  for (int k = 0; roles[k]; k++)
    if (!scoii_role_find_usual (&search, k, TRUE, usual[k], error))
      return FALSE;
  for (int k = 0; k < N_VALUES; k++)
    {
      if (of[k] < 0)
        return scoii_refuse (error,
                             "there is no column %s; control points have the columns floor, lon, "
                             "lat, x and y",
                             roles[k]);

      ScoiiField field = row->fields[of[k]];
      const char *unit = row->header->columns[of[k]].unit;
      ScoiiScale scale;

      if (!(scoii_number_parse (field, '.', &point->v[k])
            || scoii_number_parse (field, ',', &point->v[k]))
          || !isfinite (point->v[k]))
        return scoii_refuse (error, "%s \"%.*s\" is not a number", roles[k], (int)field.length,
                             field.text);
      if (k >= TO_X && unit && scoii_scale_of_length (unit, &scale, NULL))
        point->v[k] *= scale.factor / 1000;
    }
  return TRUE;
}

/* Fills @floors, from each floor in lower case to its points. "" is for any other floor. */
static gboolean
read_points (const char *path, const char *encoding, GHashTable *floors, GError **error)
{
  const ScoiiRowOptions options = { .encoding = encoding, .classify = classify };
  g_autoptr (ScoiiRowReader) reader = scoii_row_reader_open (path, &options, error);
  g_autoptr (GError) failure = NULL;
  const ScoiiRow *row;

  if (!reader)
    return FALSE;
  while ((row = scoii_row_reader_next (reader, &failure)))
    {
      int of[] = { -1, -1, -1, -1, -1 };
      ControlPoint point;

      if (!read_point (row, of, &point, error))
        {
          g_prefix_error (error, "%s:%" G_GUINT64_FORMAT ": ", path, row->line);
          return FALSE;
        }

      g_autofree char *floor = of[N_VALUES] < 0
                                   ? g_strdup ("")
                                   : scoii_row_reader_dup_text (reader, row->fields[of[N_VALUES]]);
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
