#include "query/routes/times.h"

typedef struct
{
  ScoiiPercentiles percentiles;
  gsize n, n_read;
  gint64 *picked;
} TimePicking;

static void
pick (gconstpointer records, gsize n_records, gpointer data)
{
  TimePicking *picking = data;

  for (gsize i = 0; i < picking->percentiles.n; i++)
    {
      const gsize at = scoii_percentiles_find (picking->n, picking->percentiles.items[i]);

      if (at >= picking->n_read && at - picking->n_read < n_records)
        picking->picked[i] = ((const gint64 *)records)[at - picking->n_read];
    }
  picking->n_read += n_records;
}

void
scoii_times_pick (ScoiiSorter *times, guint32 list, gsize n, ScoiiPercentiles percentiles,
                  gint64 *picked)
{
  scoii_sorters_read (times->query->scan, times, 1, list, pick,
                      &(TimePicking){ percentiles, n, 0, picked });
}
