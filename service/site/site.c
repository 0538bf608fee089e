/* A site's life, and the changes that callers make to it. */
#include <string.h>

#include "site/chores.h"
#include "site/registry.h"
#include "site/work.h"

/* Labels and erasures go into entries of about this size. */
#define COMMAND_BYTES (SCOII_ROW_ROOM / 2)

ScoiiSite *
scoii_site_new (ScoiiHost *host, guint32 number, const char *name)
{
  ScoiiSite *site = g_new0 (ScoiiSite, 1);

  site->references = 1;
  scoii_journal_init (&site->journal, host, number, name);
  g_mutex_init (&site->lock);
  site->own_claims = g_array_new (FALSE, FALSE, sizeof (guint64));
  for (guint lane = 0; lane < SCOII_N_LANES; lane++)
    scoii_gate_init (&site->lanes[lane], 1);
  return site;
}

ScoiiSite *
scoii_site_ref (ScoiiSite *site)
{
  g_atomic_int_inc (&site->references);
  return site;
}

void
scoii_site_unref (ScoiiSite *site)
{
  if (!g_atomic_int_dec_and_test (&site->references))
    return;
  for (guint lane = 0; lane < SCOII_N_LANES; lane++)
    scoii_gate_clear (&site->lanes[lane]);
  g_array_unref (site->own_claims);
  g_clear_error (&site->fold_failure);
  g_mutex_clear (&site->lock);
  scoii_journal_clear (&site->journal);
  g_free (site);
}

ScoiiSnapshot *
scoii_site_read (ScoiiSite *site, const ScoiiCancel *cancel, GError **error)
{
  return scoii_journal_read (&site->journal, cancel, error);
}

ScoiiSnapshot *
scoii_site_peek (ScoiiSite *site, GError **error)
{
  return scoii_journal_peek (&site->journal, error);
}

void
scoii_site_watch (ScoiiSite *site, ScoiiChangedFunc changed, gpointer user_data)
{
  scoii_journal_watch (&site->journal, changed, user_data);
}

void
scoii_site_unwatch (ScoiiSite *site, gpointer user_data)
{
  scoii_journal_unwatch (&site->journal, user_data);
}

/* The registry repeats the fingerprint, so that a server can check its key without loading sites.
 */
static gboolean
list_fingerprint (ScoiiSite *site, const ScoiiCancel *cancel, GError **error)
{
  const ScoiiJournal *journal = &site->journal;
  g_autoptr (ScoiiSnapshot) snapshot = scoii_site_peek (site, error);

  return snapshot
         && scoii_registry_set (journal->host->store,
                                &(ScoiiListing){ journal->number, SCOII_LISTING_NAMED,
                                                 journal->name, snapshot->state->setup->fingerprint,
                                                 0 },
                                cancel, error);
}

gboolean
scoii_site_configure (ScoiiSite *site, const ScoiiSiteChange *change, const ScoiiCancel *cancel,
                      GError **error)
{
  g_autoptr (ScoiiSnapshot) snapshot = scoii_site_read (site, cancel, error);
  g_autoptr (GByteArray) command = g_byte_array_new ();

  if (!snapshot)
    return FALSE;
  scoii_change_encode (change, scoii_pseudonyms_get_fingerprint (snapshot->host->pseudonyms),
                       command);

  ScoiiReader reader = scoii_reader_of (command->data, command->len);
  g_autoptr (ScoiiSetup) setup = scoii_setup_new (snapshot->state->setup, &reader, error);
  if (!setup)
    return FALSE;

  gint64 before = snapshot->state->setup->config.retention, after = setup->config.retention;
  g_clear_pointer (&snapshot, scoii_snapshot_unref);
  if (before > 0 && (after == 0 || after > before) && !scoii_chores_expire (site, cancel, error))
    return FALSE;
  return scoii_journal_submit (&site->journal, SCOII_ENTRY_CONFIGURE, command, NULL, cancel, error)
         && (!change->sets_pseudonyms || list_fingerprint (site, cancel, error));
}

/* Whether loading the plan whose stored form is @bytes would change nothing. */
static gboolean
has_plan (const ScoiiState *state, GBytes *bytes, gint64 from)
{
  for (guint i = 0; i < state->plans->len; i++)
    {
      const ScoiiPlanVersion *version = &g_array_index (state->plans, ScoiiStoredPlan, i).version;

      if (version->from == from && (from > SCOII_TIME_MIN || state->plans->len == 1))
        {
          g_autoptr (GBytes) old = scoii_plan_encode (version->plan);

          return g_bytes_equal (old, bytes);
        }
    }
  return FALSE;
}

gboolean
scoii_site_set_plan (ScoiiSite *site, ScoiiPlan *plan, gint64 from, const ScoiiCancel *cancel,
                     GError **error)
{
  ScoiiRows rows = scoii_journal_rows (&site->journal, cancel);
  g_autoptr (GBytes) bytes = scoii_plan_encode (plan);
  g_autoptr (GByteArray) command = g_byte_array_new ();
  g_auto (ScoiiWork) work = { 0 };

  if (!scoii_work_begin (&work, site, SCOII_CLAIM_PLAN, cancel, error))
    return FALSE;
  if (has_plan (work.snapshot->state, bytes, from))
    return TRUE;
  scoii_put_unsigned (command, work.id);
  scoii_put_signed (command, from);
  return scoii_blob_write (&rows, SCOII_BLOB_PLAN, work.id, g_bytes_get_data (bytes, NULL),
                           g_bytes_get_size (bytes), error)
         && scoii_journal_submit (&site->journal, SCOII_ENTRY_PLAN, command, plan, cancel, error);
}

