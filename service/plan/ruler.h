/* ruler.h: short distances in whole millimetres. It uses integers alone, so that every machine
 * decides alike. On the globe it treats the neighbourhood of a point as flat, which is good to a
 * few percent. */
#pragma once

#include "model/geo.h"

/* Micrometres in one unit of x and of y. */
typedef struct
{
  gint32 east, north;
  gboolean wraps; /* at the date line */
} ScoiiRuler;

/* Returns: the ruler for positions near the latitude @y. */
static inline ScoiiRuler
scoii_ruler_at (ScoiiCoordinates coordinates, gint32 y)
{
  if (coordinates != SCOII_LONLAT)
    return (ScoiiRuler){ 1000, 1000, FALSE };

  /* Bhaskara's formula for the cosine, by which the meridians draw together. */
  const gint32 north = 11120, degrees = y / 10000000, square = degrees * degrees;

  return (ScoiiRuler){ MAX (north * (32400 - 4 * square) / (32400 + square), 100), north, TRUE };
}

/* Returns: the longitude @x, or a difference of two, brought to within 180 degrees of zero. */
static inline gint64
scoii_ruler_wrap (ScoiiRuler ruler, gint64 x)
{
  if (G_LIKELY (!ruler.wraps || ABS (x) <= SCOII_MAX_LONGITUDE))
    return x;
  return x - (x > 0 ? 2 : -2) * (gint64)SCOII_MAX_LONGITUDE;
}

typedef struct
{
  gint64 east, north; /* millimetres */
} ScoiiOffset;

/* Returns: how far @to lies from @from, the short way round. */
static inline ScoiiOffset
scoii_ruler_measure (ScoiiRuler ruler, ScoiiPoint from, ScoiiPoint to)
{
  gint64 x = (gint64)to.x - from.x, y = (gint64)to.y - from.y;

  if (!ruler.wraps)
    return (ScoiiOffset){ x, y };
  return (ScoiiOffset){ scoii_ruler_wrap (ruler, x) * ruler.east / 1000, y * ruler.north / 1000 };
}

/* Returns: the point at @offset, of at most a kilometre, from @from. */
static inline ScoiiPoint
scoii_ruler_move (ScoiiRuler ruler, ScoiiPoint from, ScoiiOffset offset)
{
  if (!ruler.wraps)
    return (ScoiiPoint){ from.x + (gint32)offset.east, from.y + (gint32)offset.north };
  return (ScoiiPoint){
    (gint32)scoii_ruler_wrap (ruler, (gint64)from.x + (gint32)offset.east * 1000 / ruler.east),
    from.y + (gint32)offset.north * 1000 / ruler.north,
  };
}

/* Returns: the length of @offset to within 12%, without a square root. */
static inline gint64
scoii_offset_length (ScoiiOffset offset)
{
  gint64 a = ABS (offset.east), b = ABS (offset.north);

  return MAX (a, b) + MIN (a, b) / 2;
}
