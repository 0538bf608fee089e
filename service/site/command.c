/* What each command does to a state. A writer tries its command here before it appends it, so the
 * journal holds none that is refused. */
#include "site/host.h"
#include "site/state.h"

typedef gboolean (*Command) (ScoiiState *state, ScoiiReader *reader, const ScoiiOccasion *occasion,
                             GError **error);

static gboolean
has_fixes (const ScoiiState *state, const ScoiiOccasion *occasion)
{
  return state->segments->len > 0 || occasion->n_tails > 0;
}

static gboolean
configure (ScoiiState *state, ScoiiReader *reader, const ScoiiOccasion *occasion, GError **error)
{
  ScoiiSetup *new = scoii_setup_new (state->setup, reader, error);

  if (!new)
    return FALSE;

  g_autoptr (ScoiiSetup) old = state->setup;
  gboolean moved = new->config.coordinates != old->config.coordinates;

  state->setup = new;
  if (moved && (state->plans->len > 0 || has_fixes (state, occasion)))
    return scoii_fail (error, SCOII_ERROR_PRECONDITION,
                       "coordinates cannot change once the site has a plan or fixes; it is in %s",
                       old->config.coordinates == SCOII_LONLAT ? "lonlat" : "metres");
  if (new->fingerprint != old->fingerprint
      && (has_fixes (state, occasion) || !scoii_labels_is_empty (state->labels)
          || g_bytes_get_size (state->blocklist) > 0))
    return scoii_fail (error, SCOII_ERROR_PRECONDITION,
                       "pseudonyms cannot change once the site has fixes, labels or blocked "
                       "objects");
  if (moved || !scoii_setup_has_same_aliases (old, new))
    {
      scoii_state_make_atlas (state);
      state->revision = occasion->slot;
    }
  state->terms = occasion->slot;
  return TRUE;
}

static void
drop_claim (ScoiiState *state, const ScoiiClaim *claim)
{
  g_array_remove_index (state->claims, (guint)(claim - (const ScoiiClaim *)state->claims->data));
}

/* Ends the claim that the command names, which goes into @claim. */
static gboolean
redeem (ScoiiState *state, ScoiiReader *reader, ScoiiClaim *claim, GError **error)
{
  const ScoiiClaim *found = scoii_state_find_claim (state, scoii_get_unsigned (reader));

  if (!found)
    return scoii_fail (error, SCOII_ERROR_MISSING, "other work has overtaken this");
  *claim = *found;
  drop_claim (state, found);
  return TRUE;
}

static gboolean
take_coordinates (ScoiiState *state, const ScoiiPlan *plan, const ScoiiOccasion *occasion,
                  GError **error)
{
  g_autoptr (GByteArray) bytes = g_byte_array_new ();
  ScoiiSiteChange change = SCOII_NO_CHANGE;

  change.sets_coordinates = TRUE;
  change.to.coordinates = scoii_plan_get_coordinates (plan);
  scoii_change_encode (&change, 0, bytes);

  ScoiiReader reader = scoii_reader_of (bytes->data, bytes->len);
  return configure (state, &reader, occasion, error);
}

static gboolean
set_plan (ScoiiState *state, ScoiiReader *reader, const ScoiiOccasion *occasion, GError **error)
{
  GArray *plans = state->plans;
  ScoiiClaim claim = { 0 };
  guint at = 0;

  if (!redeem (state, reader, &claim, error))
    return FALSE;

  gint64 from = scoii_get_signed (reader);
  scoii_reader_require (reader, claim.kind == SCOII_CLAIM_PLAN && from >= SCOII_TIME_MIN
                                    && from < SCOII_TIME_MAX);
  if (reader->failed)
    return TRUE;

  g_autoptr (ScoiiPlan) plan = occasion->plan ? scoii_plan_ref (occasion->plan)
                                              : scoii_plan_fetch (occasion->rows, claim.id, error);
  if (!plan || !take_coordinates (state, plan, occasion, error))
    return FALSE;

  if (from == SCOII_TIME_MIN)
    g_array_set_size (plans, 0);
  while (at < plans->len && g_array_index (plans, ScoiiStoredPlan, at).version.from < from)
    at++;
  if (at < plans->len && g_array_index (plans, ScoiiStoredPlan, at).version.from == from)
    g_array_remove_index (plans, at);
  if (plans->len == SCOII_MAX_CONFIG_ITEMS)
    return scoii_fail (error, SCOII_ERROR_INVALID, "the site has the limit of %d dated plans",
                       SCOII_MAX_CONFIG_ITEMS);
  g_array_insert_vals (plans, at, &(ScoiiStoredPlan){ claim.id, { from, scoii_plan_ref (plan) } },
                       1);
  scoii_state_make_atlas (state);
  state->revision = occasion->slot;
  return TRUE;
}

