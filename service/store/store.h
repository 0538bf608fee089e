/* store.h: an ordered, durable map of bytes to bytes. Any thread may call any function.
 *
 * A value is never empty, and at most SCOII_STORE_MAX_VALUE bytes. A write that fails may have
 * landed, or may land much later. Failures are SCOII_ERROR_UNAVAILABLE, _EXHAUSTED (a full disk),
 * _DAMAGED or _CANCELLED. Even one that succeeds may land a second time. @cancel may be NULL. */
#pragma once

#include "model/cancel.h"
#include "store/reserve.h"

#define SCOII_STORE_MAX_VALUE (1 << 20)
#define SCOII_KEY_MAX 95

typedef struct
{
  guint8 size;
  guint8 bytes[SCOII_KEY_MAX];
} ScoiiKey;

typedef struct
{
  ScoiiKey key;
  GBytes *value;
} ScoiiRow;

typedef struct ScoiiStore ScoiiStore;

/* @row is borrowed. Returns: FALSE to end the scan early, which is not an error. */
typedef gboolean (*ScoiiRowFunc) (const ScoiiRow *row, gpointer user_data);

typedef struct
{
  /* Sets each row's value (transfer full), to NULL if it is absent. The rows are read in no
   * particular order and not at one instant. After FALSE every value is NULL. */
  gboolean (*get) (ScoiiStore *store, ScoiiRow *rows, gsize n_rows, const ScoiiCancel *cancel,
                   GError **error);
  /* Visits up to @limit rows of [start, end) in unsigned byte order. With @keys_only the values
   * are NULL, and are not fetched. */
  gboolean (*scan) (ScoiiStore *store, const ScoiiKey *start, const ScoiiKey *end, gsize limit,
                    gboolean keys_only, ScoiiRowFunc visit, gpointer user_data,
                    const ScoiiCancel *cancel, GError **error);
  /* TRUE means that every row is durable. Repeating is safe. */
  gboolean (*put) (ScoiiStore *store, const ScoiiRow *rows, gsize n_rows, const ScoiiCancel *cancel,
                   GError **error);
  /* Durably writes @row if its key now holds @expected, or nothing if @expected is NULL.
   * *@swapped may be FALSE for a swap that was applied, so read the row to be sure. */
  gboolean (*swap) (ScoiiStore *store, const ScoiiRow *row, GBytes *expected, gboolean *swapped,
                    const ScoiiCancel *cancel, GError **error);
  /* Deletes the rows. A put of the same key soon afterwards may stay invisible. */
  gboolean (*remove) (ScoiiStore *store, const ScoiiKey *keys, gsize n_keys,
                      const ScoiiCancel *cancel, GError **error);
  /* Takes the bytes of deleted rows off the disk, as far as this store can. May take long. */
  gboolean (*reclaim) (ScoiiStore *store, GError **error);
  void (*free) (ScoiiStore *store);
} ScoiiStoreOps;

/* The first member of each implementation. */
struct ScoiiStore
{
  const ScoiiStoreOps *ops;
  gboolean shared;       /* other servers may write to it, so a reader must catch up first */
  guint rows_a_trip;     /* a get takes as long as reading about so many more rows in it would */
  ScoiiReserve *reserve; /* to ask before adding data; NULL if the disks are not ours to watch */
  _Atomic guint64 failures;
  _Atomic guint64 bytes_written; /* the keys and values that it was given to put or swap */
};

/* Counts a failed operation, unless its caller had left. Returns: @ok. */
static inline gboolean
scoii_store_count (ScoiiStore *store, const ScoiiCancel *cancel, gboolean ok)
{
  if (!ok && !(cancel && g_atomic_int_get (&cancel->cancelled)))
    store->failures++;
  return ok;
}

static inline void
scoii_store_count_bytes (ScoiiStore *store, const ScoiiRow *rows, gsize n_rows)
{
  for (gsize i = 0; i < n_rows && rows[i].value; i++)
    store->bytes_written += rows[i].key.size + g_bytes_get_size (rows[i].value);
}
