/* schedule.h: a window as buckets, each cut to the parts in which the site is open. */
#pragma once

#include "model/calendar.h"
#include "model/search.h"
#include "query/query.h"
#include "timeline/timeline.h"

typedef struct
{
  ScoiiWindow window;
  guint32 bucket;
} ScoiiPart;

typedef struct
{
  GArray *edges; /* of gint64, one more than the buckets */
  guint32 n_buckets;
  SCOII_VECTOR (ScoiiPart) parts; /* in order */
} ScoiiSchedule;

/* @hours may be NULL. An empty window has no buckets. Clear @schedule even after a failure. */
gboolean scoii_schedule_init (ScoiiSchedule *schedule, const ScoiiQuery *query, ScoiiEvery every,
                              const ScoiiHours *hours, GError **error);
void scoii_schedule_clear (ScoiiSchedule *schedule);

/* Returns: the buckets from @start to before @end, as one window. */
static inline ScoiiWindow
scoii_schedule_get_window (const ScoiiSchedule *schedule, guint32 start, guint32 end)
{
  return (ScoiiWindow){ g_array_index (schedule->edges, gint64, start),
                        g_array_index (schedule->edges, gint64, end) };
}

/* Returns: the first part that ends after @time. The list ends with a part at G_MAXINT64, so there
 * always is one. */
static inline const ScoiiPart *
scoii_schedule_seek (const ScoiiSchedule *schedule, gint64 time)
{
  const ScoiiPart *parts = schedule->parts.data;

  return parts + SCOII_SEARCH (schedule->parts.n - 1, i, parts[i].window.to <= time);
}

static inline gboolean
scoii_schedule_holds (const ScoiiSchedule *schedule, gint64 time)
{
  return scoii_schedule_seek (schedule, time)->window.from <= time;
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (ScoiiSchedule, scoii_schedule_clear)
