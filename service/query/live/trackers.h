/* trackers.h: a timeline for each object that a watch follows, and the events that they make. */
#pragma once

#include "query/query.h"

typedef enum
{
  SCOII_EVENT_ENTER,
  SCOII_EVENT_EXIT,
  SCOII_EVENT_LOST,
} ScoiiEventKind;

/* Its strings last for the call only. */
typedef struct
{
  ScoiiEventKind kind;
  const char *object;
  ScoiiCell place;
  gint64 time, duration;
} ScoiiEvent;

typedef void (*ScoiiEventFunc) (const ScoiiEvent *event, gpointer user_data);

typedef struct
{
  GHashTable *table; /* by object */
  /* No object whose stop is still open has its last fix before this. */
  gint64 open_since;
  /* Raised when fixes may have been removed, so that no erased object is reported. */
  guint generation;

  /* For the call under way. */
  ScoiiQuery *past; /* reads the fixes that have been seen, which are those before @cut */
  gint64 cut, now;
  ScoiiChoice choice;
  ScoiiEventFunc visit;
  gpointer user_data;
} ScoiiTrackers;

void scoii_trackers_init (ScoiiTrackers *trackers, gint64 open_since);
void scoii_trackers_clear (ScoiiTrackers *trackers);

/* Follows afresh each object whose last fix is from open_since on. It makes no event. Silences are
 * timed from now if @resumed, and otherwise from those fixes. */
void scoii_trackers_adopt (ScoiiTrackers *trackers, gboolean resumed);

/* Takes the fixes that @fresh has in @window, except those before their object's last. */
void scoii_trackers_feed (ScoiiTrackers *trackers, ScoiiQuery *fresh, ScoiiWindow window);

/* Ends the stops of objects from which nothing has arrived for max_gap. */
void scoii_trackers_expire (ScoiiTrackers *trackers);
