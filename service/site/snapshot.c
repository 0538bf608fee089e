#include "site/snapshot-private.h"

gint64
scoii_horizon (const ScoiiState *state, gint64 now)
{
  gint64 retention = state->setup->config.retention;

  return retention ? now / SCOII_SECOND * SCOII_SECOND - retention : SCOII_TIME_MIN;
}

ScoiiSnapshot *
scoii_snapshot_new (const ScoiiHost *host, char *name, const ScoiiState *state,
                    const ScoiiView *view, gint64 opened, gint64 now)
{
  ScoiiSnapshot *snapshot = g_malloc0 (sizeof *snapshot + view->n_tails * sizeof *view->tails);

  snapshot->references = 1;
  snapshot->host = host;
  snapshot->name = g_ref_string_acquire (name);
  snapshot->state = scoii_state_ref (state);
  snapshot->opened = opened;
  for (gsize i = 0; i < view->n_tails; i++)
    {
      snapshot->tails[i] = view->tails[i];
      scoii_tail_ref (view->tails[i].tail);
      snapshot->tail_fixes += view->tails[i].n_fixes;
      snapshot->tail_bytes += view->tails[i].bytes;
    }
  snapshot->view = (ScoiiView){
    .store = host->store,
    .cache = host->cache,
    .site = view->site,
    .slot = view->slot,
    .atlas = state->atlas,
    .revision = state->revision,
    .settings = state->setup->config.settings,
    .horizon = scoii_horizon (state, now),
    .masks = state->masks,
    .segments = (const ScoiiSegmentInfo *)state->segments->data,
    .n_segments = state->segments->len,
    .tails = snapshot->tails,
    .n_tails = view->n_tails,
  };
  return snapshot;
}

ScoiiSnapshot *
scoii_snapshot_as_of (const ScoiiSnapshot *snapshot, gint64 now)
{
  return scoii_snapshot_new (snapshot->host, snapshot->name, snapshot->state, &snapshot->view,
                             snapshot->opened, now);
}

ScoiiSnapshot *
scoii_snapshot_ref (const ScoiiSnapshot *snapshot)
{
  ScoiiSnapshot *shared = (ScoiiSnapshot *)snapshot;

  g_atomic_int_inc (&shared->references);
  return shared;
}

void
scoii_snapshot_unref (ScoiiSnapshot *snapshot)
{
  if (!g_atomic_int_dec_and_test (&snapshot->references))
    return;
  for (gsize i = 0; i < snapshot->view.n_tails; i++)
    scoii_tail_unref (snapshot->tails[i].tail);
  scoii_state_unref (snapshot->state);
  g_ref_string_release (snapshot->name);
  g_free (snapshot);
}

const ScoiiView *
scoii_snapshot_get_view (const ScoiiSnapshot *snapshot)
{
  return &snapshot->view;
}

const char *
scoii_snapshot_get_name (const ScoiiSnapshot *snapshot)
{
  return snapshot->name;
}

GTimeZone *
scoii_snapshot_get_zone (const ScoiiSnapshot *snapshot)
{
  return snapshot->state->setup->zone;
}

const ScoiiSiteConfig *
scoii_snapshot_get_config (const ScoiiSnapshot *snapshot)
{
  return &snapshot->state->setup->config;
}

ScoiiSettings
scoii_snapshot_get_settings (const ScoiiSnapshot *snapshot, const char *group_by)
{
  const ScoiiSiteConfig *config = scoii_snapshot_get_config (snapshot);

  for (gsize i = 0; group_by && i < config->n_groups; i++)
    if (g_str_equal (config->groups[i].group_by, group_by))
      return scoii_settings_fill (config->groups[i].settings, config->settings);
  return config->settings;
}

gboolean
scoii_snapshot_get_key (const ScoiiSnapshot *snapshot, const ScoiiPseudonyms **pseudonyms,
                        GError **error)
{
  guint64 needed = snapshot->state->setup->fingerprint;

  *pseudonyms = needed ? snapshot->host->pseudonyms : NULL;
  return scoii_pseudonyms_get_fingerprint (*pseudonyms) == needed
         || scoii_fail (error, SCOII_ERROR_PRECONDITION,
                        "the site %s stores pseudonyms, and this server %s", snapshot->name,
                        *pseudonyms ? "has the wrong --pseudonym-key" : "has no --pseudonym-key");
}

char *
scoii_snapshot_resolve (const ScoiiSnapshot *snapshot, const char *object, GError **error)
{
  const ScoiiPseudonyms *pseudonyms;
  ScoiiNameBuffer buffer;

  if (!scoii_name_require (object, "the object", error)
      || !scoii_snapshot_get_key (snapshot, &pseudonyms, error))
    return NULL;
  return g_strdup (scoii_name_resolve (object, pseudonyms, &buffer));
}

const ScoiiLabel *
scoii_snapshot_get_labels (const ScoiiSnapshot *snapshot, const char *object, gsize *n_labels)
{
  return scoii_labels_get (snapshot->state->labels, object, n_labels);
}

void
scoii_snapshot_list_labels (const ScoiiSnapshot *snapshot, const char *first, ScoiiLabelsFunc visit,
                            gpointer user_data)
{
  scoii_labels_list (snapshot->state->labels, first, visit, user_data);
}
