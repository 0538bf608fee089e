/* journal.h: one server's copy of a site's journal. follow.c reads what others have appended,
 * append.c appends, and each step is published here as a snapshot. Any thread may call any
 * function. docs/journal.md has the rules, which the comments cite by number. */
#pragma once

#include "journal/replica.h"
#include "journal/snapshot.h"
#include "model/semaphore.h"

/* Is called from any thread, under a lock: it must only wake something up. */
typedef void (*ScoiiChangedFunc) (gpointer user_data);

typedef struct
{
  ScoiiNode *node;
  guint32 number;
  char *name; /* a GRefString */

  /* Reading and appending call the store side by side; only applying takes turns. */
  GMutex applying;
  ScoiiReplica *replica; /* NULL until it is loaded */

  GMutex lock; /* guards the members down to @read_failure */
  ScoiiSnapshot *snapshot;
  gboolean deleted;
  ScoiiHead head; /* the newest seen */
  GArray *watchers;
  GArray *own_claims; /* of guint64: the tokens of claims whose work is under way here */
  GArray *former;     /* states that queries may still be using */
  GCond read_ended;
  gboolean reading;
  guint64 reads_begun, reads_ended;
  GError *read_failure;

  _Atomic gint64 caught_up_at, rival_at; /* on the node's clock */
  _Atomic gboolean watched;
  _Atomic gboolean appended; /* by this server, since the poller last looked */
  _Atomic guint64 own_token; /* of the last entry that this server tried to append */

  ScoiiSemaphore appending; /* for the rest, and for appending */
  guint losses;
  guint64 starved_seen;
  gint64 pause_until; /* on the monotonic clock */
} ScoiiJournal;

void scoii_journal_init (ScoiiJournal *journal, ScoiiNode *node, guint32 number, const char *name);
void scoii_journal_clear (ScoiiJournal *journal);

static inline ScoiiRows
scoii_journal_rows (const ScoiiJournal *journal, const ScoiiCancel *cancel)
{
  return (ScoiiRows){ journal->node->store, journal->number, cancel };
}

/* Makes the replica the snapshot. Hold @applying. */
void scoii_journal_publish (ScoiiJournal *journal);
/* Never waits, and fails only if the site is deleted or not yet loaded. Returns: (transfer full):
 * the newest snapshot that this server has, which holds whatever was done through it. */
ScoiiSnapshot *scoii_journal_peek (ScoiiJournal *journal, GError **error);
gboolean scoii_journal_is_deleted (ScoiiJournal *journal);

/* Remembers a head that was read. Fails with SCOII_ERROR_NOT_FOUND if the site is deleted. */
gboolean scoii_journal_note_head (ScoiiJournal *journal, const ScoiiHead *head, GError **error);
ScoiiHead scoii_journal_get_head (ScoiiJournal *journal);

/* Calls @changed whenever scoii_journal_peek has something new, also if it came through another
 * server. After scoii_journal_unwatch returns there is no further call. */
void scoii_journal_watch (ScoiiJournal *journal, ScoiiChangedFunc changed, gpointer user_data);
void scoii_journal_unwatch (ScoiiJournal *journal, gpointer user_data);

/* Lets go of former states that no query uses, and of their blocks in the cache. */
void scoii_journal_forget (ScoiiJournal *journal);
/* Whether a query on this server may still be reading the segment. */
gboolean scoii_journal_is_reading (ScoiiJournal *journal, guint64 segment);
