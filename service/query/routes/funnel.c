/* Each object's visits are walked in order, with at most one attempt under way. The times of its
 * steps go to a sorter, which has two lists for each bucket and step. A pass takes a few thousand
 * buckets. */
#include "query/routes/funnel.h"

#include "model/limits.h"
#include "query/routes/times.h"
#include "query/scans/schedule.h"

#define PASS_BUCKETS 4096

typedef struct
{
  guint32 count, objects;
  guint32 object; /* the last */
} Stage;

typedef struct
{
  ScoiiQuery *query;
  const ScoiiFunnelQuestion *question;
  guint32 n_steps;
  guint32 *steps; /* by place: a bit for each step that it belongs to */
  gint64 longest; /* from an attempt's begin to that of its last visit */
  ScoiiSchedule schedule;

  guint32 start, end; /* the buckets of the pass */
  Stage *stages;      /* by bucket from @start, and step */
  ScoiiSorter times;  /* likewise, and then from the step before and from the first */

  guint32 object;
  gint64 waiting_since; /* when it left the first step, if it has not been to the last since */
  /* Its attempt: how many steps that has reached, or 0 if there is none that counts. */
  guint32 n_reached, bucket;
  gint64 begun, arrived, left;
} Funnel;

static guint32
find_stage (const Funnel *funnel, guint32 bucket, guint32 step)
{
  return (bucket - funnel->start) * funnel->n_steps + step;
}

static void
reach_step (Funnel *funnel, const ScoiiStop *visit)
{
  const guint32 step = funnel->n_reached++;
  const guint32 index = find_stage (funnel, funnel->bucket, step);
  Stage *stage = &funnel->stages[index];

  stage->objects += !stage->count++ || stage->object != funnel->object;
  stage->object = funnel->object;
  if (step > 0)
    *(gint64 *)scoii_sorter_push (&funnel->times, 2 * index) = visit->begin - funnel->arrived;
  if (step > 1)
    *(gint64 *)scoii_sorter_push (&funnel->times, 2 * index + 1) = visit->begin - funnel->begun;
  funnel->arrived = visit->begin;
  funnel->left = visit->end;
}

static void
start_attempt (Funnel *funnel, const ScoiiStop *visit)
{
  const ScoiiPart *part = scoii_schedule_seek (&funnel->schedule, visit->begin);

  funnel->n_reached = 0;
  funnel->bucket = part->bucket;
  funnel->begun = visit->begin;
  if (part->window.from <= visit->begin && part->bucket >= funnel->start
      && part->bucket < funnel->end)
    reach_step (funnel, visit);
}

static gsize
end_object (Funnel *funnel)
{
  funnel->object++;
  funnel->n_reached = 0;
  funnel->waiting_since = SCOII_TIME_MIN;
  return 0;
}

static gsize
add_visit (const ScoiiStop *visit, gpointer data)
{
  Funnel *funnel = data;

  if (!visit)
    return end_object (funnel);

  const guint32 steps = funnel->steps[visit->cell];
  const gint64 max_travel = funnel->question->max_travel;

  if (visit->begin - funnel->left > max_travel || visit->begin - funnel->begun > funnel->longest)
    funnel->n_reached = 0;
  if (funnel->n_reached && steps >> funnel->n_reached & 1)
    reach_step (funnel, visit);
  else if (funnel->n_reached && steps >> (funnel->n_reached - 1) & 1)
    funnel->left = visit->end;

  if (steps >> (funnel->n_steps - 1))
    funnel->waiting_since = SCOII_TIME_MIN;
  if (steps & 1)
    {
      if (visit->begin - funnel->waiting_since > max_travel)
        start_attempt (funnel, visit);
      funnel->waiting_since = visit->end;
    }
  return 0;
}

/* Returns: FALSE if a row was refused. */
static gboolean
give_bucket (Funnel *funnel, guint32 bucket, guint32 step, ScoiiFunnelRowFunc visit,
             gpointer user_data)
{
  ScoiiQuery *query = funnel->query;
  const Stage *first = &funnel->stages[find_stage (funnel, bucket, 0)];
  const guint32 least = query->question->min_objects;
  const ScoiiPercentiles percentiles = funnel->question->percentiles;

  for (; step < funnel->n_steps && first->objects >= MAX (least, 1); step++)
    {
      const guint32 index = find_stage (funnel, bucket, step);
      const Stage *stage = &funnel->stages[index];
      ScoiiFunnelRow row = {
        scoii_query_hides_window (query)
            ? query->question->window
            : scoii_schedule_get_window (&funnel->schedule, bucket, bucket + 1),
        bucket,
        step,
        .suppressed = stage->objects < least,
      };

      if (!row.suppressed)
        {
          row.count = stage->count;
          row.objects = stage->objects;
          row.started = first->count;
          scoii_times_pick (&funnel->times, 2 * index, stage->count, percentiles, row.step_times);
          scoii_times_pick (&funnel->times, 2 * index + (step > 1), stage->count, percentiles,
                            row.total_times);
        }
      if (!visit (&row, user_data))
        {
          scoii_put_unsigned (scoii_query_suspend (query), bucket);
          scoii_put_unsigned (query->next_page, step);
          return FALSE;
        }
    }
  return TRUE;
}

