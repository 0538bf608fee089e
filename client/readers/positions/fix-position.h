/* fix-position.h: a row's position where it is more than two plain numbers: both in one field, in
 * another coordinate system, or for a projected site. Functions that return text return why the row
 * is refused, (transfer full), or NULL. */
#pragma once

#include "readers/positions/fix-columns.h"

/* x and y as they are written. */
typedef struct
{
  ScoiiField xy[2];
  ScoiiField crs; /* may be empty */
  gboolean ordered;
} ScoiiWrittenPosition;

/* Finds the parts of the position. Both are empty if the row has none. */
char *scoii_position_split (const ScoiiRow *row, const ScoiiFixColumns *columns,
                            ScoiiWrittenPosition *position);

/* Sets *@crs to the system of the position, or NULL if it is in the site's own numbers. */
char *scoii_position_find_crs (const ScoiiWrittenPosition *position, const ScoiiFixColumns *columns,
                               const ScoiiFixOptions *options, const ScoiiCrs **crs);

/* Turns the position's numbers, @xy, into the site's whole units. */
char *scoii_position_convert (const ScoiiWrittenPosition *position, const ScoiiFixColumns *columns,
                              const ScoiiFixOptions *options, double *xy, gint32 *units);
