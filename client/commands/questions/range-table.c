/* One list of a row's figures gives the names of the columns, their values, and those of a
 * comparison. Programs read CSV by position, so a new figure goes at its end. */
#include "commands/questions/range-table.h"

#include <math.h>

#include "commands/percentiles.h"
#include "text/duration.h"

typedef enum
{
  FIGURE_COUNT,
  FIGURE_SECONDS,
  FIGURE_MEAN,
  FIGURE_SHARE,
} FigureKind;

typedef struct
{
  FigureKind kind;
  double value; /* NAN if it does not exist */
} Figure;

typedef struct
{
  GArray *figures;
  GString *names;  /* (nullable): each after a space */
  guint first_own; /* the figures from here on were asked for, or else are utilisation */
} Listing;

static void
put (Listing *listing, const char *name, FigureKind kind, gboolean exists, double value)
{
  g_array_append_vals (listing->figures, &(Figure){ kind, exists ? value : NAN }, 1);
  if (listing->names && name)
    g_string_append_printf (listing->names, " %s", name);
}

/* For a figure that is given unless the request names others. Its list ends with NULL. */
static gboolean
is_asked (const Scoii__V1__RangeQueryRequest *request, const char *name)
{
  return !request->n_figures || g_strv_contains ((const char *const *)request->figures, name);
}

static void
put_usual (Listing *listing, const Scoii__V1__RangeQueryRequest *request, const char *name,
           FigureKind kind, gboolean exists, double value)
{
  if (is_asked (request, name))
    put (listing, name, kind, exists, value);
}

static void
put_histogram (Listing *listing, const Scoii__V1__RangeQueryRequest *request,
               const Scoii__V1__RangeRow *row)
{
  for (gsize i = 0; request->n_visit_length_bounds > 0 && i <= request->n_visit_length_bounds; i++)
    {
      put (listing, NULL, FIGURE_COUNT, TRUE, i < row->n_visit_lengths ? row->visit_lengths[i] : 0);
      if (!listing->names)
        continue;

      g_autofree char *bound = scoii_duration_format (
          i > 0 ? scoii_duration_ms (request->visit_length_bounds[i - 1]) : 0);
      g_string_append_printf (listing->names, " visits_from_%s", bound);
    }
}

static void
put_percentiles (Listing *listing, const char *ending, const double *percentiles, gsize n,
                 const double *values, gsize n_values)
{
  for (gsize i = 0; i < n; i++)
    {
      put (listing, NULL, FIGURE_SECONDS, i < n_values, i < n_values ? values[i] : 0);
      if (listing->names)
        scoii_percentiles_name (&(ScoiiPercentileList){ { percentiles[i] }, 1 }, ending,
                                listing->names);
    }
}

static void
list_figures (Listing *listing, const Scoii__V1__RangeQueryRequest *request,
              const Scoii__V1__RangeRow *row)
{
  g_array_set_size (listing->figures, 0);
  put_usual (listing, request, "fixes", FIGURE_COUNT, TRUE, (double)row->fixes);
  put_usual (listing, request, "objects", FIGURE_COUNT, TRUE, row->objects);
  put_usual (listing, request, "visits", FIGURE_COUNT, TRUE, row->visits);
  put_usual (listing, request, "visitors", FIGURE_COUNT, TRUE, row->visitors);
  put_usual (listing, request, "entries", FIGURE_COUNT, TRUE, row->entries);
  put_usual (listing, request, "dwell_s", FIGURE_SECONDS, TRUE, row->dwell_s);
  put_usual (listing, request, "median_visit_s", FIGURE_SECONDS, row->visits > 0,
             row->median_visit_s);
  put_usual (listing, request, "p95_visit_s", FIGURE_SECONDS, row->visits > 0, row->p95_visit_s);
  put_usual (listing, request, "peak", FIGURE_COUNT, TRUE, row->peak);
  put_usual (listing, request, "occupancy", FIGURE_MEAN, row->open_s > 0, row->occupancy);
  put_usual (listing, request, "density", FIGURE_MEAN, row->open_s > 0, row->density);

  listing->first_own = request->n_figures ? 0 : listing->figures->len;
  if (request->passers_by)
    {
      put (listing, "passers_by", FIGURE_COUNT, TRUE, row->passers_by);
      put (listing, "capture_rate", FIGURE_SHARE, row->visitors || row->passers_by,
           row->capture_rate);
    }
  if (request->look_back)
    put (listing, "returning", FIGURE_COUNT, TRUE, row->returning);
  put_histogram (listing, request, row);
  put_usual (listing, request, "utilisation", FIGURE_SHARE, row->open_s > 0, row->utilisation);
  put_percentiles (listing, "visit_s", request->percentiles, request->n_percentiles,
                   row->visit_percentiles_s, row->visits ? row->n_visit_percentiles_s : 0);
  if (request->n_exit_percentiles)
    put (listing, "exits", FIGURE_COUNT, TRUE, row->exits);
  put_percentiles (listing, "exit_s", request->exit_percentiles, request->n_exit_percentiles,
                   row->exit_percentiles_s, row->exits ? row->n_exit_percentiles_s : 0);

  for (guint i = 0; row->suppressed && i < listing->figures->len; i++)
    g_array_index (listing->figures, Figure, i).value = NAN;
}

/* Returns: the columns that say which part of the week a row is about, each after a space. */
static const char *
name_week (const Scoii__V1__RangeQueryRequest *request)
{
  return request->calendar == SCOII__V1__CALENDAR_UNIT__CALENDAR_UNIT_HOUR_OF_WEEK ? " weekday hour"
         : request->calendar == SCOII__V1__CALENDAR_UNIT__CALENDAR_UNIT_DAY_OF_WEEK ? " weekday"
                                                                                    : "";
}

