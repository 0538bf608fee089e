#include "timeline/whereabouts.h"

#define NO_STANDING ((ScoiiStanding){ .cell = SCOII_UNKNOWN_CELL })

static void
restart (ScoiiWhereabouts *whereabouts, gboolean right)
{
  scoii_backlog_restart (&whereabouts->backlog);
  whereabouts->backlog.maker.trusted_since = SCOII_TIME_MIN;
  whereabouts->right = right;
}

void
scoii_whereabouts_init (ScoiiWhereabouts *whereabouts, ScoiiSettings settings)
{
  *whereabouts = (ScoiiWhereabouts){
    .heads.open = NO_STANDING,
    .placed.open = NO_STANDING,
    .max_gap = settings.max_gap,
    .backlog
    = { MIN (settings.delay, SCOII_HEADS_DELAY), .maker = { settings.jitter, scoii_ignore_stop } },
  };
  restart (whereabouts, FALSE);
}

void
scoii_whereabouts_clear (ScoiiWhereabouts *whereabouts)
{
  g_free (whereabouts->heads.closed.data);
  g_free (whereabouts->placed.closed.data);
  scoii_backlog_clear (&whereabouts->backlog);
}

/* A standing of no length was overtaken by another fix of the same instant. */
static void
change (ScoiiStandings *standings, gint64 time, guint32 cell, gboolean located)
{
  ScoiiStanding *open = &standings->open;

  open->to = time;
  if (open->from < time && (open->cell != SCOII_UNKNOWN_CELL || open->located))
    *scoii_vector_push (&standings->closed) = *open;
  *open = (ScoiiStanding){ time, time, cell, located };
}

void
scoii_whereabouts_end_object (ScoiiWhereabouts *whereabouts)
{
  whereabouts->heads.open = NO_STANDING;
  restart (whereabouts, FALSE);
}

static void
set_head (ScoiiWhereabouts *whereabouts, gint64 time, guint32 cell)
{
  if (cell != whereabouts->heads.open.cell)
    change (&whereabouts->heads, time, cell, FALSE);
}

void
scoii_whereabouts_begin_track (ScoiiWhereabouts *whereabouts, gint64 first)
{
  restart (whereabouts, TRUE);
  set_head (whereabouts, first, SCOII_OUTSIDE);
}

void
scoii_whereabouts_end_track (ScoiiWhereabouts *whereabouts, gint64 last)
{
  change (&whereabouts->heads, last + whereabouts->max_gap + 1, SCOII_OUTSIDE, FALSE);
  change (&whereabouts->placed, last + 1, SCOII_UNKNOWN_CELL, FALSE);
}

void
scoii_whereabouts_note_head (ScoiiWhereabouts *whereabouts, gint64 time)
{
  ScoiiStopMaker *maker = &whereabouts->backlog.maker;

  scoii_stop_maker_flush (maker);
  whereabouts->right = whereabouts->right || scoii_stop_maker_is_anchored (maker);
  if (whereabouts->right && maker->running)
    set_head (whereabouts, time, scoii_stop_maker_peek (maker).cell);
}

void
scoii_whereabouts_add_run (ScoiiWhereabouts *whereabouts, guint32 cell, const ScoiiFix *fixes,
                           gsize n_fixes)
{
  ScoiiStopMaker *maker = &whereabouts->backlog.maker;

  /* Once the object is a head in this cell, no more fixes here can change that. */
  for (gsize i = 0, n; i < n_fixes; i += n)
    {
      n = whereabouts->heads.open.cell == cell && maker->running && maker->run_cell == cell
              ? n_fixes - i
              : 1;
      scoii_stop_maker_add (maker, cell, fixes[i].time, n);
      scoii_stop_maker_extend (maker, fixes[i + n - 1].time, FALSE);
      scoii_whereabouts_note_head (whereabouts, fixes[i + n - 1].time);
    }
}

/* A standing goes on while its fixes are all placed in one cell, or else all in their own. */
void
scoii_whereabouts_note_placed (ScoiiWhereabouts *whereabouts, guint32 cell, const ScoiiFix *fixes,
                               gsize n_fixes)
{
  ScoiiStanding *open = &whereabouts->placed.open;

  if (open->cell == cell && !open->located)
    return;
  for (const ScoiiFix *fix = fixes; fix < fixes + n_fixes; fix++)
    if (open->located && fix->cell == cell)
      open->cell = open->cell == cell ? cell : SCOII_UNKNOWN_CELL;
    else if (open->cell == cell && cell != SCOII_UNKNOWN_CELL)
      open->located = FALSE;
    else
      change (&whereabouts->placed, fix->time, cell, fix->cell == cell);
}
