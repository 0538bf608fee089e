/* rows.h: keys, values and scratch folders for the tests of the stores. */
#pragma once

#include "store/store.h"
#include "test.h"

#include <ftw.h>
#include <stdio.h>

static inline ScoiiKey
key_of (guint8 first, guint8 group, guint number)
{
  return (ScoiiKey){ 4, { first, group, (guint8)(number >> 8), (guint8)number } };
}

/* Returns: (transfer full): incompressible bytes, the same for the same @seed. */
static inline GBytes *
value_of (guint64 seed, gsize size)
{
  guint64 *words = g_new (guint64, size / 8 + 1);

  for (gsize i = 0; i <= size / 8; i++)
    {
      seed = seed * 6364136223846793005u + 1442695040888963407u;
      words[i] = seed ^ seed >> 32;
    }
  return g_bytes_new_take (words, size);
}

static inline gboolean
try_put (ScoiiStore *store, ScoiiKey key, guint seed, gsize size, GError **error)
{
  g_autoptr (GBytes) value = value_of (seed, size);

  return store->ops->put (store, &(ScoiiRow){ key, value }, 1, NULL, error);
}

static inline void
put (ScoiiStore *store, ScoiiKey key, guint seed, gsize size)
{
  GError *error = NULL;

  try_put (store, key, seed, size, &error);
  assert_no_error (error);
}

static inline void
erase (ScoiiStore *store, ScoiiKey key)
{
  GError *error = NULL;

  store->ops->remove (store, &key, 1, NULL, &error);
  assert_no_error (error);
}

/* A @size of 0 expects no row. */
static inline void
expect (ScoiiStore *store, ScoiiKey key, guint seed, gsize size)
{
  g_autoptr (GBytes) wanted = value_of (seed, size);
  ScoiiRow row = { .key = key };
  GError *error = NULL;

  store->ops->get (store, &row, 1, NULL, &error);
  assert_no_error (error);
  assert_int_equal (row.value != NULL, size != 0);
  assert_true (!row.value || g_bytes_equal (row.value, wanted));
  g_bytes_unref (row.value);
}

static inline int
delete_entry (const char *path, G_GNUC_UNUSED const struct stat *status, G_GNUC_UNUSED int type,
              G_GNUC_UNUSED struct FTW *place)
{
  return remove (path);
}

static inline void
delete_tree (const char *path)
{
  nftw (path, delete_entry, 8, FTW_DEPTH | FTW_PHYS);
}
