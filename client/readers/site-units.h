/* site-units.h: between a site's own numbers and the whole units that FixColumns holds.
 *
 * A site's numbers are metres, degrees, or those of its projected system. They are what users type
 * and read, and what every double x and y of the API is. */
#pragma once

#include <glib.h>
#include <math.h>

#include <scoii/v1/common.pb-c.h>

typedef struct
{
  double origin[2];  /* the numbers at which the whole units are 0 */
  double per_number; /* whole units in one of the site's numbers */
  int decimals;      /* enough to print a number so that it reads back as the same whole unit */
} ScoiiSiteUnits;

/* @projection: (nullable). */
static inline ScoiiSiteUnits
scoii_site_units_of (Scoii__V1__Coordinates coordinates, const Scoii__V1__Projection *projection)
{
  if (coordinates == SCOII__V1__COORDINATES__COORDINATES_LONLAT)
    return (ScoiiSiteUnits){ .per_number = 1e7, .decimals = 7 };
  if (!projection)
    return (ScoiiSiteUnits){ .per_number = 1e3, .decimals = 3 };
  return (ScoiiSiteUnits){ { projection->origin_x, projection->origin_y },
                           projection->metres_per_unit * 1e3,
                           (int)CLAMP (ceil (3 + log10 (projection->metres_per_unit)), 3, 7) };
}

/* @axis is 0 for x and 1 for y. */
static inline double
scoii_site_units_to_whole (const ScoiiSiteUnits *units, int axis, double number)
{
  return rint ((number - units->origin[axis]) * units->per_number);
}

static inline double
scoii_site_units_to_number (const ScoiiSiteUnits *units, int axis, double whole)
{
  return units->origin[axis] + whole / units->per_number;
}

/* Returns: that number times 10^decimals, for scoii_table_fixed() and scoii_append_fixed(). */
static inline gint64
scoii_site_units_to_fixed (const ScoiiSiteUnits *units, int axis, gint32 whole)
{
  static const double powers[] = { 1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7 };

  return llrint (scoii_site_units_to_number (units, axis, whole) * powers[units->decimals]);
}
