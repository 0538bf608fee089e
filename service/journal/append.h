/* append.h: appending to a journal, and finding out whether the entry counts. */
#pragma once

#include "journal/journal.h"

typedef enum
{
  SCOII_APPENDED,
  SCOII_OVERTAKEN, /* another entry has the slot, and this one will never count */
  SCOII_IN_DOUBT,  /* the error says why */
} ScoiiOutcome;

/* Hold @appending for these two. The first waits as fairness asks, and catches up if that is likely
 * to save a lost append, or if it is told to. Returns: (transfer full): what to append after. */
ScoiiSnapshot *scoii_journal_get_base (ScoiiJournal *journal, gboolean catch_up,
                                       const ScoiiCancel *cancel, GError **error);
/* Takes @entry, which begins with @header, and tries to put it in the slot after @base. */
ScoiiOutcome scoii_journal_append (ScoiiJournal *journal, const ScoiiSnapshot *base,
                                   const ScoiiEntryHeader *header, GByteArray *entry,
                                   const ScoiiEffect *effect, const ScoiiCancel *cancel,
                                   GError **error);

/* Takes @command and appends it, unless the state refuses it. */
gboolean scoii_journal_submit (ScoiiJournal *journal, ScoiiCommand command,
                               const ScoiiCancel *cancel, GError **error);
