/* follow.h: reading a journal: from a checkpoint at first, and then from where this server has got
 * to. */
#pragma once

#include "journal/journal.h"

/* Reads the journal to its end. Threads that ask at the same time share one read. */
gboolean scoii_journal_catch_up (ScoiiJournal *journal, const ScoiiCancel *cancel, GError **error);
/* Catches up if there can be anything to read. Returns: (transfer full): the snapshot. */
ScoiiSnapshot *scoii_journal_read (ScoiiJournal *journal, const ScoiiCancel *cancel,
                                   GError **error);
/* Catches up even on a store of its own, where a write that failed may have landed since. */
ScoiiSnapshot *scoii_journal_reread (ScoiiJournal *journal, const ScoiiCancel *cancel,
                                     GError **error);
/* Loads the site afresh, only to see that it can be. */
gboolean scoii_journal_verify (ScoiiJournal *journal, const ScoiiCancel *cancel, GError **error);
