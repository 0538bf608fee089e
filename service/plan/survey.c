/* survey.c: how much of each cell is its own, and a point that lies in it.
 *
 * A cell's own part is what its rivals leave: the cells of its floor that overlap it and win. Own
 * parts never overlap, so a cell's own area is its area less what it shares with theirs. That
 * spares a walkway the union of all its shops. */
#include "plan/geos.h"
#include "plan/plan-private.h"
#include "plan/wall.h"

#define SMALL_PAIR 4096 /* the product of two cells' vertices up to which we look for a gap */
#define MOST_PAIRS 10000000
#define MOST_VERTICES 30000000 /* given to GEOS to overlay */
#define NOISE 1e-9             /* of a cell's area */
#define LATTICE_LEVELS 4

typedef struct
{
  guint32 index;
  ScoiiShape shape;
  gsize n_vertices;
  GEOSGeometry *geometry;
  GEOSGeometry *own_part; /* made when it is needed */
  GPtrArray *rivals;      /* NULL if there are none */
  double own_area;
} Member;

typedef struct
{
  ScoiiPlan *plan;
  ScoiiGeos *geos;
  gsize n_pairs, n_overlaid;
  const ScoiiFloor *floor;
  Member *member; /* the one in hand; those before it in the array win against it */
} Survey;

/* Whether every vertex of @shape is on the @sign side of @wall's line, or on it. */
static gboolean
lies_beside (ScoiiShape shape, ScoiiWall wall, int sign)
{
  for (const ScoiiRing *ring = shape.rings; ring != shape.rings + shape.n_rings; ring++)
    for (guint32 i = 0; i < ring->n_points; i++)
      if (sign * scoii_wall_side (wall, ring->points[i].x, ring->points[i].y) < 0)
        return FALSE;
  return TRUE;
}

/* Whether a wall of @a runs between the two shapes, as it does between most neighbours. */
static gboolean
is_parted (ScoiiShape a, ScoiiShape b)
{
  for (guint32 i = 0; i < a.rings[0].n_points; i++)
    for (int sign = -1; sign <= 1; sign += 2)
      if (lies_beside (b, scoii_ring_wall (a.rings, i), sign)
          && lies_beside (a, scoii_ring_wall (a.rings, i), -sign))
        return TRUE;
  return FALSE;
}

static void
consider_rival (void *item, void *user_data)
{
  Survey *survey = user_data;
  Member *other = item, *member = survey->member;

  if (other >= member || ++survey->n_pairs > MOST_PAIRS
      || (other->n_vertices * member->n_vertices <= SMALL_PAIR
          && (is_parted (other->shape, member->shape) || is_parted (member->shape, other->shape))))
    return;
  if (!member->rivals)
    member->rivals = g_ptr_array_new ();
  g_ptr_array_add (member->rivals, other);
}

static gboolean
spend (Survey *survey, gsize n_vertices, GError **error)
{
  survey->n_overlaid += n_vertices;
  return (survey->n_pairs <= MOST_PAIRS && survey->n_overlaid <= MOST_VERTICES)
         || scoii_fail (error, SCOII_ERROR_INVALID, "the cells overlap too much to index");
}

static gboolean
find_rivals (Survey *survey, Member *members, guint32 n, GError **error)
{
  GEOSContextHandle_t h = survey->geos->handle;
  GEOSSTRtree *tree = GEOSSTRtree_create_r (h, 10);

  for (guint32 i = 0; i < n; i++)
    GEOSSTRtree_insert_r (h, tree, members[i].geometry, &members[i]);
  for (guint32 i = 0; i < n && survey->n_pairs <= MOST_PAIRS; i++)
    {
      survey->member = &members[i];
      GEOSSTRtree_query_r (h, tree, members[i].geometry, consider_rival, survey);
    }
  GEOSSTRtree_destroy_r (h, tree);
  return spend (survey, 0, error);
}

