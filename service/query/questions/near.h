/* near.h: the fixes nearest to a point. */
#pragma once

#include "query/query.h"

typedef struct
{
  ScoiiPoint point;
  guint32 k;         /* from 1 to SCOII_MAX_NEIGHBOURS */
  const char *floor; /* NULL or "" for every floor */
  gboolean objects;  /* each object once, and no fix that has none */
} ScoiiNear;

typedef struct
{
  double metres;
  const char *object;
  ScoiiFix fix; /* with the scan's floor, and a place for its cell */
} ScoiiNeighbour;

/* Sets @neighbours, which last as long as the query: by distance, object, time, floor, x and y. */
gboolean scoii_query_near (ScoiiQuery *query, const ScoiiNear *near,
                           const ScoiiNeighbour **neighbours, gsize *n_neighbours, GError **error);
