#include "rpc/tally.h"

typedef struct
{
  ScoiiStore base;
  ScoiiStore *inner;
  _Atomic guint64 errors;
} Tally;

/* Calls the inner store. A caller that left is no failure of the store's. */
#define FORWARD(store, cancel, operation, ...)                                                     \
  count ((Tally *)(store), cancel,                                                                 \
         ((Tally *)(store))->inner->ops->operation (((Tally *)(store))->inner, __VA_ARGS__))

static gboolean
count (Tally *tally, const ScoiiCancel *cancel, gboolean ok)
{
  if (!ok && !(cancel && g_atomic_int_get (&cancel->cancelled)))
    tally->errors++;
  return ok;
}

static gboolean
tally_get (ScoiiStore *store, ScoiiRow *rows, gsize n_rows, const ScoiiCancel *cancel,
           GError **error)
{
  return FORWARD (store, cancel, get, rows, n_rows, cancel, error);
}

static gboolean
tally_scan (ScoiiStore *store, const ScoiiKey *start, const ScoiiKey *end, gsize limit,
            gboolean keys_only, ScoiiRowFunc visit, gpointer user_data, const ScoiiCancel *cancel,
            GError **error)
{
  return FORWARD (store, cancel, scan, start, end, limit, keys_only, visit, user_data, cancel,
                  error);
}

static gboolean
tally_put (ScoiiStore *store, const ScoiiRow *rows, gsize n_rows, const ScoiiCancel *cancel,
           GError **error)
{
  return FORWARD (store, cancel, put, rows, n_rows, cancel, error);
}

static gboolean
tally_swap (ScoiiStore *store, const ScoiiRow *row, GBytes *expected, gboolean *swapped,
            const ScoiiCancel *cancel, GError **error)
{
  return FORWARD (store, cancel, swap, row, expected, swapped, cancel, error);
}

static gboolean
tally_remove (ScoiiStore *store, const ScoiiKey *keys, gsize n_keys, const ScoiiCancel *cancel,
              GError **error)
{
  return FORWARD (store, cancel, remove, keys, n_keys, cancel, error);
}

static gboolean
tally_reclaim (ScoiiStore *store, GError **error)
{
  return FORWARD (store, NULL, reclaim, error);
}

static void
tally_free (ScoiiStore *store)
{
  Tally *tally = (Tally *)store;

  tally->inner->ops->free (tally->inner);
  g_free (tally);
}

ScoiiStore *
scoii_tally_new (ScoiiStore *inner)
{
  static const ScoiiStoreOps ops
      = { tally_get, tally_scan, tally_put, tally_swap, tally_remove, tally_reclaim, tally_free };
  Tally *tally = g_new0 (Tally, 1);

  tally->base = *inner;
  tally->base.ops = &ops;
  tally->inner = inner;
  return &tally->base;
}

guint64
scoii_tally_get_errors (const ScoiiStore *store)
{
  return ((const Tally *)store)->errors;
}