static void
name_change (GString *columns, const char *figure)
{
  g_string_append_printf (columns, " %.*s_change",
                          (int)strlen (figure) - (g_str_has_suffix (figure, "_s") ? 2 : 0), figure);
}

/* Returns: (transfer full): the columns of a table for people. @own are those that were asked for.
 */
static char *
name_brief (const Scoii__V1__RangeQueryRequest *request, char **own)
{
  const gboolean bucketed = request->every || request->calendar;
  const char *week = name_week (request);
  GString *brief = g_string_new (*week ? week + 1 : bucketed ? "begin" : "");

  g_string_append (brief, bucketed ? " cell name" : "cell name floor");
  g_string_append (brief, *request->by_label ? " label" : "");
  if (!request->n_figures)
    g_string_append (
        brief,
        request->compare_previous
            ? " visitors previous_visitors visitors_change median_visit_s median_visit_change"
        : bucketed ? " fixes visitors visits entries median_visit_s peak occupancy"
                   : " fixes visitors visits dwell_s median_visit_s p95_visit_s peak occupancy");
  for (; *own; own++)
    {
      g_string_append_printf (brief, " %s", *own);
      if (request->compare_previous)
        g_string_append_printf (brief, " previous_%s", *own);
    }
  return g_strdelimit (g_string_free (brief, FALSE), " ", ',');
}

ScoiiTable *
scoii_range_table_new (const ScoiiContext *context, const Scoii__V1__RangeQueryRequest *request)
{
  const Scoii__V1__RangeRow empty = SCOII__V1__RANGE_ROW__INIT;
  const gboolean bucketed = request->every || request->calendar;
  g_autoptr (GArray) figures = g_array_new (FALSE, FALSE, sizeof (Figure));
  g_autoptr (GString) names = g_string_new (NULL), columns = g_string_new (NULL);
  Listing listing = { figures, names, 0 };

  list_figures (&listing, request, &empty);
  g_string_printf (columns, "cell name floor category%s begin end%s%s%s",
                   *request->by_label ? " label" : "", name_week (request),
                   *name_week (request) ? " open_s" : "", names->str);

  g_auto (GStrv) each = g_strsplit (names->str + MIN (names->len, 1), " ", -1);
  g_autofree char *brief = name_brief (request, each + listing.first_own);

  g_string_append (columns, request->compare_previous ? " previous_begin previous_end" : "");
  for (char **name = each; request->compare_previous && *name; name++)
    {
      g_string_append_printf (columns, " previous_%s", *name);
      name_change (columns, *name);
    }

  ScoiiTable *table = scoii_context_brief_table (context, columns->str, brief);
  const char *main_figure = is_asked (request, "visitors") ? "visitors" : *each;

  if (bucketed && main_figure)
    scoii_table_show_bars (table, main_figure);
  if ((!bucketed || context->top) && main_figure)
    scoii_context_rank (context, table, main_figure);
  return table;
}

static void
add_figure (ScoiiTable *table, const Figure *figure)
{
  if (figure->kind == FIGURE_MEAN)
    scoii_table_real (table, figure->value);
  else if (figure->kind == FIGURE_SHARE)
    scoii_table_share (table, figure->value);
  else
    scoii_table_rounded (table, figure->value, figure->kind == FIGURE_SECONDS ? 3 : 0);
}

static void
add_key (ScoiiTable *table, const Scoii__V1__RangeQueryRequest *request,
         const Scoii__V1__RangeRow *row)
{
  scoii_table_text (table, row->cell);
  scoii_table_text (table, row->name);
  scoii_table_text (table, row->floor);
  scoii_table_text (table, row->category);
  if (*request->by_label)
    scoii_table_text (table, row->label);
  scoii_table_timestamp (table, row->begin);
  scoii_table_timestamp (table, row->end);
  if (!*name_week (request))
    return;
  scoii_table_weekday (table, row->weekday);
  if (request->calendar == SCOII__V1__CALENDAR_UNIT__CALENDAR_UNIT_HOUR_OF_WEEK)
    scoii_table_hour (table, row->hour);
  scoii_table_rounded (table, row->open_s, 3);
}

void
scoii_range_table_add (ScoiiTable *table, const Scoii__V1__RangeQueryRequest *request,
                       Scoii__V1__RangeRow *const *rows, gsize n_rows)
{
  g_autoptr (GArray) now = g_array_new (FALSE, FALSE, sizeof (Figure));
  g_autoptr (GArray) before = g_array_new (FALSE, FALSE, sizeof (Figure));

  for (gsize r = 0; r < n_rows; r++)
    {
      const Scoii__V1__RangeRow *previous = request->compare_previous ? rows[r]->previous : NULL;

      add_key (table, request, rows[r]);
      list_figures (&(Listing){ .figures = now }, request, rows[r]);
      for (guint i = 0; i < now->len; i++)
        add_figure (table, &g_array_index (now, Figure, i));
      if (previous)
        {
          scoii_table_timestamp (table, previous->begin);
          scoii_table_timestamp (table, previous->end);
          list_figures (&(Listing){ .figures = before }, request, previous);
        }
      for (guint i = 0; previous && i < before->len; i++)
        {
          const Figure *then = &g_array_index (before, Figure, i);

          add_figure (table, then);
          scoii_table_change (table,
                              (g_array_index (now, Figure, i).value - then->value) / then->value);
        }
      scoii_table_end_row (table);
    }
}
