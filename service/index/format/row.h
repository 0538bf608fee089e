/* row.h: the keys of rows, and the envelope that every stored value has.
 *
 * A key is a hash byte from 0 to 15, a class letter, and big-endian numbers. */
#pragma once

#include "model/bytes.h"
#include "store/store.h"

#define SCOII_KEY_HASHES 16
#define SCOII_CLASS_SEGMENT 's' /* journal/rows.h has the other classes */

/* What the envelope adds to a value. */
#define SCOII_ROW_OVERHEAD 9

/* Starts a key of @class_ in the part of the key space that @spread picks. */
ScoiiKey scoii_key_start (guint64 spread, char class_);
/* Appends the low @size bytes of @number. */
void scoii_key_add (ScoiiKey *key, guint64 number, guint size);
/* Returns: the number in the @size bytes from @offset. */
guint64 scoii_key_read (const ScoiiKey *key, guint offset, guint size);

/* Appends the format version, and a checksum of the key and all before it.
 * Returns: (transfer full): the value for @key. Takes @payload. */
GBytes *scoii_row_seal (const ScoiiKey *key, GByteArray *payload);

/* Points @payload into @row's value, with at least 8 readable bytes after it. Fails with
 * SCOII_ERROR_DAMAGED, or with SCOII_ERROR_PRECONDITION for a newer format. */
gboolean scoii_row_open (const ScoiiRow *row, ScoiiReader *payload, GError **error);

typedef gboolean (*ScoiiKeyFunc) (const ScoiiKey *key, gconstpointer user_data);

/* Deletes the rows from @start to before @end, a few thousand at a time, but for those that @keep
 * (nullable) asks for. Adds to *@n_removed. */
gboolean scoii_rows_remove (ScoiiStore *store, ScoiiKey start, ScoiiKey end, ScoiiKeyFunc keep,
                            gconstpointer user_data, gsize *n_removed, const ScoiiCancel *cancel,
                            GError **error);
