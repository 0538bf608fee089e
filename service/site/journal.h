/* journal.h: one server's hold on a site's journal: it reads what others have appended, appends,
 * and publishes a snapshot after each step. Any thread may call any function. docs/journal.md has
 * the rules, which the comments cite by number. */
#pragma once

#include "site/replica.h"
#include "site/snapshot-private.h"

typedef struct
{
  ScoiiHost *host;
  guint32 number;
  char *name; /* a GRefString */

  /* Reading and appending call the store side by side; only applying takes turns. */
  GMutex applying;
  ScoiiReplica *replica; /* NULL until it is loaded */

  GMutex lock; /* for the members from here to the next gap */
  ScoiiSnapshot *snapshot;
  gboolean deleted;
  ScoiiHead head; /* the newest seen */
  GArray *watchers;
  GArray *former; /* states that queries may still be using */
  GCond read_ended;
  gboolean reading;
  guint64 reads_begun, reads_ended;
  GError *read_failure;

  _Atomic gint64 caught_up_at, rival_at; /* on the host's clock */
  _Atomic gboolean watched;
  _Atomic guint64 own_token; /* of the last entry that this server tried to append */

  ScoiiGate turn; /* for the rest, and for appending */
  guint losses;
  guint64 hunger_seen;
  gint64 pause_until; /* on the monotonic clock */
} ScoiiJournal;

void scoii_journal_init (ScoiiJournal *journal, ScoiiHost *host, guint32 number, const char *name);
void scoii_journal_clear (ScoiiJournal *journal);

static inline ScoiiRows
scoii_journal_rows (const ScoiiJournal *journal, const ScoiiCancel *cancel)
{
  return (ScoiiRows){ journal->host->store, journal->number, cancel };
}

/* publish.c */

/* Makes the replica the snapshot. Hold @applying. */
void scoii_journal_publish (ScoiiJournal *journal);
/* Returns: (transfer full): the snapshot. Fails if the site is deleted or not yet loaded. */
ScoiiSnapshot *scoii_journal_peek (ScoiiJournal *journal, GError **error);
gboolean scoii_journal_is_deleted (ScoiiJournal *journal);

/* Remembers a head that was read. Fails with SCOII_ERROR_NOT_FOUND if the site is deleted. */
gboolean scoii_journal_note_head (ScoiiJournal *journal, const ScoiiHead *head, GError **error);
ScoiiHead scoii_journal_get_head (ScoiiJournal *journal);

void scoii_journal_watch (ScoiiJournal *journal, ScoiiChangedFunc changed, gpointer user_data);
void scoii_journal_unwatch (ScoiiJournal *journal, gpointer user_data);

/* Lets go of former states that no query uses, and of their blocks in the cache. */
void scoii_journal_forget (ScoiiJournal *journal);
/* Whether a query on this server may still be reading the segment. */
gboolean scoii_journal_is_reading (ScoiiJournal *journal, guint64 segment);

/* follow.c */

/* Reads the journal to its end. Threads that ask at the same time share one read. */
gboolean scoii_journal_catch_up (ScoiiJournal *journal, const ScoiiCancel *cancel, GError **error);
/* Catches up if there can be anything to read. Returns: (transfer full): the snapshot. */
ScoiiSnapshot *scoii_journal_read (ScoiiJournal *journal, const ScoiiCancel *cancel,
                                   GError **error);
/* Loads the site afresh, only to see that it can be. */
gboolean scoii_journal_verify (ScoiiJournal *journal, const ScoiiCancel *cancel, GError **error);

/* append.c */

typedef enum
{
  SCOII_APPENDED,
  SCOII_OVERTAKEN, /* another entry has the slot, and this one will never count */
  SCOII_IN_DOUBT,  /* the error says why */
} ScoiiOutcome;

/* Hold the turn for these two. The first waits as fairness asks, and catches up if that is likely
 * to save a lost append, or if it is told to. Returns: (transfer full): what to append after. */
ScoiiSnapshot *scoii_journal_get_base (ScoiiJournal *journal, gboolean catch_up,
                                       const ScoiiCancel *cancel, GError **error);
/* Takes @entry, which begins with @header, and tries to put it in the slot after @base. */
ScoiiOutcome scoii_journal_append (ScoiiJournal *journal, const ScoiiSnapshot *base,
                                   const ScoiiEntryHeader *header, GByteArray *entry,
                                   const ScoiiEffect *effect, const ScoiiCancel *cancel,
                                   GError **error);

/* Appends a command, unless the state refuses it. @plan is as in an occasion. */
gboolean scoii_journal_submit (ScoiiJournal *journal, ScoiiEntryKind kind,
                               const GByteArray *command, ScoiiPlan *plan,
                               const ScoiiCancel *cancel, GError **error);
