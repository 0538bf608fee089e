/* venue.h: a plan to simulate on. It is the server's own kind of plan, so that both agree on what
 * is a passage and where a point lies, but laid flat in metres from its south-west corner. */
#pragma once

#include "model/limits.h"
#include "plan/locator.h"
#include "readers/cell.h"

/* A point of a venue. */
typedef struct
{
  guint floor;
  double x, y;
} ScoiiPlace;

/* The members may be read. Cells go by their numbers in @atlas. */
typedef struct
{
  ScoiiAtlas *atlas;
  ScoiiLocator *locator;
  GPtrArray *floors; /* their names, by their numbers, from the lowest */
  double width, height;

  gboolean lonlat;
  double corner[2], metres[2]; /* in the plan's own numbers, and the length of one of those */
} ScoiiVenue;

/* @projection: (nullable). Fails if no cell has an area, or they are too far apart for walking. */
ScoiiVenue *scoii_venue_new (ScoiiDrawnCell *const *cells, gsize n_cells,
                             Scoii__V1__Coordinates coordinates,
                             const Scoii__V1__Projection *projection, GError **error);
void scoii_venue_free (ScoiiVenue *venue);

/* Returns: a located fix at @place. */
ScoiiFix scoii_venue_make_fix (const ScoiiVenue *venue, ScoiiPlace place, gint64 time);

/* Returns: the cell at @place. */
guint32 scoii_venue_locate (const ScoiiVenue *venue, ScoiiPlace place);

/* Sets @xy to the plan's own numbers for @place. */
void scoii_venue_convert (const ScoiiVenue *venue, ScoiiPlace place, double *xy);

typedef enum
{
  SCOII_USE_NONE, /* outside, or too small to stand in */
  SCOII_USE_ROOM,
  SCOII_USE_PASSAGE,
  SCOII_USE_ENTRANCE,
  SCOII_USE_STAIRS,
} ScoiiUse;

ScoiiUse scoii_venue_get_use (const ScoiiVenue *venue, guint32 cell);

/* Returns: a random place in @cell, whose use is not none. */
ScoiiPlace scoii_venue_pick (const ScoiiVenue *venue, guint32 cell, GRand *rand);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (ScoiiVenue, scoii_venue_free)
