/* geos.h: shapes as GEOS geometries, in whole units. Use a ScoiiGeos from one thread at a time. */
#pragma once

#define GEOS_USE_ONLY_R_API
#include <geos_c.h>

#include "plan/shape.h"

typedef struct
{
  GEOSContextHandle_t handle;
  char *failure; /* what GEOS last complained of */
} ScoiiGeos;

ScoiiGeos *scoii_geos_new (void);
void scoii_geos_free (ScoiiGeos *geos);

/* Fails with SCOII_ERROR_INVALID and the last complaint of GEOS. */
gboolean scoii_geos_fail (const ScoiiGeos *geos, GError **error);

/* The first ring must be an outline, and each must have three vertices.
 * Returns: (transfer full): a multipolygon. */
GEOSGeometry *scoii_geos_from_shape (ScoiiGeos *geos, ScoiiShape shape);

typedef void (*ScoiiGeosRingFunc) (const double (*points)[2], guint32 n_points, gboolean hole,
                                   void *user_data);

/* Visits the rings of every polygon in @geometry. The last point repeats the first, and is not
 * counted. */
void scoii_geos_foreach_ring (ScoiiGeos *geos, const GEOSGeometry *geometry,
                              ScoiiGeosRingFunc visit, void *user_data);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (ScoiiGeos, scoii_geos_free)
