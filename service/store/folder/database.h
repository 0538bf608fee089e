/* database.h: the RocksDB in keys/: opening and recovering it, and the form of its records.
 *
 * A row's record is a tag, and then either the value or where it lies in a file of values/. After
 * all rows come notes, which are the store's reminders to itself. Being written in one batch with
 * the change that they are about, they survive a crash exactly when it does. */
#pragma once

#include "store/folder/value-file.h"

#include <pthread.h>
#include <rocksdb/c.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC (rocksdb_iterator_t, rocksdb_iter_destroy)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (rocksdb_writebatch_t, rocksdb_writebatch_destroy)

typedef struct
{
  int root, values; /* the folder, locked, and its values/ */
  ScoiiReserve *reserve;
  rocksdb_t *db; /* use it only while entered */

  char *path;
  int acknowledged; /* a file with RocksDB's sequence number after the latest write */
  gboolean recover;
  rocksdb_options_t *options;
  rocksdb_readoptions_t *reading;
  rocksdb_writeoptions_t *writing;
  pthread_rwlock_t in_use;      /* shared while entered, and exclusive while @db is reopened */
  _Atomic gboolean must_reopen; /* RocksDB takes no more writes after one has failed */
  _Atomic guint64 next_note;

  GMutex naming;
  guint64 next_file;
  guint files_left;
} ScoiiDatabase;

/* Clear @database afterwards, also if this fails. If the disk is too full for RocksDB to write, it
 * is opened for reading, and again for writing once there is room. */
gboolean scoii_database_open (ScoiiDatabase *database, const char *path, gboolean recover,
                              GError **error);
void scoii_database_clear (ScoiiDatabase *database);

/* A database that stays open until it is left. A thread must not enter twice. */
typedef ScoiiDatabase ScoiiEntered;

/* Returns: (transfer full): @database, or NULL with @error set. */
ScoiiEntered *scoii_database_enter (ScoiiDatabase *database, gboolean to_write,
                                    const ScoiiCancel *cancel, GError **error);
void scoii_database_leave (ScoiiEntered *database);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (ScoiiEntered, scoii_database_leave)

/* Waits until all who had entered have left. Others cannot enter meanwhile. */
void scoii_database_drain (ScoiiDatabase *database);

/* Returns: how much to borrow of the reserve for RocksDB to recover or compact. */
guint64 scoii_database_room_to_rewrite (const ScoiiDatabase *database);

/* Turns RocksDB's @message (transfer full), which is NULL after a success, into @error. */
gboolean scoii_database_check (char *message, GError **error);

/* Writes @batch durably. */
gboolean scoii_database_write (ScoiiEntered *database, rocksdb_writebatch_t *batch, GError **error);

/* What RocksDB holds for a key. If the row is absent, @size and @ref.file are both 0. */
typedef struct
{
  gsize size; /* of the value, if RocksDB itself holds it */
  ScoiiValueRef ref;
} ScoiiRecord;

/* Sets *@value (transfer full) too, if it is asked for and RocksDB itself holds it. */
gboolean scoii_database_look_up (ScoiiEntered *database, const ScoiiKey *key, ScoiiRecord *record,
                                 GBytes **value, GError **error);

/* Lists up to *@n_keys keys of [start, end), leaving out @start itself if @after. */
gboolean scoii_database_list (ScoiiEntered *database, const ScoiiKey *start, gboolean after,
                              const ScoiiKey *end, ScoiiKey *keys, gsize *n_keys, GError **error);

/* Adds the record of @row to @batch: @ref if given, or else its value. No value deletes it. */
void scoii_batch_add_row (rocksdb_writebatch_t *batch, const ScoiiRow *row,
                          const ScoiiValueRef *ref);

typedef enum
{
  SCOII_NOTE_NEW_FILE = 'n', /* a file of this number may exist, but no record names it */
  SCOII_NOTE_FILE = 'f',     /* the file whose number is the value holds deleted values */
  SCOII_NOTE_RANGE = 'r',    /* RocksDB holds deleted values between the two keys in the value */
  SCOII_NOTE_COMPLETE = 'c', /* all deleted values have notes, which 0.1.0 did not write */
} ScoiiNoteKind;

typedef struct
{
  guint64 number;
  union
  {
    guint64 file; /* little-endian */
    ScoiiKey range[2];
  };
} ScoiiNote;

/* Adds a note with the @size bytes at @value to @batch, or with NULL deletes it. */
void scoii_batch_add_note (rocksdb_writebatch_t *batch, ScoiiNoteKind kind, guint64 number,
                           gconstpointer value, gsize size);

/* Returns: (transfer full) (element-type ScoiiNote): the notes of @kind, or NULL. */
GArray *scoii_database_read_notes (ScoiiEntered *database, ScoiiNoteKind kind, GError **error);

/* Gives the number for a new file, which has a SCOII_NOTE_NEW_FILE. Unless the batch that names
 * the file deletes that note, the file is deleted when the database is next opened. */
gboolean scoii_database_name_file (ScoiiEntered *database, guint64 *file, GError **error);
