/* drawing.h: plans drawn in WKT, in whole units. */
#pragma once

#include "test.h"

#include "plan/locator.h"
#include "plan/repair/geos.h"

/* Floors and tags are separated by commas. */
typedef struct
{
  const char *id, *wkt, *floors, *name, *category, *tags;
} Drawn;

#define SQUARE(x0, y0, x1, y1)                                                                     \
  "POLYGON((" #x0 " " #y0 "," #x1 " " #y0 "," #x1 " " #y1 "," #x0 " " #y1 "," #x0 " " #y0 "))"

static inline void
drawing_add_ring (const double (*xy)[2], guint32 n_points, gboolean hole, void *rings)
{
  ScoiiPoint *points = g_new (ScoiiPoint, n_points);

  for (guint32 i = 0; i < n_points; i++)
    points[i] = (ScoiiPoint){ (gint32)xy[i][0], (gint32)xy[i][1] };
  g_array_append_vals (rings, &(ScoiiRing){ points, n_points, hole }, 1);
}

static inline gboolean
drawing_add (ScoiiPlanBuilder *builder, Drawn drawn, GError **error)
{
  g_autoptr (ScoiiGeos) geos = scoii_geos_new ();
  g_autoptr (GArray) rings = g_array_new (FALSE, FALSE, sizeof (ScoiiRing));
  g_auto (GStrv) floors = drawn.floors ? g_strsplit (drawn.floors, ",", -1) : NULL;
  g_auto (GStrv) tags = drawn.tags ? g_strsplit (drawn.tags, ",", -1) : NULL;
  GEOSGeometry *geometry = GEOSGeomFromWKT_r (geos->handle, drawn.wkt);

  assert_non_null (geometry);
  scoii_geos_foreach_ring (geos, geometry, drawing_add_ring, rings);
  GEOSGeom_destroy_r (geos->handle, geometry);

  ScoiiCell cell = { drawn.id,
                     drawn.name,
                     drawn.category,
                     (const char *const *)floors,
                     (const char *const *)tags,
                     { (ScoiiRing *)rings->data, rings->len } };
  gboolean ok = scoii_plan_builder_add (builder, &cell, error);
  for (guint i = 0; i < rings->len; i++)
    g_free ((void *)cell.shape.rings[i].points);
  return ok;
}

static inline ScoiiPlan *
drawing_finish (ScoiiPlanBuilder *builder)
{
  g_autoptr (GError) error = NULL;
  ScoiiPlan *plan = scoii_plan_builder_finish (builder, &error);

  assert_no_error (error);
  return plan;
}

/* @cells ends with one that has no id. */
static inline ScoiiPlan *
drawing_plan (ScoiiCoordinates coordinates, const Drawn *cells)
{
  g_autoptr (ScoiiPlanBuilder) builder = scoii_plan_builder_new (coordinates);
  g_autoptr (GError) error = NULL;

  for (; cells->id && drawing_add (builder, *cells, &error);)
    cells++;
  assert_no_error (error);
  return drawing_finish (builder);
}

#define PLAN(...) drawing_plan (SCOII_METRES, (Drawn[]){ __VA_ARGS__, { .id = NULL } })

static inline ScoiiAtlas *
drawing_atlas (ScoiiPlan *plan)
{
  return scoii_atlas_new (scoii_plan_get_coordinates (plan),
                          &(ScoiiPlanVersion){ SCOII_TIME_MIN, plan }, 1, NULL, 0);
}

/* Returns: the id of the cell of a fix, or "" outside. */
static inline const char *
drawing_locate (const ScoiiAtlas *atlas, gint64 time, const char *floor, ScoiiPoint point)
{
  g_autoptr (ScoiiLocator) locator = scoii_locator_new (atlas);
  ScoiiFix fix = { .time = time, .x = point.x, .y = point.y, .cell = G_MAXUINT32 };

  scoii_locator_add_floor (locator, floor);
  scoii_locator_locate (locator, &fix, 1);
  return fix.cell ? scoii_atlas_get_cell (atlas, fix.cell)->id : "";
}

#define assert_close(a, b, within) assert_true (fabs ((a) - (b)) <= (within))