/* Returns: (transfer none): what the rivals leave of @member, or NULL with @error set. */
static const GEOSGeometry *
get_own_part (Survey *survey, Member *member, GError **error)
{
  GEOSContextHandle_t h = survey->geos->handle;

  if (!member->rivals || member->own_part)
    return member->own_part ? member->own_part : member->geometry;
  for (guint i = 0; i < member->rivals->len; i++)
    if (!spend (survey, ((Member *)member->rivals->pdata[i])->n_vertices, error))
      return NULL;

  g_autofree GEOSGeometry **parts = g_new (GEOSGeometry *, member->rivals->len);
  for (guint i = 0; i < member->rivals->len; i++)
    parts[i] = GEOSGeom_clone_r (h, ((Member *)member->rivals->pdata[i])->geometry);

  GEOSGeometry *all
      = GEOSGeom_createCollection_r (h, GEOS_GEOMETRYCOLLECTION, parts, member->rivals->len);
  GEOSGeometry *taken = GEOSUnaryUnion_r (h, all);
  member->own_part = taken ? GEOSDifference_r (h, member->geometry, taken) : NULL;
  GEOSGeom_destroy_r (h, taken);
  GEOSGeom_destroy_r (h, all);
  if (!member->own_part)
    scoii_geos_fail (survey->geos, error);
  return member->own_part;
}

/* Takes from the member in hand what it shares with the own part of @rival. */
static gboolean
yield_to (Survey *survey, const GEOSPreparedGeometry *prepared, Member *rival, GError **error)
{
  GEOSContextHandle_t h = survey->geos->handle;
  Member *member = survey->member;

  if (GEOSPreparedCovers_r (h, prepared, rival->geometry) == 1)
    {
      member->own_area -= rival->own_area;
      return TRUE;
    }
  if (GEOSPreparedIntersects_r (h, prepared, rival->geometry) == 0)
    return TRUE;

  /* GEOS first clips the larger to the smaller, which is cheap beside the overlay. */
  if (!spend (survey, 2 * rival->n_vertices + member->n_vertices / 16, error))
    return FALSE;
  const GEOSGeometry *part = get_own_part (survey, rival, error);
  if (!part)
    return FALSE;
  GEOSGeometry *shared = GEOSIntersection_r (h, member->geometry, part);
  if (!shared)
    return scoii_geos_fail (survey->geos, error);
  member->own_area -= scoii_geos_get_area (survey->geos, shared, survey->plan->coordinates);
  GEOSGeom_destroy_r (h, shared);
  return TRUE;
}

static gboolean
measure (Survey *survey, GError **error)
{
  Member *member = survey->member;
  double whole = scoii_shape_get_area (member->shape, survey->plan->coordinates);
  gboolean ok = TRUE;

  member->own_area = whole;
  if (!member->rivals)
    return TRUE;

  const GEOSPreparedGeometry *prepared = GEOSPrepare_r (survey->geos->handle, member->geometry);
  for (guint i = 0; ok && i < member->rivals->len && member->own_area > whole * NOISE; i++)
    {
      Member *rival = member->rivals->pdata[i];

      ok = rival->own_area == 0 || yield_to (survey, prepared, rival, error);
    }
  GEOSPreparedGeom_destroy_r (survey->geos->handle, prepared);
  if (member->own_area <= whole * NOISE)
    member->own_area = 0;
  return ok;
}

static gboolean
is_own (const Survey *survey, double x, double y)
{
  return scoii_grid_find (survey->floor->grid, (ScoiiPoint){ (gint32)rint (x), (gint32)rint (y) })
         == survey->member->index + 1;
}

/* Makes @x, @y the place of the member in hand, if it has none and owns that point. */
static gboolean
try_place (Survey *survey, double x, double y)
{
  ScoiiPlan *plan = survey->plan;
  guint32 index = survey->member->index;
  ScoiiCellRecord *record = &plan->records[index];

  if (!record->place_floor && is_own (survey, x, y))
    {
      record->place = (ScoiiPoint){ (gint32)rint (x), (gint32)rint (y) };
      record->place_floor = scoii_plan_find_cell_floor (plan, &plan->cells[index], survey->floor);
    }
  return record->place_floor != 0;
}