/* What turns a caller's ids into stored names. */
typedef struct
{
  const ScoiiPseudonyms *pseudonyms;
  guint64 fingerprint, salt;
  GStringChunk *text;
} Namer;

static gboolean
namer_init (Namer *namer, ScoiiSite *site, const ScoiiCancel *cancel, GError **error)
{
  g_autoptr (ScoiiSnapshot) snapshot = scoii_site_read (site, cancel, error);

  if (!snapshot || !scoii_snapshot_get_key (snapshot, &namer->pseudonyms, error))
    return FALSE;
  namer->fingerprint = snapshot->state->setup->fingerprint;
  namer->salt = snapshot->state->salt;
  namer->text = g_string_chunk_new (4096);
  return TRUE;
}

static void
namer_clear (Namer *namer)
{
  g_clear_pointer (&namer->text, g_string_chunk_free);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Namer, namer_clear)

static const char *
namer_resolve (const Namer *namer, const char *id)
{
  ScoiiNameBuffer buffer;
  const char *name = scoii_name_resolve (id, namer->pseudonyms, &buffer);

  return name == id ? id : g_string_chunk_insert (namer->text, name);
}

static gint
compare_objects (gconstpointer a, gconstpointer b, G_GNUC_UNUSED gpointer user_data)
{
  return strcmp (((const ScoiiLabelEdit *)a)->object, ((const ScoiiLabelEdit *)b)->object);
}

gboolean
scoii_site_label (ScoiiSite *site, const ScoiiLabelEdit *edits, gsize n_edits,
                  const ScoiiCancel *cancel, GError **error)
{
  g_autofree ScoiiLabelEdit *sorted = g_new (ScoiiLabelEdit, n_edits);
  g_auto (Namer) namer = { 0 };

  if (!namer_init (&namer, site, cancel, error))
    return FALSE;
  for (gsize i = 0; i < n_edits; i++)
    {
      if (!scoii_label_edit_check (&edits[i], error))
        {
          g_prefix_error (error, "labels[%" G_GSIZE_FORMAT "]: ", i);
          return FALSE;
        }
      sorted[i] = (ScoiiLabelEdit){ namer_resolve (&namer, edits[i].object), edits[i].label };
    }
  /* The sort is stable, so each object's edits keep their order. */
  g_qsort_with_data (sorted, (gint)n_edits, sizeof *sorted, compare_objects, NULL);

  for (gsize i = 0; i < n_edits;)
    {
      g_autoptr (GByteArray) command = g_byte_array_new ();

      scoii_put_unsigned (command, namer.fingerprint);
      while (i < n_edits && command->len < COMMAND_BYTES)
        scoii_label_edit_encode (&sorted[i++], command);
      if (!scoii_journal_submit (&site->journal, SCOII_ENTRY_LABEL, command, NULL, cancel, error))
        return FALSE;
    }
  return TRUE;
}

/* Erases as many objects from *@next on as fit in an entry. */
static gboolean
erase_some (ScoiiSite *site, const Namer *namer, const ScoiiErasure *erasure, gsize *next,
            const ScoiiCancel *cancel, GError **error)
{
  g_autoptr (GByteArray) command = g_byte_array_new ();
  g_autoptr (GByteArray) names = g_byte_array_new ();
  g_autoptr (GByteArray) digests = g_byte_array_new ();

  while (*next < erasure->n_objects && names->len + digests->len < COMMAND_BYTES)
    {
      const char *name = namer_resolve (namer, erasure->objects[(*next)++]);
      guint8 digest[SCOII_DIGEST_SIZE];

      scoii_put_text (names, name);
      if (erasure->block)
        {
          scoii_blocklist_digest (namer->salt, name, digest);
          g_byte_array_append (digests, digest, sizeof digest);
        }
    }
  scoii_put_unsigned (command, namer->fingerprint);
  scoii_put_bytes (command, digests->data, digests->len);
  g_byte_array_append (command, names->data, names->len);
  return scoii_journal_submit (&site->journal, SCOII_ENTRY_ERASE, command, NULL, cancel, error);
}

gboolean
scoii_site_erase (ScoiiSite *site, const ScoiiErasure *erasure, const ScoiiCancel *cancel,
                  GError **error)
{
  g_auto (Namer) namer = { 0 };

  for (gsize i = 0; i < erasure->n_objects; i++)
    {
      if (!*erasure->objects[i])
        return scoii_fail (error, SCOII_ERROR_INVALID, "an id in objects is empty");
      if (!scoii_name_require (erasure->objects[i], "an id in objects", error))
        return FALSE;
    }
  if (!namer_init (&namer, site, cancel, error))
    return FALSE;
  for (gsize next = 0; next < erasure->n_objects;)
    if (!erase_some (site, &namer, erasure, &next, cancel, error))
      return FALSE;
  return !erasure->wait || scoii_chores_scrub (site, cancel, error);
}
