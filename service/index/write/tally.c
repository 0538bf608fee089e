#include "index/write/tally.h"

#include "model/calendar.h"
#include "model/figures.h"
#include "model/percentiles.h"
#include "model/sort.h"

#define MOST_COUNTS (1 << 20)
#define MOST_VISITS (1 << 20)

typedef struct
{
  guint32 fixes, objects, last_object;
} FixCount;

typedef struct ScoiiTallyDay
{
  ScoiiWindow window, times; /* the whole day; and what its fixes and visits span */
  SCOII_VECTOR (ScoiiVisit) visits;
  FixCount cells[];
} ScoiiTallyDay;

/* Windows that share an instant are equal, so a time finds its day. */
static int
compare_windows (gconstpointer left, gconstpointer right, G_GNUC_UNUSED gpointer data)
{
  const ScoiiWindow *a = left, *b = right;

  return (a->from >= b->to) - (a->to <= b->from);
}

static void
free_day (gpointer data)
{
  ScoiiTallyDay *day = data;

  g_free (day->visits.data);
  g_free (day);
}

void
scoii_tally_init (ScoiiTally *tally, GTimeZone *zone, guint32 n_cells, guint64 n_fixes)
{
  *tally = (ScoiiTally){ zone, n_cells, MIN (n_fixes, MOST_COUNTS) / (n_cells + 1),
                         .days = g_tree_new_full (compare_windows, NULL, NULL, free_day),
                         .span = SCOII_NO_TIME };
}

/* Returns: FALSE if it gave up. */
static gboolean
turn_to (ScoiiTally *tally, gint64 time)
{
  if ((tally->day && scoii_window_holds (tally->day->window, time))
      || (tally->day = g_tree_lookup (tally->days, &(ScoiiWindow){ time, time + 1 })))
    return TRUE;

  const gint64 number = scoii_calendar_day (tally->zone, time);
  const ScoiiWindow window = { scoii_calendar_day_begin (tally->zone, number),
                               scoii_calendar_day_begin (tally->zone, number + 1) };
  if (!tally->room-- || !scoii_window_holds (window, time))
    {
      tally->zone = NULL;
      return FALSE;
    }
  tally->day = g_malloc0 (sizeof *tally->day + (tally->n_cells + 1) * sizeof (FixCount));
  *tally->day = (ScoiiTallyDay){ window, .times = SCOII_NO_TIME };
  g_tree_insert (tally->days, &tally->day->window, tally->day);
  return TRUE;
}

void
scoii_tally_add (ScoiiTally *tally, guint32 object, const ScoiiFix *fixes, gsize n_fixes)
{
  for (const ScoiiFix *fix = fixes, *end = fixes + n_fixes; tally->zone && fix < end;)
    {
      if (!turn_to (tally, fix->time))
        return;

      ScoiiTallyDay *day = tally->day;
      const gint64 first = fix->time;
      while (fix < end && fix->time < day->window.to)
        {
          const ScoiiFix *start = fix;
          FixCount *cell = &day->cells[start->cell];

          while (++fix < end && fix->cell == start->cell && fix->time < day->window.to)
            ;
          cell->fixes += (guint32)(fix - start);
          cell->objects += object && cell->last_object != object;
          cell->last_object = object;
        }
      day->times = scoii_window_add (day->times, first, fix[-1].time);
    }
}

void
scoii_tally_add_stop (ScoiiTally *tally, guint32 object, const ScoiiStop *stop,
                      ScoiiSettings settings)
{
  const gint64 last = MAX (stop->begin, stop->end - 1);

  if (stop->end - stop->begin < settings.min_dwell)
    return;
  for (gint64 time = stop->begin; time <= last && tally->zone && turn_to (tally, time);
       time = tally->day->window.to)
    {
      ScoiiTallyDay *day = tally->day;

      *scoii_vector_push (&day->visits)
          = (ScoiiVisit){ stop->begin, stop->end, object, stop->cell };
      day->times = scoii_window_add (day->times, time, MIN (last, day->window.to - 1));
      tally->zone = ++tally->n_visits < MOST_VISITS ? tally->zone : NULL;
    }
}

