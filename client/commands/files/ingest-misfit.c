#include "commands/files/ingest-misfit.h"

#include <math.h>

#include "readers/cell.h"
#include "text/append.h"

#define MAX_POINTS 4096
#define POINTS_PER_BATCH 64
#define MAX_FLOORS 1000
#define FLOORS_TO_NAME 12

struct ScoiiMisfit
{
  gint32 points[MAX_POINTS][2]; /* a ring */
  gsize n_points;
  GHashTable *floors;
  gint64 first, last; /* of the times that were sampled */
  gboolean warned;
};

ScoiiMisfit *
scoii_misfit_new (void)
{
  ScoiiMisfit *misfit = g_new0 (ScoiiMisfit, 1);

  misfit->first = G_MAXINT64;
  misfit->last = G_MININT64;
  misfit->floors = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  return misfit;
}

void
scoii_misfit_free (ScoiiMisfit *misfit)
{
  g_hash_table_unref (misfit->floors);
  g_free (misfit);
}

void
scoii_misfit_sample (ScoiiMisfit *misfit, const Scoii__V1__FixColumns *fixes)
{
  gint64 time = 0, first = misfit->first, last = misfit->last;

  for (gsize i = 0; i < fixes->n_time_delta_ms; i++)
    {
      time += fixes->time_delta_ms[i];
      first = MIN (first, time);
      last = MAX (last, time);
    }
  misfit->first = first;
  misfit->last = last;
  for (gsize i = 0; i < fixes->n_floors && g_hash_table_size (misfit->floors) < MAX_FLOORS; i++)
    g_hash_table_add (misfit->floors, g_strdup (fixes->floors[i]));
  for (gsize i = 0; i < fixes->n_x; i += fixes->n_x / POINTS_PER_BATCH + 1)
    if (fixes->n_cell_index == 0 || fixes->cell_index[i] == 0)
      {
        gint32 *point = misfit->points[misfit->n_points++ % MAX_POINTS];

        point[0] = fixes->x[i];
        point[1] = fixes->y[i];
      }
}

/* The server matches names and aliases. A token that may not ask it knows only the plan's own. */
static gboolean
is_known (const ScoiiContext *context, const Scoii__V1__PlanVersion *plan, char *floor)
{
  Scoii__V1__ListCellsRequest request = SCOII__V1__LIST_CELLS_REQUEST__INIT;

  for (gsize i = 0; i < plan->n_floors; i++)
    if (g_str_equal (floor, plan->floors[i]))
      return TRUE;
  request.site = context->site->name;
  request.floor = floor;
  request.page_size = 1;

  scoii_autoreply Scoii__V1__ListCellsResponse *reply
      = scoii_client_call (context->client, "ListCells", &request, NULL);

  return *floor ? reply && *reply->floor : plan->n_floors == 1;
}

static void
append_floor (GString *text, gsize place, const char *floor)
{
  if (place < FLOORS_TO_NAME)
    g_string_append_printf (text, "%s\"%s\"", place ? ", " : "", floor);
  else if (place == FLOORS_TO_NAME)
    g_string_append (text, " and more");
}

static void
blame_floors (const ScoiiMisfit *misfit, const ScoiiContext *context, guint64 count, GString *text)
{
  const Scoii__V1__Site *site = context->site;
  const Scoii__V1__PlanVersion *plan = site->plans[site->n_plans - 1];
  g_autoptr (GList) floors
      = g_list_sort (g_hash_table_get_keys (misfit->floors), (GCompareFunc)g_strcmp0);
  gsize place = 0;

  g_string_append_printf (text, "%" G_GUINT64_FORMAT " %s on a floor that the plan lacks: ", count,
                          count == 1 ? "fix is" : "fixes are");
  for (const GList *floor = floors; floor && place <= FLOORS_TO_NAME; floor = floor->next)
    if (!is_known (context, plan, floor->data))
      append_floor (text, place++, floor->data);
  g_string_append (text, ". The plan has ");
  for (gsize i = 0; i < plan->n_floors; i++)
    append_floor (text, i, plan->floors[i]);
  g_string_append_printf (text,
                          ".\n`scoii site %s --alias SENT=FLOOR` matches them up, for the fixes "
                          "already stored too.",
                          site->name);
}

static gboolean
measure_page (gconstpointer reply, gpointer bounds, G_GNUC_UNUSED GError **error)
{
  const Scoii__V1__ListCellsResponse *page = reply;

  for (gsize i = 0; i < page->n_cells; i++)
    scoii_drawn_cell_measure (page->cells[i], bounds);
  return TRUE;
}

/* One way in which a feed may differ from its plan. */
typedef struct
{
  double factor;
  gboolean swap;
  double flip;
  const char *advice;
} Guess;