/* Marks the places of the step @number: those of that id or name, or else of that category or tag.
 */
static gboolean
mark_step (Funnel *funnel, guint32 number, GError **error)
{
  ScoiiQuery *query = funnel->query;
  const char *text = funnel->question->via.items[number];
  g_autoptr (GError) unknown = NULL;
  ScoiiChoice named;
  const gboolean is_name = scoii_query_choose (query, (ScoiiTexts){ &text, 1 }, &named, &unknown);
  gboolean found = FALSE;

  for (guint32 place = 1; place <= query->n_places; place++)
    {
      const ScoiiCell cell = scoii_query_describe (query, place);

      if (is_name
              ? named.ranks[place] > 0
              : *text && (g_str_equal (cell.category, text) || g_strv_contains (cell.tags, text)))
        {
          funnel->steps[place] |= 1U << number;
          found = TRUE;
        }
    }
  return found || !unknown
         || scoii_fail (error, SCOII_ERROR_NOT_FOUND, "via%s", strchr (unknown->message, ':'));
}

static void
choose_first_step (const Funnel *funnel, ScoiiChoice *choice)
{
  ScoiiQuery *query = funnel->query;
  guint32 *places = scoii_scan_alloc (query->scan, query->n_places * sizeof *places), n = 0;

  for (guint32 place = 1; place <= query->n_places; place++)
    if (funnel->steps[place] & 1)
      places[n++] = place;
  scoii_query_choose_places (query, places, n, choice);
}

static void
take_passes (Funnel *funnel, guint32 first_step, ScoiiFunnelRowFunc visit, gpointer user_data)
{
  ScoiiQuery *query = funnel->query;
  const guint32 n_buckets = funnel->schedule.n_buckets, first = funnel->start;
  gboolean going = TRUE;
  ScoiiChoice choice;

  choose_first_step (funnel, &choice);
  for (; going && funnel->start < n_buckets && !query->scan->error; funnel->start = funnel->end)
    {
      funnel->end = MIN (n_buckets, funnel->start + PASS_BUCKETS);

      const ScoiiWindow window
          = scoii_schedule_get_window (&funnel->schedule, funnel->start, funnel->end);
      const ScoiiWindow reach
          = { window.from - funnel->question->max_travel - 1, window.to + funnel->longest };
      const guint32 n_stages = find_stage (funnel, funnel->end, 0);
      g_autofree Stage *stages = funnel->stages = g_new0 (Stage, n_stages);

      scoii_sorter_begin (&funnel->times, 2 * n_stages);
      scoii_query_each_visit (query, &choice, window, reach, add_visit, funnel);
      for (guint32 bucket = funnel->start; going && bucket < funnel->end; bucket++)
        going = give_bucket (funnel, bucket, bucket == first ? first_step : 0, visit, user_data);
    }
}

gboolean
scoii_query_funnel (ScoiiQuery *query, const ScoiiFunnelQuestion *question,
                    ScoiiFunnelRowFunc visit, gpointer user_data, GError **error)
{
  Funnel funnel = {
    query,
    question,
    .n_steps = (guint32)question->via.n,
    .steps = scoii_scan_alloc (query->scan, (query->n_places + 1) * sizeof (guint32)),
    .longest = SCOII_DAY + (gint64)(question->via.n - 1) * question->max_travel,
    .start = scoii_get_count (&query->position, SCOII_MAX_BUCKETS),
    .times = { query, sizeof (gint64) },
    .waiting_since = SCOII_TIME_MIN,
  };
  const guint32 first_step = scoii_get_count (&query->position, SCOII_MAX_FUNNEL_STEPS);

  if (!scoii_query_check_position (query, error))
    return FALSE;
  if (scoii_query_hides_window (query) && question->every.unit != SCOII_EVERY_WINDOW)
    return scoii_fail (error, SCOII_ERROR_DENIED,
                       "window: this token may not see when the site's fixes begin and end, so "
                       "buckets need both a begin and an end");
  for (guint32 step = 0; step < funnel.n_steps; step++)
    if (!mark_step (&funnel, step, error))
      return FALSE;

  const gboolean cut = scoii_schedule_init (&funnel.schedule, query, question->every, NULL, error);
  if (cut)
    take_passes (&funnel, first_step, visit, user_data);
  scoii_sorter_clear (&funnel.times);
  scoii_schedule_clear (&funnel.schedule);
  return cut && scoii_scan_finish (query->scan, error);
}