void
scoii_tally_add_entry (ScoiiTally *tally, const ScoiiEntry *entry, ScoiiSettings settings)
{
  if (!tally->zone)
    return;
  tally->span = scoii_window_add (tally->span, entry->first, entry->last);
  if (entry->first - tally->span.from <= settings.max_gap)
    *scoii_vector_push (&tally->openers)
        = (ScoiiWindow){ entry->first, MIN (entry->certain_since, entry->last + 1) };
  if (tally->span.to - 1 - entry->last <= settings.max_gap)
    *scoii_vector_push (&tally->closers) = (ScoiiWindow){ entry->open_since, entry->last };
}

static ScoiiWindow
find_settled (const ScoiiTally *tally, gint64 max_gap)
{
  ScoiiWindow settled = { tally->span.from + 1, tally->span.to - 1 };

  for (gsize i = 0; i < tally->openers.n; i++)
    if (tally->openers.data[i].from - tally->span.from <= max_gap)
      settled.from = MAX (settled.from, tally->openers.data[i].to);
  for (gsize i = 0; i < tally->closers.n; i++)
    if (tally->span.to - 1 - tally->closers.data[i].to <= max_gap)
      settled.to = MIN (settled.to, tally->closers.data[i].from);
  return settled;
}

static void
measure_visits (ScoiiCellTally *row, ScoiiWindow day, ScoiiVisit *visits, gsize n,
                ScoiiVisitFigures *figures)
{
  scoii_visits_sort (visits, n);
  scoii_figures_begin (figures, &day, 1, SCOII_COSTLY_VISITORS | SCOII_COSTLY_PEAK);
  scoii_figures_add (figures, visits, n);

  const gint64 median
      = scoii_select_number (figures->lengths.data, n, scoii_percentiles_find (n, 50000));
  *row = (ScoiiCellTally){
    row->cell,
    row->fixes,
    row->objects,
    (guint32)n,
    (guint32)figures->visitors.n,
    figures->entries,
    figures->peak,
    figures->dwell,
    figures->busy,
    median,
    scoii_select_number (figures->lengths.data, n, scoii_percentiles_find (n, 95000)),
  };
}

static void
write_day (const ScoiiTally *tally, const ScoiiTallyDay *day, ScoiiVisitFigures *figures,
           ScoiiSegmentWriter *writer)
{
  g_autofree ScoiiCellTally *rows = g_new (ScoiiCellTally, tally->n_cells + 1);
  g_autofree ScoiiKeyed *order = g_new (ScoiiKeyed, day->visits.n + 1);
  g_autofree ScoiiVisit *visits = g_new (ScoiiVisit, day->visits.n + 1);
  gsize n_rows = 0, next = 0;

  for (gsize i = 0; i < day->visits.n; i++)
    order[i] = (ScoiiKeyed){ day->visits.data[i].place, i };
  scoii_sort_keyed (order, day->visits.n);
  for (guint32 cell = SCOII_OUTSIDE; cell <= tally->n_cells; cell++)
    {
      gsize n = 0;

      while (next < day->visits.n && order[next].key == cell)
        visits[n++] = day->visits.data[order[next++].value];
      rows[n_rows]
          = (ScoiiCellTally){ cell, day->cells[cell].fixes, .objects = day->cells[cell].objects };
      if (n)
        measure_visits (&rows[n_rows], day->window, visits, n, figures);
      n_rows += n || day->cells[cell].fixes;
    }
  scoii_write_tallies (writer, day->times, rows, n_rows);
}

void
scoii_tally_end (ScoiiTally *tally, ScoiiSegmentWriter *writer)
{
  ScoiiVisitFigures figures = { 0 };

  for (GTreeNode *node = g_tree_node_first (tally->days); tally->zone && node;
       node = g_tree_node_next (node))
    write_day (tally, g_tree_node_value (node), &figures, writer);
  writer->manifest->min_dwell = writer->view->settings.min_dwell;
  writer->manifest->settled = find_settled (tally, writer->view->settings.max_gap);
  scoii_figures_clear (&figures);
  g_tree_unref (tally->days);
  g_free (tally->openers.data);
  g_free (tally->closers.data);
}