/* Tries the middle of the box, and then of ever smaller parts of it. The place should be clear of
 * the walls, so that it stays in the cell when they are drawn a little differently. */
static gboolean
try_lattice (Survey *survey)
{
  ScoiiBox box = survey->plan->boxes[survey->member->index];

  for (int level = 0, side = 1; level < LATTICE_LEVELS; level++, side *= 2)
    for (int row = 0; row < side; row++)
      for (int column = 0; column < side; column++)
        {
          double dx = ((double)box.x1 - box.x0) / side / 4, x = box.x0 + (4 * column + 2) * dx;
          double dy = ((double)box.y1 - box.y0) / side / 4, y = box.y0 + (4 * row + 2) * dy;

          if (is_own (survey, x - dx, y - dy) && is_own (survey, x + dx, y - dy)
              && is_own (survey, x - dx, y + dy) && is_own (survey, x + dx, y + dy)
              && try_place (survey, x, y))
            return TRUE;
        }
  return FALSE;
}

static void
try_vertices (const double (*points)[2], guint32 n_points, G_GNUC_UNUSED gboolean hole,
              void *user_data)
{
  for (guint32 i = 0; i < n_points; i++)
    try_place (user_data, points[i][0], points[i][1]);
}

static gboolean
find_place (Survey *survey, GError **error)
{
  GEOSContextHandle_t h = survey->geos->handle;
  Member *member = survey->member;
  double x, y;

  if (member->own_area == 0 || survey->plan->records[member->index].place_floor
      || try_lattice (survey))
    return TRUE;

  const GEOSGeometry *part = get_own_part (survey, member, error);
  if (!part)
    return FALSE;

  /* In a sliver, the only whole points may be its vertices. */
  GEOSGeometry *inner = GEOSPointOnSurface_r (h, part);
  if (!(inner && GEOSGeomGetX_r (h, inner, &x) == 1 && GEOSGeomGetY_r (h, inner, &y) == 1
        && try_place (survey, x, y)))
    scoii_geos_foreach_ring (survey->geos, part, try_vertices, survey);
  GEOSGeom_destroy_r (h, inner);
  return TRUE;
}

static gboolean
survey_floor (Survey *survey, GError **error)
{
  guint32 n = survey->floor->members->len;
  g_autofree Member *members = g_new0 (Member, n);

  for (guint32 i = 0; i < n; i++)
    {
      members[i].index = g_array_index (survey->floor->members, guint32, i);
      members[i].shape = survey->plan->cells[members[i].index].shape;
      members[i].n_vertices = scoii_shape_count_vertices (members[i].shape);
      members[i].geometry = scoii_geos_from_shape (survey->geos, members[i].shape);
    }

  gboolean ok = find_rivals (survey, members, n, error);
  for (guint32 i = 0; ok && i < n; i++)
    {
      survey->member = &members[i];
      ok = measure (survey, error) && find_place (survey, error);
      survey->plan->records[members[i].index].area += members[i].own_area;
    }
  if (!ok)
    g_prefix_error (error, "floor \"%s\": ", survey->floor->name);

  for (guint32 i = 0; i < n; i++)
    {
      GEOSGeom_destroy_r (survey->geos->handle, members[i].geometry);
      GEOSGeom_destroy_r (survey->geos->handle, members[i].own_part);
      g_clear_pointer (&members[i].rivals, g_ptr_array_unref);
    }
  return ok;
}

gboolean
scoii_plan_survey (ScoiiPlan *plan, GError **error)
{
  g_autoptr (ScoiiGeos) geos = scoii_geos_new ();
  Survey survey = { .plan = plan, .geos = geos };

  for (const char **name = plan->floor_names; *name; name++)
    {
      g_autofree char *key = g_utf8_casefold (*name, -1);

      survey.floor = g_hash_table_lookup (plan->floors, key);
      if (!survey_floor (&survey, error))
        return FALSE;
    }
  return TRUE;
}