/* Commands that name objects say how the names were made. Readies the labels for a change. */
static gboolean
begin_naming (ScoiiState *state, ScoiiReader *reader, const ScoiiOccasion *occasion, GError **error)
{
  g_autoptr (ScoiiLabels) shared = state->labels;

  state->labels = scoii_labels_copy (shared);
  state->noted = occasion->slot;
  return scoii_get_unsigned (reader) == state->setup->fingerprint
         || scoii_fail (error, SCOII_ERROR_PRECONDITION,
                        "the site's pseudonyms have just changed: send the request again");
}

static gboolean
label (ScoiiState *state, ScoiiReader *reader, const ScoiiOccasion *occasion, GError **error)
{
  if (!begin_naming (state, reader, occasion, error))
    return FALSE;
  scoii_labels_apply (state->labels, reader);
  return TRUE;
}

/* Gives @state masks of its own: those from after the slot @spent. */
static void
copy_masks (ScoiiState *state, guint64 spent)
{
  g_autoptr (GHashTable) shared = state->masks;
  GHashTableIter iter;
  gpointer object, slot;

  state->masks = scoii_masks_new ();
  if (!shared)
    return;
  for (g_hash_table_iter_init (&iter, shared); g_hash_table_iter_next (&iter, &object, &slot);)
    if (*(guint64 *)slot > spent)
      scoii_masks_add (state->masks, object, *(guint64 *)slot);
}

/* Drops the masks that no live data is older than. */
static void
drop_spent_masks (ScoiiState *state, const ScoiiOccasion *occasion)
{
  guint64 oldest = occasion->slot;

  if (!state->masks)
    return;
  for (guint i = 0; i < state->histories->len; i++)
    oldest = MIN (oldest, g_array_index (state->histories, ScoiiHistory, i).vetted);
  for (gsize i = 0; i < occasion->n_tails; i++)
    if (occasion->tails[i].basis > state->folded)
      oldest = MIN (oldest, occasion->tails[i].basis);
  copy_masks (state, oldest);
  if (g_hash_table_size (state->masks) == 0)
    g_clear_pointer (&state->masks, g_hash_table_unref);
}

static gboolean
erase (ScoiiState *state, ScoiiReader *reader, const ScoiiOccasion *occasion, GError **error)
{
  gsize size;

  if (!begin_naming (state, reader, occasion, error))
    return FALSE;

  const guint8 *digests = scoii_get_bytes (reader, &size);
  if (size > 0 && scoii_reader_require (reader, size % SCOII_DIGEST_SIZE == 0))
    {
      g_autoptr (GBytes) shared = state->blocklist;

      state->blocklist = scoii_blocklist_extend (shared, digests, size / SCOII_DIGEST_SIZE);
      state->terms = occasion->slot;
    }

  copy_masks (state, 0);
  while (scoii_reader_left (reader) > 0)
    {
      const char *object = scoii_get_text (reader);

      scoii_masks_add (state->masks, object, occasion->slot);
      scoii_labels_forget (state->labels, object);
    }
  state->erased = occasion->slot;
  drop_spent_masks (state, occasion);
  return TRUE;
}

static gboolean
claim (ScoiiState *state, ScoiiReader *reader, const ScoiiOccasion *occasion,
       G_GNUC_UNUSED GError **error)
{
  ScoiiClaim new = { .id = occasion->slot, .time = occasion->time };

  new.kind = scoii_get_count (reader, SCOII_CLAIM_READ);
  new.owner = scoii_get_unsigned (reader);
  new.token = scoii_get_unsigned (reader);
  g_array_append_val (state->claims, new);
  return TRUE;
}

/* Lets go of the segments that no claim can be reading. */
static void
drop_retirees (ScoiiState *state, guint64 slot)
{
  guint64 oldest = slot;

  for (guint i = 0; i < state->claims->len; i++)
    if (g_array_index (state->claims, ScoiiClaim, i).kind != SCOII_CLAIM_PLAN)
      oldest = MIN (oldest, g_array_index (state->claims, ScoiiClaim, i).id);
  while (state->retirees->len > 0
         && g_array_index (state->retirees, ScoiiRetiree, 0).slot <= oldest)
    {
      g_array_remove_index (state->retirees, 0);
      state->littered = slot;
    }
}

static void
doom (ScoiiState *state, const ScoiiClaim *claim, guint64 slot)
{
  if (claim->kind == SCOII_CLAIM_FOLD || claim->kind == SCOII_CLAIM_MERGE)
    state->littered = slot;
  drop_claim (state, claim);
}

