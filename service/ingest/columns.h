/* columns.h: a batch of fixes as it was sent, and the receipt for it. */
#pragma once

#include "model/fix.h"

/* Fixes as they were sent. Each column is NULL or has @n_fixes entries; nothing else need have been
 * checked. Names may repeat. An index past its names fails the whole batch. */
typedef struct
{
  gsize n_fixes;
  const char *const *objects, *const *floors, *const *cells;
  gsize n_objects, n_floors, n_cells;        /* 0 objects or floors means the one name "" */
  const guint32 *object_index, *floor_index; /* NULL is all 0 */
  const guint32 *cell_index;                 /* from 1, or 0 for none */
  const gint64 *time_deltas;                 /* never NULL; the first is from 0 */
  const gint32 *x, *y;                       /* whole units, */
  const double *real_x, *real_y;             /* or else the site's own numbers, NaN where missing */
  const guint32 *accuracies;                 /* centimetres */
  gboolean restored;                         /* from a backup, so a fix may have expired */
  const guint8 *rejects;                     /* a ScoiiReject that the caller has found */
  gboolean states_coordinates;               /* whether the sender gave @coordinates */
  ScoiiCoordinates coordinates;              /* if given, they must be the site's */
} ScoiiColumns;

typedef struct
{
  guint32 accepted, outside, unknown_floor;
  guint32 n_rejected;
  const guint32 *rejected_index; /* rising */
  const guint8 *rejected_reason; /* of ScoiiReject */
} ScoiiReceipt;

/* Gets either @receipt or @error, both borrowed. It holds up the site's writer, so be quick. It may
 * send another batch. */
typedef void (*ScoiiIngestFunc) (const ScoiiReceipt *receipt, const GError *error,
                                 gpointer user_data);
