#include "state/objects.h"

#include "state/identity.h"

#define COMMAND_BYTES (SCOII_STORE_MAX_VALUE / 2 - 2048)

/* A command that names objects begins with the key that made their pseudonyms, so that it is
 * refused if the site's has changed meanwhile. */
static ScoiiCommand
begin_command (ScoiiEntryKind kind, const ScoiiState *state)
{
  ScoiiCommand command = scoii_command_new (kind);

  scoii_put_unsigned (command.body, state->config->fingerprint);
  return command;
}

/* Checks that key, and readies the labels for a change. */
static gboolean
begin_naming (ScoiiState *state, ScoiiReader *reader, const ScoiiCommandContext *context,
              GError **error)
{
  g_autoptr (ScoiiLabels) shared = state->labels;

  state->labels = scoii_labels_copy (shared);
  state->objects_changed = context->slot;
  return scoii_get_unsigned (reader) == state->config->fingerprint
         || scoii_fail (error, SCOII_ERROR_PRECONDITION,
                        "the site's pseudonyms have just changed: send the request again");
}

ScoiiCommand
scoii_command_label (const ScoiiState *state, const ScoiiLabelEdit *edits, gsize n_edits,
                     gsize *next)
{
  ScoiiCommand command = begin_command (SCOII_ENTRY_LABEL, state);

  while (*next < n_edits && command.body->len < COMMAND_BYTES)
    scoii_label_edit_encode (&edits[(*next)++], command.body);
  return command;
}

ScoiiCommand
scoii_command_restore_labels (const ScoiiState *state, const guint8 *edits, gsize size)
{
  ScoiiCommand command = begin_command (SCOII_ENTRY_LABEL, state);

  g_byte_array_append (command.body, edits, (guint)size);
  return command;
}

gboolean
scoii_apply_label (ScoiiState *state, ScoiiReader *reader, const ScoiiCommandContext *context,
                   GError **error)
{
  if (!begin_naming (state, reader, context, error))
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

void
scoii_state_drop_spent_masks (ScoiiState *state, const ScoiiCommandContext *context)
{
  guint64 oldest = context->slot;

  if (!state->masks)
    return;
  for (guint i = 0; i < state->histories->len; i++)
    oldest = MIN (oldest, g_array_index (state->histories, ScoiiHistory, i).clean_up_to);
  for (gsize i = 0; i < context->n_tails; i++)
    if (context->tails[i].basis > state->folded)
      oldest = MIN (oldest, context->tails[i].basis);
  copy_masks (state, oldest);
  if (g_hash_table_size (state->masks) == 0)
    g_clear_pointer (&state->masks, g_hash_table_unref);
}

ScoiiCommand
scoii_command_restore_blocklist (const ScoiiState *state, const guint8 *digests, gsize size)
{
  ScoiiCommand command = begin_command (SCOII_ENTRY_ERASE, state);

  scoii_put_bytes (command.body, digests, size);
  return command;
}

ScoiiCommand
scoii_command_erase (const ScoiiState *state, ScoiiTexts objects, gboolean block, gsize *next)
{
  g_autoptr (GByteArray) names = g_byte_array_new (), digests = g_byte_array_new ();

  while (*next < objects.n && names->len + digests->len < COMMAND_BYTES)
    {
      const char *name = objects.items[(*next)++];
      guint8 digest[SCOII_DIGEST_SIZE];

      scoii_put_text (names, name);
      if (block)
        {
          scoii_blocklist_digest (state->salt, name, digest);
          g_byte_array_append (digests, digest, sizeof digest);
        }
    }

  ScoiiCommand command = scoii_command_restore_blocklist (state, digests->data, digests->len);
  g_byte_array_append (command.body, names->data, names->len);
  return command;
}

gboolean
scoii_apply_erase (ScoiiState *state, ScoiiReader *reader, const ScoiiCommandContext *context,
                   GError **error)
{
  gsize size;

  if (!begin_naming (state, reader, context, error))
    return FALSE;

  const guint8 *digests = scoii_get_bytes (reader, &size);
  if (size > 0 && scoii_reader_require (reader, size % SCOII_DIGEST_SIZE == 0))
    {
      g_autoptr (GBytes) shared = state->blocklist;

      state->blocklist = scoii_blocklist_extend (shared, digests, size / SCOII_DIGEST_SIZE);
      state->rules_changed = context->slot;
    }

  copy_masks (state, 0);
  while (scoii_reader_left (reader) > 0)
    {
      const char *object = scoii_get_text (reader);

      scoii_masks_add (state->masks, object, context->slot);
      scoii_labels_forget (state->labels, object);
    }
  state->erased = context->slot;
  scoii_state_drop_spent_masks (state, context);
  return TRUE;
}
