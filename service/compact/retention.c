#include "compact/retention.h"

#include "index/read/cursor.h"
#include "journal/append.h"
#include "journal/follow.h"
#include "state/objects.h"

gint64
scoii_retention_get_horizon (const ScoiiSnapshot *snapshot)
{
  return scoii_horizon (snapshot->state, scoii_clock_get_earliest (&snapshot->node->clock));
}

/* Applying retention rewrites the oldest segment, so it waits up to 12 hours between runs. Added to
 * the 25 hours that proving the clock may take, expired data still goes within two days. */
gboolean
scoii_retention_is_due (ScoiiCompactor *compactor)
{
  const ScoiiClock *clock = &compactor->journal->node->clock;
  g_autoptr (ScoiiSnapshot) snapshot
      = clock->proven ? scoii_journal_peek (compactor->journal, NULL) : NULL;
  const gint64 retention = snapshot ? snapshot->state->config->retention : 0;

  return retention
         && (!compactor->expired_at
             || scoii_clock_get_steady (clock) - compactor->expired_at
                    >= CLAMP (retention / 16, SCOII_MINUTE, 12 * SCOII_HOUR));
}

gboolean
scoii_retention_takes_labels (ScoiiScan *scan, const ScoiiState *state, const char *object,
                              const ScoiiLabel *labels, gsize n_labels)
{
  gboolean old = FALSE;
  ScoiiObject found;
  ScoiiFix fix;

  for (gsize i = 0; i < n_labels; i++)
    old |= scoii_label_is_older (&labels[i], state, scan->view->horizon);
  if (!old)
    return FALSE;
  scoii_object_init (scan, &found, object, scoii_name_hash (object));
  return !scoii_object_find_last (scan, &found, SCOII_ALL_TIME, &fix) && !scan->error;
}

typedef struct
{
  ScoiiScan *scan;
  const ScoiiState *state;
  GPtrArray *objects; /* whose labels go */
  guint n_seen;
  gboolean undated; /* some label has no age yet */
} LabelSearch;

static gboolean
consider_labels (const char *object, const ScoiiLabel *labels, gsize n_labels, gpointer user_data)
{
  LabelSearch *search = user_data;

  for (gsize i = 0; i < n_labels; i++)
    search->undated |= !labels[i].set_at && !search->state->labelled_at;
  if (scoii_retention_takes_labels (search->scan, search->state, object, labels, n_labels))
    g_ptr_array_add (search->objects, (gpointer)object);
  if (++search->n_seen % SCOII_ROSTER_PAGE == 0)
    scoii_scan_release_rosters (search->scan);
  return scoii_scan_continues (search->scan);
}

static gboolean
has_fix_before (const ScoiiView *view, gint64 time)
{
  gboolean found = view->n_segments > 0 && view->segments[0].first < time;

  for (gsize i = 0; i < view->n_tails; i++)
    found |= view->tails[i].first < time;
  return found;
}

static gboolean
expire (ScoiiJournal *journal, const ScoiiCancel *cancel, GError **error)
{
  g_autoptr (ScoiiSnapshot) last = scoii_journal_read (journal, cancel, error);

  if (!last || !last->state->config->retention)
    return last != NULL;

  g_autoptr (ScoiiSnapshot) snapshot
      = scoii_snapshot_as_of (last, scoii_clock_get_earliest (&journal->node->clock));
  g_autoptr (ScoiiScan) scan = scoii_scan_new_background (&snapshot->view, cancel);
  g_autoptr (GPtrArray) objects = g_ptr_array_new ();
  LabelSearch search = { scan, snapshot->state, objects, 0, FALSE };
  const gint64 horizon = snapshot->view.horizon;
  gsize next = 0;

  scoii_labels_list (snapshot->state->labels, "", consider_labels, &search);
  if (!scoii_scan_finish (scan, error))
    return FALSE;
  if (!objects->len && !search.undated && !has_fix_before (&snapshot->view, horizon))
    return TRUE;
  do
    if (!scoii_journal_submit (
            journal,
            scoii_command_expire (snapshot->state, horizon + snapshot->state->config->retention,
                                  (ScoiiTexts){ (const char *const *)objects->pdata, objects->len },
                                  &next),
            cancel, error))
      return FALSE;
  while (next < objects->len);

  g_autoptr (GDateTime) date = g_date_time_new_from_unix_utc (horizon / SCOII_SECOND);
  g_autofree char *text = date ? g_date_time_format_iso8601 (date) : NULL;
  g_message (
      "retention: deleting the fixes of the site %s from before %s, and the labels of %u objects",
      journal->name, text ? text : "the year 1", objects->len);
  return TRUE;
}

gboolean
scoii_retention_apply (ScoiiCompactor *compactor, const ScoiiCancel *cancel, GError **error)
{
  g_autoptr (GError) failure = NULL;

  /* A merge or a change of retention may overtake this. After three tries it gives up, and leaves
   * the work to the next run. */
  for (guint tries = 3; !expire (compactor->journal, cancel, &failure); g_clear_error (&failure))
    if (!scoii_error_is (failure, SCOII_ERROR_MISSING))
      return scoii_pass_on (error, &failure);
    else if (--tries == 0)
      return TRUE;
  compactor->expired_at = scoii_clock_get_steady (&compactor->journal->node->clock);
  return TRUE;
}
