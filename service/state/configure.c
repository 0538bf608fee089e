#include "state/configure.h"

#include "model/search.h"
#include "state/claims.h"

static gboolean
has_fixes (const ScoiiState *state, const ScoiiCommandContext *context)
{
  return state->segments->len > 0 || context->n_tails > 0;
}

/* Takes @new, which is NULL after a failure. */
static gboolean
set_config (ScoiiState *state, ScoiiSiteConfig *new, const ScoiiCommandContext *context,
            GError **error)
{
  if (!new)
    return FALSE;

  g_autoptr (ScoiiSiteConfig) old = state->config;
  gboolean moved = !scoii_site_config_has_same_coordinates (new, old);

  state->config = new;
  if (moved && (state->plans->len > 0 || has_fixes (state, context)))
    return scoii_fail (
        error, SCOII_ERROR_PRECONDITION,
        "coordinates cannot change once the site has a plan or fixes; it is in %.200s",
        old->coordinates == SCOII_LONLAT ? "lonlat"
        : *old->projection.crs           ? old->projection.crs
                                         : "metres");
  if (moved)
    g_clear_pointer (&state->undo_plans, g_array_unref);
  if (new->fingerprint != old->fingerprint
      && (has_fixes (state, context) || !scoii_labels_is_empty (state->labels)
          || g_bytes_get_size (state->blocklist) > 0))
    return scoii_fail (error, SCOII_ERROR_PRECONDITION,
                       "pseudonyms cannot change once the site has fixes, labels or blocked "
                       "objects");
  if (moved || !scoii_site_config_has_same_aliases (old, new))
    {
      scoii_state_make_atlas (state);
      state->revision = context->slot;
    }
  state->rules_changed = context->slot;
  return TRUE;
}

ScoiiCommand
scoii_command_configure (const ScoiiSiteChange *change, guint64 fingerprint)
{
  ScoiiCommand command = scoii_command_new (SCOII_ENTRY_CONFIGURE);

  scoii_change_encode (change, fingerprint, command.body);
  return command;
}

gboolean
scoii_apply_configure (ScoiiState *state, ScoiiReader *reader, const ScoiiCommandContext *context,
                       GError **error)
{
  return set_config (state, scoii_site_config_decode (state->config, reader, error), context,
                     error);
}

ScoiiCommand
scoii_command_set_plan (guint64 claim, ScoiiPlan *plan, gint64 from)
{
  ScoiiCommand command = { SCOII_ENTRY_PLAN, g_byte_array_new (), plan };

  scoii_put_unsigned (command.body, claim);
  scoii_put_signed (command.body, from);
  return command;
}

static gboolean
take_coordinates (ScoiiState *state, const ScoiiPlan *plan, const ScoiiCommandContext *context,
                  GError **error)
{
  ScoiiSiteChange change = SCOII_NO_CHANGE;

  change.sets_coordinates = TRUE;
  change.to.coordinates = scoii_plan_get_coordinates (plan);
  return set_config (state, scoii_site_config_new (state->config, &change, 0, error), context,
                     error);
}

/* Takes @plans, and puts them in force. */
static gboolean
replace_plans (ScoiiState *state, GArray *plans, const ScoiiCommandContext *context)
{
  g_clear_pointer (&state->undo_plans, g_array_unref);
  state->undo_plans = state->plans;
  state->plans = plans;
  scoii_state_make_atlas (state);
  state->revision = state->rules_changed = context->slot;
  return TRUE;
}

/* Removes the version that begins at @from, and sets *@at to where it was or would go. Returns:
 * whether there was one. */
static gboolean
remove_version (GArray *plans, gint64 from, guint *at)
{
  const ScoiiStoredPlan *stored = (const ScoiiStoredPlan *)plans->data;

  *at = (guint)SCOII_SEARCH (plans->len, i, stored[i].version.from < from);
  return *at < plans->len && stored[*at].version.from == from && g_array_remove_index (plans, *at);
}

gboolean
scoii_apply_set_plan (ScoiiState *state, ScoiiReader *reader, const ScoiiCommandContext *context,
                      GError **error)
{
  ScoiiClaim claim = { 0 };
  guint at = 0;

  if (!scoii_state_end_claim (state, reader, &claim, error))
    return FALSE;

  gint64 from = scoii_get_signed (reader);
  scoii_reader_require (reader, claim.kind == SCOII_CLAIM_PLAN && from >= SCOII_TIME_MIN
                                    && from < SCOII_TIME_MAX);
  if (reader->failed)
    return TRUE;

  g_autoptr (ScoiiPlan) plan = context->plan
                                   ? scoii_plan_ref (context->plan)
                                   : context->fetch_plan (context->source, claim.id, error);
  if (!plan || !take_coordinates (state, plan, context, error))
    return FALSE;

  g_autoptr (GArray) plans = scoii_plans_copy (from == SCOII_TIME_MIN ? NULL : state->plans);
  remove_version (plans, from, &at);
  if (plans->len == SCOII_MAX_CONFIG_ITEMS)
    return scoii_fail (error, SCOII_ERROR_INVALID, "the site has the limit of %d dated plans",
                       SCOII_MAX_CONFIG_ITEMS);
  g_array_insert_vals (plans, at, &(ScoiiStoredPlan){ claim.id, { from, scoii_plan_ref (plan) } },
                       1);
  return replace_plans (state, g_steal_pointer (&plans), context);
}

ScoiiCommand
scoii_command_remove_plan (gint64 from)
{
  ScoiiCommand command = scoii_command_new (SCOII_ENTRY_REMOVE_PLAN);

  scoii_put_signed (command.body, from);
  return command;
}

gboolean
scoii_apply_remove_plan (ScoiiState *state, ScoiiReader *reader, const ScoiiCommandContext *context,
                         GError **error)
{
  g_autoptr (GArray) plans = scoii_plans_copy (state->plans);
  guint at;

  if (!remove_version (plans, scoii_get_time (reader), &at))
    return scoii_fail (error, SCOII_ERROR_NOT_FOUND,
                       "since: no version of the plan comes into force at that time");
  return replace_plans (state, g_steal_pointer (&plans), context);
}

ScoiiCommand
scoii_command_undo_plan (gboolean forget)
{
  ScoiiCommand command = scoii_command_new (SCOII_ENTRY_UNDO_PLAN);

  scoii_put_unsigned (command.body, forget != FALSE);
  return command;
}

gboolean
scoii_apply_undo_plan (ScoiiState *state, ScoiiReader *reader, const ScoiiCommandContext *context,
                       GError **error)
{
  g_autoptr (GArray) plans = g_steal_pointer (&state->undo_plans);

  if (scoii_get_count (reader, 1))
    return TRUE;
  if (!plans)
    return scoii_fail (error, SCOII_ERROR_PRECONDITION, "the plan has no change to undo");
  return replace_plans (state, g_steal_pointer (&plans), context);
}
