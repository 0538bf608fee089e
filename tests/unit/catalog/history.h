/* history.h: what the callers of a simulation have asked for and been told, and so what a read must
 * and must not show. Time is counted in ticks. */
#pragma once

#include "rig.h"

#define NEVER G_MAXUINT
#define RETENTION (3 * SCOII_HOUR)

/* A call takes effect after it begins, if at all. One that fails may do so after it has ended, but
 * not after a call that begins later. */
typedef struct
{
  guint began, ended;
  guint known; /* when it was acknowledged, or its effect was first seen */
} Call;

typedef struct
{
  Call call;
  const char *object; /* interned */
  gint64 time;
  guint shown; /* the last read that had it */
} Sent;

typedef struct
{
  Call call;
  const char *object; /* NULL for all */
  gboolean block;
  ScoiiWindow window;
} Erased;

typedef struct
{
  guint tick;
  GArray *fixes;    /* of Sent; each one's x is its index */
  GArray *erasures; /* of Erased */
  GArray *plans; /* of Call; each one's cell is named by its index, and is as wide as plan_width */
  GArray *undos; /* of Call */
  guint skewed;  /* the last tick at which the wall clock was wrong */
  gint64 expiry; /* retention may have dropped fixes from before this */
  GHashTable *digests; /* of the state at each slot */
} History;

static gint32
plan_width (guint index)
{
  return 5 + (gint32)(index * 37 % 150);
}

static void
history_init (History *history)
{
  *history = (History){ .fixes = g_array_new (FALSE, FALSE, sizeof (Sent)),
                        .erasures = g_array_new (FALSE, FALSE, sizeof (Erased)),
                        .plans = g_array_new (FALSE, FALSE, sizeof (Call)),
                        .undos = g_array_new (FALSE, FALSE, sizeof (Call)),
                        .expiry = SCOII_TIME_MIN,
                        .digests = g_hash_table_new_full (NULL, NULL, NULL, g_free) };
}

static void
history_clear (History *history)
{
  g_array_unref (history->fixes);
  g_array_unref (history->erasures);
  g_array_unref (history->plans);
  g_array_unref (history->undos);
  g_hash_table_unref (history->digests);
}

static Call
history_begin (History *history)
{
  return (Call){ ++history->tick, NEVER, NEVER };
}

static void
history_end (History *history, Call *call, gboolean acknowledged)
{
  call->ended = ++history->tick;
  if (acknowledged)
    call->known = MIN (call->known, call->ended);
}

static gboolean
precedes (const Call *a, const Call *b)
{
  return MIN (a->ended, a->known) < b->began;
}

static gboolean
covers (const Erased *erased, const Sent *fix)
{
  return (!erased->object || erased->object == fix->object)
         && scoii_window_holds (erased->window, fix->time);
}

/* Whether an undo may have taken effect after @call. */
static gboolean
may_be_undone (const History *history, const Call *call)
{
  for (guint i = 0; i < history->undos->len; i++)
    if (!precedes (&g_array_index (history->undos, Call, i), call))
      return TRUE;
  return FALSE;
}

static gboolean
must_show (const History *history, const Sent *fix, guint read)
{
  for (guint i = 0; i < history->erasures->len; i++)
    {
      const Erased *erased = &g_array_index (history->erasures, Erased, i);

      if (covers (erased, fix) && (erased->block || !precedes (&erased->call, &fix->call)))
        return FALSE;
    }
  return fix->call.known < read && fix->time >= history->expiry;
}

static gboolean
must_hide (const History *history, const Sent *fix, guint read)
{
  for (guint i = 0; i < history->erasures->len; i++)
    {
      const Erased *erased = &g_array_index (history->erasures, Erased, i);

      if (covers (erased, fix) && erased->call.known < read
          && (erased->block || precedes (&fix->call, &erased->call)))
        return TRUE;
    }
  return FALSE;
}

/* Each of these returns what is wrong, or NULL. The read began at the tick @read. */

static const char *
check_plan (History *history, const ScoiiView *view, guint read, gint32 *width)
{
  Call none = { 0 }, *shown = &none;

  *width = -1;
  if (scoii_atlas_get_n_cells (view->atlas) > 0)
    {
      guint index = (guint)g_ascii_strtoull (scoii_atlas_get_cell (view->atlas, 1)->id, NULL, 10);

      shown = &g_array_index (history->plans, Call, index);
      shown->known = MIN (shown->known, history->tick);
      *width = plan_width (index);
    }
  for (guint i = 0; i < history->plans->len; i++)
    if (g_array_index (history->plans, Call, i).known < read
        && precedes (shown, &g_array_index (history->plans, Call, i))
        && !may_be_undone (history, &g_array_index (history->plans, Call, i)))
      return "a replaced plan is in force";
  return NULL;
}

static const char *
check_purity (History *history, const ScoiiSnapshot *snapshot)
{
  const ScoiiView *view = &snapshot->view;
  const ScoiiState *state = snapshot->state;
  GString *digest = g_string_new (NULL);
  gpointer slot = GSIZE_TO_POINTER (view->slot);

  g_string_append_printf (digest, "%zu %" G_GUINT64_FORMAT " %" G_GUINT64_FORMAT " %u %u %u %zu",
                          snapshot->tail_fixes, view->revision, state->changed, state->claims->len,
                          state->obsolete->len, view->masks ? g_hash_table_size (view->masks) : 0,
                          g_bytes_get_size (state->blocklist));
  for (gsize i = 0; i < view->n_segments; i++)
    g_string_append_printf (digest, " %" G_GUINT64_FORMAT, view->segments[i].id);

  const char *before = g_hash_table_lookup (history->digests, slot);
  gboolean same = !before || g_str_equal (before, digest->str);
  g_hash_table_insert (history->digests, slot, g_string_free (digest, FALSE));
  return same ? NULL : "two servers differ at one slot";
}

static const char *
history_check (History *history, const ScoiiSnapshot *snapshot, const GArray *seen, guint read)
{
  gint32 width;
  const char *wrong = check_plan (history, &snapshot->view, read, &width);

  history->tick++;
  for (guint i = 0; !wrong && i < seen->len; i++)
    {
      const Seen *fix = &g_array_index (seen, Seen, i);
      Sent *sent = &g_array_index (history->fixes, Sent, fix->x);

      if (sent->shown == read || sent->object != fix->object || sent->time != fix->time)
        return "a fix is doubled or changed";
      if (must_hide (history, sent, read) || fix->time < snapshot->view.horizon)
        return "a fix that was erased or has expired is shown";
      if ((fix->cell != SCOII_OUTSIDE) != (fix->x <= width))
        return "a fix is in the wrong cell";
      sent->shown = read;
      sent->call.known = MIN (sent->call.known, history->tick);
    }
  for (guint i = 0; !wrong && i < history->fixes->len; i++)
    {
      const Sent *sent = &g_array_index (history->fixes, Sent, i);

      /* A wrong clock may hide a fix, but only for as long as it is wrong. */
      if (history->skewed >= read && sent->time < snapshot->view.horizon)
        continue;
      if (sent->shown != read && must_show (history, sent, read))
        return "an acknowledged fix is lost";
    }
  return wrong ? wrong : check_purity (history, snapshot);
}
