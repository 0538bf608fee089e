/* value-file.h: the values of one large write, in a file that is written once.
 *
 * A file is named by its number, in 16 hex digits. It holds the size of its table (4 bytes), the
 * table's XXH3 (8), the table, and then the values. For each value the table has a byte for the
 * size of the key, the key, and the value's size (4). Numbers are little-endian. */
#pragma once

#include "store/store.h"

typedef struct
{
  guint64 file; /* never 0 */
  guint64 offset;
  guint64 size;
  guint64 checksum;
} ScoiiValueRef;

/* Sets @error from errno, for a failure to @verb something in the folder. Returns: FALSE. */
gboolean scoii_value_file_fail (GError **error, const char *verb);

/* Durably writes a new file into the open @folder, and says in @places where each value went. */
gboolean scoii_value_file_write (int folder, const ScoiiRow *rows, gsize n_rows,
                                 ScoiiValueRef *places, GError **error);

/* Fails with SCOII_ERROR_DAMAGED if the value is gone or has changed.
 * Returns: (transfer full): the value, or NULL. */
GBytes *scoii_value_file_read (int folder, const ScoiiValueRef *place, GError **error);

/* Returns: (transfer full) (element-type guint64): the numbers of the files, or NULL. */
GArray *scoii_value_file_list (int folder, GError **error);

gboolean scoii_value_file_delete (int folder, guint64 file, GError **error);

/* Sets *@file to the file that holds the value of @key now, or to 0. */
typedef gboolean (*ScoiiHomeFunc) (const ScoiiKey *key, guint64 *file, gpointer user_data,
                                   GError **error);

/* Deletes @file if none of its values is in use. Otherwise, with @scrub, frees those that are
 * not. The write that made the file must be over. */
gboolean scoii_value_file_trim (int folder, guint64 file, gboolean scrub, ScoiiHomeFunc home,
                                gpointer user_data, GError **error);
