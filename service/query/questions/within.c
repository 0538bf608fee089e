#include "query/questions/within.h"

#include "plan/repair/repair.h"
#include "query/scans/area.h"

typedef struct
{
  ScoiiWithin *within;
  ScoiiSquares *squares; /* or NULL */
  ScoiiQuery *query;
  const ScoiiArea *area;
  ScoiiNumbers counted; /* by object */
} Count;

typedef struct
{
  const ScoiiArea *area;
  ScoiiAreaReader *reader;
} Finding;

static ScoiiShape
copy_shape (ScoiiScan *scan, ScoiiShape shape)
{
  ScoiiRing *rings = scoii_scan_alloc (scan, shape.n_rings * sizeof *rings);

  for (guint32 i = 0; i < shape.n_rings; i++)
    {
      gsize size = shape.rings[i].n_points * sizeof (ScoiiPoint);

      rings[i] = shape.rings[i];
      rings[i].points = memcpy (scoii_scan_alloc (scan, size), shape.rings[i].points, size);
    }
  return (ScoiiShape){ rings, shape.n_rings };
}

/* Repairs each part alone, so that where two overlap is inside. */
static ScoiiGrid *
index_shape (ScoiiQuery *query, ScoiiShape shape, GError **error)
{
  g_autoptr (ScoiiRepairer) repairer
      = scoii_repairer_new (scoii_atlas_get_coordinates (query->view->atlas));
  g_autofree ScoiiGridShape *parts = g_new (ScoiiGridShape, shape.n_rings);
  gsize n_vertices = 0, n_drawn = scoii_shape_count_vertices (shape);
  guint32 n_parts = 0;

  for (guint32 first = 0, end = 1; first < shape.n_rings; first = end++)
    {
      while (end < shape.n_rings && shape.rings[end].hole)
        end++;

      ScoiiShape part = { shape.rings + first, end - first };
      const char *fault;
      if (MAX (n_drawn, n_vertices) > SCOII_MAX_QUERY_VERTICES)
        {
          scoii_fail (error, SCOII_ERROR_INVALID, "more than %d vertices",
                      SCOII_MAX_QUERY_VERTICES);
          return NULL;
        }
      if (!scoii_repairer_repair (repairer, &part, &fault, error))
        return NULL;
      if (part.n_rings > 0)
        parts[n_parts++] = (ScoiiGridShape){ copy_shape (query->scan, part), 1 };
      n_vertices += scoii_shape_count_vertices (part);
    }
  if (n_parts == 0)
    {
      scoii_fail (error, SCOII_ERROR_INVALID, "the shape has no area");
      return NULL;
    }
  return scoii_grid_new (parts, n_parts, n_vertices, error);
}

/* Sets @area, and @shape to what it needs kept. */
static gboolean
make_area (ScoiiQuery *query, const ScoiiRegion *region, ScoiiArea *area, ScoiiGrid **shape,
           GError **error)
{
  *area = (ScoiiArea){ query->window, region->box, NULL, region->floor };
  if (region->shape.n_rings == 0)
    return TRUE;
  area->box = scoii_shape_get_box (region->shape);
  area->shape = *shape = index_shape (query, region->shape, error);
  if (!area->shape)
    g_prefix_error (error, "polygons: ");
  return area->shape != NULL;
}

static void
add_to_totals (Count *count, const ScoiiObject *object, gsize n_fixes)
{
  guint32 *counted
      = scoii_vector_at (&count->counted, scoii_scan_get_index (count->query->scan, object));

  count->within->n_fixes += n_fixes;
  count->within->n_objects += !*counted && *object->name;
  *counted = TRUE;
}

static void
count_fixes (ScoiiObject *object, const ScoiiFix *fixes, gsize n_fixes, gpointer user_data)
{
  Count *count = user_data;

  add_to_totals (count, object, n_fixes);
  if (count->squares)
    scoii_squares_add (count->squares, object, fixes, n_fixes);
}

