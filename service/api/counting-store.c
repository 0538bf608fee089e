#include "api/counting-store.h"

typedef struct
{
  ScoiiStore base;
  ScoiiStore *inner;
  _Atomic guint64 errors;
} CountingStore;

/* Calls the inner store. A caller that left is no failure of the store's. */
#define FORWARD(store, cancel, operation, ...)                                                     \
  count ((CountingStore *)(store), cancel,                                                         \
         ((CountingStore *)(store))                                                                \
             ->inner->ops->operation (((CountingStore *)(store))->inner, __VA_ARGS__))

static gboolean
count (CountingStore *self, const ScoiiCancel *cancel, gboolean ok)
{
  if (!ok && !(cancel && g_atomic_int_get (&cancel->cancelled)))
    self->errors++;
  return ok;
}

static gboolean
counting_get (ScoiiStore *store, ScoiiRow *rows, gsize n_rows, const ScoiiCancel *cancel,
              GError **error)
{
  return FORWARD (store, cancel, get, rows, n_rows, cancel, error);
}

static gboolean
counting_scan (ScoiiStore *store, const ScoiiKey *start, const ScoiiKey *end, gsize limit,
               gboolean keys_only, ScoiiRowFunc visit, gpointer user_data,
               const ScoiiCancel *cancel, GError **error)
{
  return FORWARD (store, cancel, scan, start, end, limit, keys_only, visit, user_data, cancel,
                  error);
}

static gboolean
counting_put (ScoiiStore *store, const ScoiiRow *rows, gsize n_rows, const ScoiiCancel *cancel,
              GError **error)
{
  return FORWARD (store, cancel, put, rows, n_rows, cancel, error);
}

static gboolean
counting_swap (ScoiiStore *store, const ScoiiRow *row, GBytes *expected, gboolean *swapped,
               const ScoiiCancel *cancel, GError **error)
{
  return FORWARD (store, cancel, swap, row, expected, swapped, cancel, error);
}

static gboolean
counting_remove (ScoiiStore *store, const ScoiiKey *keys, gsize n_keys, const ScoiiCancel *cancel,
                 GError **error)
{
  return FORWARD (store, cancel, remove, keys, n_keys, cancel, error);
}

static gboolean
counting_reclaim (ScoiiStore *store, GError **error)
{
  return FORWARD (store, NULL, reclaim, error);
}

static void
counting_free (ScoiiStore *store)
{
  CountingStore *self = (CountingStore *)store;

  self->inner->ops->free (self->inner);
  g_free (self);
}

ScoiiStore *
scoii_counting_store_new (ScoiiStore *inner)
{
  static const ScoiiStoreOps ops = { counting_get,    counting_scan,    counting_put, counting_swap,
                                     counting_remove, counting_reclaim, counting_free };
  CountingStore *self = g_new0 (CountingStore, 1);

  self->base = *inner;
  self->base.ops = &ops;
  self->inner = inner;
  return &self->base;
}

guint64
scoii_counting_store_get_errors (const ScoiiStore *store)
{
  return ((const CountingStore *)store)->errors;
}
