/* fixes.h: reads a FixColumns message one fix at a time. */
#pragma once

#include "client.h"

/* Set @columns, which may be NULL, and zero the rest. A text that the fix lacks is "". */
typedef struct
{
  const Scoii__V1__FixColumns *columns;
  gsize n_read;

  const char *object, *floor, *cell, *cell_name;
  gint64 time;         /* Unix milliseconds */
  gint32 x, y;         /* whole units */
  guint32 accuracy_cm; /* 0 if the fix has none */
} ScoiiFixCursor;

/* Returns: FALSE after the last fix. */
gboolean scoii_fix_cursor_next (ScoiiFixCursor *cursor);

/* Returns: "moved", "lost", "open", or "" for an ending that this client does not know. */
const char *scoii_ending_name (Scoii__V1__Ending ending);