static gboolean
count_footprint (ScoiiObject *object, const ScoiiFootprint *footprint, gpointer user_data)
{
  Count *count = user_data;

  if (count->squares && !scoii_squares_add_footprint (count->squares, object, footprint))
    return FALSE;
  add_to_totals (count, object, footprint->n_fixes);
  return TRUE;
}

static void
count_partition (gpointer user_data)
{
  Count *count = user_data;
  ScoiiAreaVisitor visitor = { count->squares ? SCOII_WITH_POSITIONS : 0, TRUE, count_fixes,
                               count_footprint, .user_data = count };

  scoii_area_visit (count->query->scan, count->area, &visitor);
  g_free (count->counted.data);
  count->counted = (ScoiiNumbers){ 0 };
}

gboolean
scoii_query_within (ScoiiQuery *query, const ScoiiRegion *region, const ScoiiSquaresSpec *grid,
                    ScoiiWithin *within, GError **error)
{
  ScoiiSquare last = { .row = (gint32)scoii_get_signed (&query->position) };
  g_autoptr (ScoiiGrid) shape = NULL;
  gboolean more = FALSE;
  ScoiiArea area;

  last.column = (gint32)scoii_get_signed (&query->position);
  if (!scoii_query_check_position (query, error)
      || !make_area (query, region, &area, &shape, error))
    return FALSE;

  g_autoptr (ScoiiSquares) squares
      = grid ? scoii_squares_new (query->scan, *grid, query->resumed ? &last : NULL) : NULL;
  do
    {
      *within = (ScoiiWithin){ 0 };
      scoii_query_each_partition_nameless (query, NULL, area.window, count_partition,
                                           &(Count){ within, squares, query, &area, { 0 } });
    }
  while (squares && scoii_squares_end_pass (squares) && !query->scan->error);
  query->scan->stats.fixes_returned += within->n_fixes;
  if (squares)
    within->squares = scoii_squares_get_page (squares, &within->n_squares, &more);
  if (!scoii_scan_finish (query->scan, error))
    return FALSE;
  if (more)
    {
      last = within->squares[within->n_squares - 1];
      scoii_put_signed (scoii_query_suspend (query), last.row);
      scoii_put_signed (query->next_page, last.column);
    }
  return TRUE;
}

static void
note_fixes (ScoiiObject *object, const ScoiiFix *fixes, gsize n_fixes, gpointer candidates)
{
  for (gsize i = 0; i < n_fixes; i++)
    scoii_candidates_add (candidates, object, fixes[i].time, fixes[i].time);
}

static gboolean
note_footprint (ScoiiObject *object, const ScoiiFootprint *footprint, gpointer candidates)
{
  scoii_candidates_add (candidates, object, footprint->first, footprint->last);
  return TRUE;
}

static void
find_visitors (ScoiiCandidates *candidates, gpointer data)
{
  const Finding *finding = data;

  scoii_area_visit (candidates->scan, finding->area,
                    &(ScoiiAreaVisitor){ SCOII_WITH_TIMES, FALSE, note_fixes, note_footprint,
                                         .user_data = candidates });
}

static gsize
keep_fixes (ScoiiFix *fixes, gsize n_fixes, gpointer data)
{
  const Finding *finding = data;

  return scoii_area_reader_keep (finding->reader, fixes, n_fixes);
}

/* The space index tells who was there and when. The object index then gives their fixes in order.
 */
gboolean
scoii_query_list_within (ScoiiQuery *query, const ScoiiRegion *region, ScoiiListFixesFunc visit,
                         gpointer user_data, GError **error)
{
  g_autoptr (ScoiiGrid) shape = NULL;
  ScoiiArea area;

  if (!make_area (query, region, &area, &shape, error))
    return FALSE;

  g_autoptr (ScoiiAreaReader) reader = scoii_area_reader_new (query->scan, &area, NULL);
  return scoii_query_list_candidates (query, find_visitors, keep_fixes, &(Finding){ &area, reader },
                                      visit, user_data, error);
}