/* Returns: the share of the sample that @guess puts within @plan. Sets @seen to its bounds. */
static double
try_guess (const ScoiiMisfit *misfit, const Guess *guess, const ScoiiSiteUnits *units,
           ScoiiBounds plan, ScoiiBounds *seen)
{
  gsize count = MIN (misfit->n_points, MAX_POINTS), inside = 0;

  *seen = SCOII_NO_BOUNDS;
  for (gsize i = 0; i < count; i++)
    {
      double xy[] = { scoii_site_units_to_number (units, 0, misfit->points[i][0]),
                      scoii_site_units_to_number (units, 1, misfit->points[i][1]) };
      double x = xy[guess->swap] * guess->factor,
             y = xy[!guess->swap] * guess->factor * guess->flip;

      inside += x >= plan.x0 && x <= plan.x1 && y >= plan.y0 && y <= plan.y1;
      *seen = (ScoiiBounds){ fmin (seen->x0, x), fmin (seen->y0, y), fmax (seen->x1, x),
                             fmax (seen->y1, y) };
    }
  return (double)inside / (double)count;
}

static void
blame_positions (const ScoiiMisfit *misfit, const ScoiiContext *context, GString *text)
{
  static const Guess guesses[] = {
    { 1, FALSE, 1,
      "They are within its bounds: are its walkways drawn, and are the units, the origin and the "
      "floors right?" },
    { 1, TRUE, 1, "They would fit with x and y swapped: see --map." },
    { 1, FALSE, -1,
      "They would fit if y pointed the other way: see `scoii plan --control-points`." },
    { 0.3048, FALSE, 1, "They would fit if they were in feet: --units ft." },
    { 0.01, FALSE, 1, "They would fit if they were in centimetres: --units cm." },
    { 0.001, FALSE, 1, "They would fit if they were in millimetres: --units mm." },
  };
  Scoii__V1__ListCellsRequest request = SCOII__V1__LIST_CELLS_REQUEST__INIT;
  ScoiiBounds plan = SCOII_NO_BOUNDS, seen;
  const ScoiiSiteUnits *unit = &context->units;
  gboolean on_earth = scoii_context_is_lonlat (context) || context->site->config->projection;

  request.site = context->site->name;
  request.geometry = TRUE;
  if (misfit->n_points == 0
      || !scoii_client_each_page (context->client, "ListCells", &request, measure_page, &plan,
                                  NULL))
    return;
  try_guess (misfit, guesses, unit, plan, &seen);
  g_string_append_printf (text,
                          "\nThe fixes span x %.8g to %.8g and y %.8g to %.8g; the plan, x %.8g to "
                          "%.8g and y %.8g to %.8g.\n",
                          seen.x0, seen.x1, seen.y0, seen.y1, plan.x0, plan.x1, plan.y0, plan.y1);
  for (gsize i = 0; i < (on_earth ? 2 : G_N_ELEMENTS (guesses)); i++)
    if (try_guess (misfit, &guesses[i], unit, plan, &seen) >= 0.9)
      {
        g_string_append (text, guesses[i].advice);
        return;
      }
  g_string_append (text, "The units or the origin may differ: see --units, --crs and `scoii plan "
                         "--control-points`.");
}

static void
say_how_to_erase (const ScoiiMisfit *misfit, const ScoiiContext *context, GString *text)
{
  ScoiiClock clock = { .zone = context->zone };
  const gint64 year_1800 = -5364662400000, tomorrow = g_get_real_time () / 1000 + 86400000;

  g_string_append_printf (text, "\n`scoii erase %s --from ", context->site->name);
  scoii_append_time (text, &clock, CLAMP (misfit->first, year_1800, tomorrow));
  scoii_append_time (g_string_append (text, " --to "), &clock,
                     CLAMP (misfit->last, year_1800, tomorrow) + 1);
  g_string_append (text, "` takes them back, with any others of that time.");
}

void
scoii_misfit_check (ScoiiMisfit *misfit, const ScoiiContext *context, ScoiiTally tally,
                    gboolean stored)
{
  const Scoii__V1__Site *site = context->site;
  gboolean most = tally.outside > tally.accepted / 2;

  if (misfit->warned || !site || site->n_plans == 0 || site->plans[site->n_plans - 1]->cells == 0
      || (!most && tally.unknown_floor == 0))
    return;

  g_autoptr (GString) text = g_string_new (NULL);

  if (most)
    g_string_printf (text,
                     "MOST FIXES ARE OUTSIDE THE PLAN: %" G_GUINT64_FORMAT " of %" G_GUINT64_FORMAT
                     " lie in no cell. They %s stored, but make no visits.%s",
                     tally.outside, tally.accepted, stored ? "are" : "would be",
                     tally.unknown_floor ? "\n" : "");
  if (tally.unknown_floor > 0)
    blame_floors (misfit, context, tally.unknown_floor, text);
  if (most && tally.outside - tally.unknown_floor > (tally.accepted - tally.unknown_floor) / 2)
    blame_positions (misfit, context, text);
  if (most && site->plans[0]->since)
    g_string_append (text, "\nFixes from before the site's first dated plan are outside too.");
  if (most && stored)
    say_how_to_erase (misfit, context, text);
  scoii_warn ("%s", text->str);
  misfit->warned = TRUE;
}