static gboolean
release (ScoiiState *state, ScoiiReader *reader, const ScoiiOccasion *occasion,
         G_GNUC_UNUSED GError **error)
{
  while (scoii_reader_left (reader) > 0)
    {
      const ScoiiClaim *found = scoii_state_find_claim (state, scoii_get_unsigned (reader));

      if (found)
        doom (state, found, occasion->slot);
    }
  drop_retirees (state, occasion->slot);
  return TRUE;
}

static void
add_segment (ScoiiState *state, const ScoiiSegmentInfo *info, const ScoiiHistory *history)
{
  guint at = state->segments->len;

  while (at > 0 && g_array_index (state->segments, ScoiiSegmentInfo, at - 1).first > info->first)
    at--;
  g_array_insert_vals (state->segments, at, info, 1);
  g_array_insert_vals (state->histories, at, history, 1);
}

static gboolean
commit (ScoiiState *state, ScoiiReader *reader, const ScoiiOccasion *occasion, GError **error)
{
  ScoiiClaim done = { 0 };

  if (!redeem (state, reader, &done, error))
    return FALSE;
  scoii_reader_require (reader, done.kind == SCOII_CLAIM_FOLD || done.kind == SCOII_CLAIM_MERGE);

  guint64 origin = done.id;
  for (guint n = scoii_get_count (reader, SCOII_MAX_INPUTS); n > 0; n--)
    {
      ScoiiRetiree input = { scoii_get_unsigned (reader), occasion->slot };
      gint at = scoii_state_find_segment (state, input.id);

      if (at < 0)
        return scoii_fail (error, SCOII_ERROR_MISSING, "other work has replaced an input");
      origin = MIN (origin, g_array_index (state->histories, ScoiiHistory, at).origin);
      g_array_remove_index (state->segments, (guint)at);
      g_array_remove_index (state->histories, (guint)at);
      g_array_append_val (state->retirees, input);
    }

  if (scoii_reader_left (reader) > 0)
    {
      ScoiiSegmentInfo info = { 0 };

      scoii_segment_info_decode (reader, &info);
      scoii_reader_require (reader, info.id == done.id && info.basis < occasion->slot);
      add_segment (state, &info, &(ScoiiHistory){ info.basis, origin, occasion->time });
    }

  if (done.kind == SCOII_CLAIM_FOLD)
    {
      state->folded = done.id;
      for (guint i = state->claims->len; i-- > 0;)
        if (g_array_index (state->claims, ScoiiClaim, i).kind == SCOII_CLAIM_FOLD)
          doom (state, &g_array_index (state->claims, ScoiiClaim, i), occasion->slot);
    }
  drop_retirees (state, occasion->slot);
  drop_spent_masks (state, occasion);
  return TRUE;
}

static gboolean
vet (ScoiiState *state, ScoiiReader *reader, const ScoiiOccasion *occasion,
     G_GNUC_UNUSED GError **error)
{
  guint64 slot = scoii_get_unsigned (reader);

  scoii_reader_require (reader, slot < occasion->slot);
  while (scoii_reader_left (reader) > 0)
    {
      gint at = scoii_state_find_segment (state, scoii_get_unsigned (reader));

      if (at >= 0 && g_array_index (state->histories, ScoiiHistory, at).vetted < slot)
        g_array_index (state->histories, ScoiiHistory, at).vetted = slot;
    }
  drop_spent_masks (state, occasion);
  return TRUE;
}

ScoiiState *
scoii_state_apply (const ScoiiState *state, ScoiiEntryKind kind, ScoiiReader *command,
                   const ScoiiOccasion *occasion, GError **error)
{
  static const Command commands[SCOII_N_ENTRY_KINDS] = {
    [SCOII_ENTRY_CONFIGURE] = configure, [SCOII_ENTRY_PLAN] = set_plan, [SCOII_ENTRY_LABEL] = label,
    [SCOII_ENTRY_ERASE] = erase,         [SCOII_ENTRY_CLAIM] = claim,   [SCOII_ENTRY_CUT] = claim,
    [SCOII_ENTRY_RELEASE] = release,     [SCOII_ENTRY_COMMIT] = commit, [SCOII_ENTRY_VET] = vet,
  };
  g_autoptr (ScoiiState) next = scoii_state_copy (state);

  next->changed = occasion->slot;
  if (!commands[kind](next, command, occasion, error))
    return NULL;
  if (!scoii_reader_require (command, scoii_reader_left (command) == 0))
    {
      scoii_fail (error, SCOII_ERROR_INVALID, "the change makes no sense");
      return NULL;
    }
  return g_steal_pointer (&next);
}
