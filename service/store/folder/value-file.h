/* value-file.h: the values of one large write, in a file that is written once.
 *
 * A file is named by its number, in 16 hex digits. It holds the size of its table (4 bytes), the
 * table's XXH3 (8), the table, and then the values. For each value the table has a byte for the
 * size of the key, the key, and the value's size (4). Numbers are little-endian.
 *
 * RocksDB's own blob files would do the same job, but each value passes through its log first, and
 * erasing any value copies all the others. Measured for the server, with RocksDB 7.8, on 33 million
 * simulated fixes that take 260 MB:
 *
 *                                    these files   blob files   blob files that never erase
 *   loading: CPU time                8.6 s         13.3 s       9.3 s
 *   loading: bytes written           445 MB        1,850 MB     880 MB
 *   erasing a fix of another site    1 MB          550 MB */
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

/* Durably writes the new @file into the open @folder, and says in @refs where each value went. */
gboolean scoii_value_file_write (int folder, guint64 file, const ScoiiRow *rows, gsize n_rows,
                                 ScoiiValueRef *refs, GError **error);

/* Fails with SCOII_ERROR_DAMAGED if the value is gone or has changed.
 * Returns: (transfer full): the value, or NULL. */
GBytes *scoii_value_file_read (int folder, const ScoiiValueRef *ref, GError **error);

/* Returns: (transfer full) (element-type guint64): the numbers of the files, or NULL. */
GArray *scoii_value_file_list (int folder, GError **error);

gboolean scoii_value_file_delete (int folder, guint64 file, GError **error);

/* Sets *@table to the part of @file that comes before its values.
 * Returns: (transfer full) (element-type ScoiiKey): the keys that were written to it, none if it
 * has been deleted, or NULL with @error set. */
GArray *scoii_value_file_read_keys (int folder, guint64 file, ScoiiValueRef *table, GError **error);

/* Durably frees all of @file but the parts in @refs (element-type ScoiiValueRef), which it sorts.
 */
gboolean scoii_value_file_keep_only (int folder, guint64 file, GArray *refs, GError **error);
