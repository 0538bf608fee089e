/* reclaim.h: takes the bytes of deleted and replaced values off the disk.
 *
 * Each change leaves notes of where the old values lie. Reclaiming visits only those places, so its
 * cost follows what was deleted, and not the size of the store. */
#pragma once

#include "store/folder/database.h"

/* Adds to @batch the notes for the present values of @rows, which it is about to replace.
 * Returns: (transfer full) (element-type guint64): the files that hold some of them, or NULL. */
GArray *scoii_reclaim_note (ScoiiEntered *database, const ScoiiRow *rows, gsize n_rows,
                            rocksdb_writebatch_t *batch, GError **error);

/* Deletes @file at once if no row needs it. Any failure is left for scoii_reclaim to report. */
void scoii_reclaim_if_unused (ScoiiEntered *database, guint64 file);

/* Acts on every note so far. One thread at a time may call it. */
gboolean scoii_reclaim (ScoiiDatabase *database, GError **error);
