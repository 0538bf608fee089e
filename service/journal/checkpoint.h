/* checkpoint.h: a state as blobs, so that the entries that led to it can be deleted. */
#pragma once

#include "journal/replica.h"

/* Writes the blobs of @checkpoint, but for those that the checkpoint at the slot @previous has. It
 * counts once the head names it. */
gboolean scoii_checkpoint_write (const ScoiiRows *rows, const ScoiiCheckpoint *checkpoint,
                                 guint64 previous, GError **error);

/* Reads the checkpoint that @head names, taking from @old, if it is not NULL, the plans and labels
 * that have not changed. SCOII_ERROR_MISSING may mean that the head has moved on. */
ScoiiReplica *scoii_checkpoint_read (const ScoiiRows *rows, const ScoiiHead *head,
                                     const ScoiiState *old, GError **error);

/* Whether @checkpoint, or a later one, may need the blob row @key. It suits scoii_blobs_remove. */
gboolean scoii_checkpoint_needs (const ScoiiKey *key, gconstpointer checkpoint);
