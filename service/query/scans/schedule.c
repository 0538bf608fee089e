#include "query/scans/schedule.h"

static void
cut_parts (ScoiiSchedule *schedule, const ScoiiWindow *open, gsize n_open)
{
  for (guint32 bucket = 0, i = 0; bucket < schedule->n_buckets && i < n_open;)
    {
      ScoiiWindow whole = scoii_schedule_get_window (schedule, bucket, bucket + 1);
      ScoiiWindow part = scoii_window_cut (whole, open[i]);

      if (!scoii_window_is_empty (part))
        *scoii_vector_push (&schedule->parts) = (ScoiiPart){ part, bucket };
      if (whole.to <= open[i].to)
        bucket++;
      else
        i++;
    }
}

gboolean
scoii_schedule_init (ScoiiSchedule *schedule, const ScoiiQuery *query, ScoiiEvery every,
                     const ScoiiHours *hours, GError **error)
{
  GTimeZone *zone = query->snapshot->state->config->time_zone;
  g_autoptr (GArray) open = NULL;

  *schedule = (ScoiiSchedule){ 0 };
  if (!scoii_window_is_empty (query->window))
    {
      if (!(schedule->edges = scoii_calendar_cut (zone, query->window, every, error))
          || (hours && !(open = scoii_calendar_open (zone, query->window, *hours, error))))
        return FALSE;
      schedule->n_buckets = schedule->edges->len - 1;
      cut_parts (schedule, open ? (gconstpointer)open->data : &query->window, open ? open->len : 1);
    }
  *scoii_vector_push (&schedule->parts)
      = (ScoiiPart){ { G_MAXINT64, G_MAXINT64 }, schedule->n_buckets };
  return TRUE;
}

void
scoii_schedule_clear (ScoiiSchedule *schedule)
{
  g_clear_pointer (&schedule->edges, g_array_unref);
  g_clear_pointer (&schedule->parts.data, g_free);
}
