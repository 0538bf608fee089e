#include "state/state.h"

static void
clear_plan (gpointer data)
{
  scoii_plan_unref (((ScoiiStoredPlan *)data)->version.plan);
}

static GArray *
array_like (const GArray *model, guint item_size)
{
  GArray *array = g_array_new (FALSE, FALSE, item_size);

  return model ? g_array_append_vals (array, model->data, model->len) : array;
}

GArray *
scoii_plans_copy (const GArray *plans)
{
  GArray *copy = array_like (plans, sizeof (ScoiiStoredPlan));

  g_array_set_clear_func (copy, clear_plan);
  for (guint i = 0; i < copy->len; i++)
    scoii_plan_ref (g_array_index (copy, ScoiiStoredPlan, i).version.plan);
  return copy;
}

/* Gives @state arrays of its own, in place of those that it points to. Lists of plans are shared.
 */
static void
own_arrays (ScoiiState *state)
{
  state->references = 1;
  state->segments = array_like (state->segments, sizeof (ScoiiSegmentInfo));
  state->histories = array_like (state->histories, sizeof (ScoiiHistory));
  state->claims = array_like (state->claims, sizeof (ScoiiClaim));
  state->obsolete = array_like (state->obsolete, sizeof (ScoiiObsolete));
  state->plans = state->plans ? g_array_ref (state->plans) : scoii_plans_copy (NULL);
  if (state->undo_plans)
    g_array_ref (state->undo_plans);
}

ScoiiState *
scoii_state_new (guint64 salt, ScoiiSiteConfig *config)
{
  ScoiiState *state = g_new0 (ScoiiState, 1);

  own_arrays (state);
  state->salt = salt;
  state->config = scoii_site_config_ref (config);
  state->labels = scoii_labels_new ();
  state->blocklist = g_bytes_new (NULL, 0);
  scoii_state_make_atlas (state);
  return state;
}

ScoiiState *
scoii_state_copy (const ScoiiState *state)
{
  ScoiiState *copy = g_new (ScoiiState, 1);
  gsize counter = G_STRUCT_OFFSET (ScoiiState, salt);

  /* Other threads change the count of references meanwhile. */
  memcpy ((char *)copy + counter, (const char *)state + counter, sizeof *state - counter);
  own_arrays (copy);
  scoii_site_config_ref (copy->config);
  scoii_atlas_ref (copy->atlas);
  scoii_labels_ref (copy->labels);
  g_bytes_ref (copy->blocklist);
  if (copy->masks)
    g_hash_table_ref (copy->masks);
  return copy;
}

ScoiiState *
scoii_state_ref (const ScoiiState *state)
{
  ScoiiState *shared = (ScoiiState *)state;

  g_atomic_int_inc (&shared->references);
  return shared;
}

void
scoii_state_unref (ScoiiState *state)
{
  if (!g_atomic_int_dec_and_test (&state->references))
    return;
  scoii_site_config_unref (state->config);
  scoii_atlas_unref (state->atlas);
  scoii_labels_unref (state->labels);
  g_bytes_unref (state->blocklist);
  g_clear_pointer (&state->masks, g_hash_table_unref);
  g_array_unref (state->plans);
  g_clear_pointer (&state->undo_plans, g_array_unref);
  g_array_unref (state->segments);
  g_array_unref (state->histories);
  g_array_unref (state->claims);
  g_array_unref (state->obsolete);
  g_free (state);
}

void
scoii_state_make_atlas (ScoiiState *state)
{
  const ScoiiSiteConfig *config = state->config;
  g_autofree ScoiiPlanVersion *versions = g_new (ScoiiPlanVersion, state->plans->len);

  for (guint i = 0; i < state->plans->len; i++)
    versions[i] = g_array_index (state->plans, ScoiiStoredPlan, i).version;
  g_clear_pointer (&state->atlas, scoii_atlas_unref);
  state->atlas = scoii_atlas_new (config->coordinates, versions, state->plans->len, config->aliases,
                                  config->n_aliases);
}

gint
scoii_state_find_segment (const ScoiiState *state, guint64 id)
{
  for (guint i = 0; i < state->segments->len; i++)
    if (g_array_index (state->segments, ScoiiSegmentInfo, i).id == id)
      return (gint)i;
  return -1;
}

const ScoiiClaim *
scoii_state_find_claim (const ScoiiState *state, guint64 id)
{
  for (guint i = 0; i < state->claims->len; i++)
    if (g_array_index (state->claims, ScoiiClaim, i).id == id)
      return &g_array_index (state->claims, ScoiiClaim, i);
  return NULL;
}
