#include "plan/repair/geos.h"

static void
note_failure (const char *message, void *user_data)
{
  ScoiiGeos *geos = user_data;

  g_free (geos->failure);
  geos->failure = g_strdup (message);
}

ScoiiGeos *
scoii_geos_new (void)
{
  ScoiiGeos *geos = g_new0 (ScoiiGeos, 1);

  geos->handle = GEOS_init_r ();
  GEOSContext_setErrorMessageHandler_r (geos->handle, note_failure, geos);
  return geos;
}

void
scoii_geos_free (ScoiiGeos *geos)
{
  GEOS_finish_r (geos->handle);
  g_free (geos->failure);
  g_free (geos);
}

gboolean
scoii_geos_fail (const ScoiiGeos *geos, GError **error)
{
  return scoii_fail (error, SCOII_ERROR_INVALID, "GEOS cannot work with the polygon: %s",
                     geos->failure);
}

static GEOSGeometry *
from_ring (ScoiiGeos *geos, const ScoiiRing *ring)
{
  GEOSCoordSequence *points = GEOSCoordSeq_create_r (geos->handle, ring->n_points + 1, 2);

  for (guint32 i = 0; i <= ring->n_points; i++)
    {
      ScoiiPoint point = ring->points[i < ring->n_points ? i : 0];

      GEOSCoordSeq_setXY_r (geos->handle, points, i, point.x, point.y);
    }
  return GEOSGeom_createLinearRing_r (geos->handle, points);
}

GEOSGeometry *
scoii_geos_from_shape (ScoiiGeos *geos, ScoiiShape shape)
{
  g_autofree GEOSGeometry **rings = g_new (GEOSGeometry *, shape.n_rings);
  g_autofree GEOSGeometry **parts = g_new (GEOSGeometry *, shape.n_rings);
  guint32 n_parts = 0, outline = 0;

  for (guint32 i = 0; i < shape.n_rings; i++)
    {
      rings[i] = from_ring (geos, &shape.rings[i]);
      if (i + 1 < shape.n_rings && shape.rings[i + 1].hole)
        continue;
      parts[n_parts++] = GEOSGeom_createPolygon_r (geos->handle, rings[outline],
                                                   rings + outline + 1, i - outline);
      outline = i + 1;
    }
  return GEOSGeom_createCollection_r (geos->handle, GEOS_MULTIPOLYGON, parts, n_parts);
}

static void
visit_ring (ScoiiGeos *geos, const GEOSGeometry *ring, gboolean hole, ScoiiGeosRingFunc visit,
            void *user_data)
{
  guint32 n = (guint32)GEOSGetNumCoordinates_r (geos->handle, ring);
  g_autofree double *xy = g_new (double, (gsize)2 * n);

  if (n == 0)
    return;
  GEOSCoordSeq_copyToBuffer_r (geos->handle, GEOSGeom_getCoordSeq_r (geos->handle, ring), xy, 0, 0);
  visit ((const double (*)[2])xy, n - 1, hole, user_data);
}

void
scoii_geos_foreach_ring (ScoiiGeos *geos, const GEOSGeometry *geometry, ScoiiGeosRingFunc visit,
                         void *user_data)
{
  GEOSContextHandle_t h = geos->handle;

  /* A polygon is its own only part, and GEOS nests no collections in what it computes. */
  for (int p = 0; p < GEOSGetNumGeometries_r (h, geometry); p++)
    {
      const GEOSGeometry *part = GEOSGetGeometryN_r (h, geometry, p);

      if (GEOSGeomTypeId_r (h, part) != GEOS_POLYGON)
        continue;
      visit_ring (geos, GEOSGetExteriorRing_r (h, part), FALSE, visit, user_data);
      for (int i = 0; i < GEOSGetNumInteriorRings_r (h, part); i++)
        visit_ring (geos, GEOSGetInteriorRingN_r (h, part, i), TRUE, visit, user_data);
    }
}
