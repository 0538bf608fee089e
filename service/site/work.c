#include "site/work.h"

#define RELEASE_WAIT (2 * G_TIME_SPAN_SECOND)
#define BUILD_LIFE SCOII_HOUR
#define READ_LIFE (6 * SCOII_HOUR)

gboolean
scoii_work_begin (ScoiiWork *work, ScoiiSite *site, ScoiiClaimKind kind, const ScoiiCancel *cancel,
                  GError **error)
{
  g_autoptr (GByteArray) command = g_byte_array_new ();

  *work = (ScoiiWork){ .site = scoii_site_ref (site), .token = scoii_token_new () };
  g_mutex_lock (&site->lock);
  g_array_append_val (site->own_claims, work->token);
  g_mutex_unlock (&site->lock);

  scoii_put_unsigned (command, kind);
  scoii_put_unsigned (command, site->journal.host->id);
  scoii_put_unsigned (command, work->token);
  if (!scoii_journal_submit (&site->journal,
                             kind == SCOII_CLAIM_FOLD ? SCOII_ENTRY_CUT : SCOII_ENTRY_CLAIM,
                             command, NULL, cancel, error))
    return FALSE;

  g_autoptr (ScoiiSnapshot) last = scoii_journal_peek (&site->journal, error);
  for (guint i = 0; last && i < last->state->claims->len; i++)
    {
      const ScoiiClaim *claim = &g_array_index (last->state->claims, ScoiiClaim, i);

      if (claim->token != work->token)
        continue;
      /* Retention may have grown since the claim without this server knowing yet. */
      work->id = claim->id;
      work->snapshot = scoii_snapshot_as_of (last, claim->time);
      return TRUE;
    }
  return last && scoii_fail (error, SCOII_ERROR_MISSING, "other work has overtaken this");
}

/* Hold the site's lock. */
static gint
find_own (const ScoiiSite *site, guint64 token)
{
  for (guint i = 0; i < site->own_claims->len; i++)
    if (g_array_index (site->own_claims, guint64, i) == token)
      return (gint)i;
  return -1;
}

void
scoii_work_end (ScoiiWork *work)
{
  g_autoptr (ScoiiSite) site = g_steal_pointer (&work->site);

  if (!site)
    return;
  g_clear_pointer (&work->snapshot, scoii_snapshot_unref);
  g_mutex_lock (&site->lock);
  g_array_remove_index_fast (site->own_claims, (guint)find_own (site, work->token));
  g_mutex_unlock (&site->lock);

  g_autoptr (ScoiiSnapshot) last = scoii_journal_peek (&site->journal, NULL);
  if (last)
    scoii_claims_release (
        site, last, 0, &(ScoiiCancel){ .deadline = g_get_monotonic_time () + RELEASE_WAIT }, NULL);
}

gboolean
scoii_work_stands (const ScoiiWork *work, const ScoiiCancel *cancel)
{
  g_autoptr (ScoiiSnapshot) last = scoii_journal_read (&work->site->journal, cancel, NULL);

  return last && scoii_state_find_claim (last->state, work->id);
}

gboolean
scoii_claim_is_dead (ScoiiSite *site, const ScoiiClaim *claim, gint64 now)
{
  const ScoiiHost *host = site->journal.host;

  if (host->store->shared && claim->owner != host->id)
    return now - claim->time >= (claim->kind == SCOII_CLAIM_READ ? READ_LIFE : BUILD_LIFE);

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&site->lock);
  return find_own (site, claim->token) < 0;
}

gboolean
scoii_claims_release (ScoiiSite *site, const ScoiiSnapshot *snapshot, guint64 before,
                      const ScoiiCancel *cancel, GError **error)
{
  const GArray *claims = snapshot->state->claims;
  g_autoptr (GByteArray) command = g_byte_array_new ();
  gint64 now = scoii_host_now (snapshot->host);

  for (guint i = 0; i < claims->len; i++)
    {
      const ScoiiClaim *claim = &g_array_index (claims, ScoiiClaim, i);

      if ((claim->id < before && claim->kind != SCOII_CLAIM_PLAN)
          || scoii_claim_is_dead (site, claim, now))
        scoii_put_unsigned (command, claim->id);
    }
  return command->len == 0
         || scoii_journal_submit (&site->journal, SCOII_ENTRY_RELEASE, command, NULL, cancel,
                                  error);
}
