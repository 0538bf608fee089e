/* carve.h: cuts a floor into trapezoids, each of which one shape wins. The time grows with the
 * walls and their crossings, however the shapes nest. */
#pragma once

#include "plan/grid/grid.h"

/* In units. Each pair is for the southern edge, and then the northern. */
typedef struct
{
  double y[2], west[2], east[2];
  guint32 value;
} ScoiiTrapezoid;

typedef void (*ScoiiTrapezoidFunc) (const ScoiiTrapezoid *piece, gpointer user_data);

/* @shapes are as for scoii_grid_new. The work is taken from *@budget, in steps of about 10 ns.
 * Returns: FALSE if that ran out. */
gboolean scoii_carve (const ScoiiGridShape *shapes, guint32 n_shapes, gsize *budget,
                      ScoiiTrapezoidFunc visit, gpointer user_data);
