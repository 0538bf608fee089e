/* backlog.h: what lies between a track's contests and its stops. */
#pragma once

#include "timeline/stop-maker.h"

typedef struct
{
  gint64 time;
  guint32 cell;
  guint8 n_fixes, claimed;
} ScoiiPendingStep;

/* The steps that a room may still claim, and what is made of the others. The contests are the same
 * under any delay, so one placer can fill a backlog for each of two. */
typedef struct
{
  gint64 delay;
  SCOII_VECTOR (ScoiiPendingStep) pending; /* from @front, the steps just before the open one */
  gsize front;
  ScoiiStopMaker maker;
} ScoiiBacklog;

/* Forgets every fix. */
static inline void
scoii_backlog_restart (ScoiiBacklog *backlog)
{
  backlog->pending.n = backlog->front = 0;
  scoii_stop_maker_restart (&backlog->maker);
}

static inline void
scoii_backlog_clear (ScoiiBacklog *backlog)
{
  g_clear_pointer (&backlog->maker.runs.data, g_free);
  g_clear_pointer (&backlog->pending.data, g_free);
}
