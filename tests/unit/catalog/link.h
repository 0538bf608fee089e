/* link.h: one server's way to a disk. Its calls fail, pause, land late or land twice. */
#pragma once

#include "disk.h"

#define INJECTED "an injected fault"

typedef enum
{
  WRITE_PUT,
  WRITE_SWAP,
  WRITE_REMOVE,
} WriteKind;

typedef struct
{
  WriteKind kind;
  ScoiiRow row;
  GBytes *expected;
} Write;

/* What the links to one disk share. Chances are in thousandths of calls. */
typedef struct
{
  Disk *disk;
  GRand *rand;
  gint fault_chance, pause_chance, crash_chance;
  GArray *late;    /* of Write: on their way */
  guint n_landed;  /* of those */
  GArray *removed; /* of ScoiiKey: so lately that a put may stay invisible */
} Network;

typedef struct Link Link;
struct Link
{
  ScoiiStore store;
  Network *network;
  gboolean dead;
  void (*pause) (Link *link, const ScoiiKey *key);
};

static gboolean
network_happens (Network *network, gint chance)
{
  return g_rand_int_range (network->rand, 0, 1000) < chance;
}

static gboolean
network_hides (Network *network, const ScoiiKey *key)
{
  for (guint i = 0; i < network->removed->len; i++)
    if (disk_compare (&g_array_index (network->removed, ScoiiKey, i), key, NULL) == 0)
      return !g_tree_lookup (network->disk->rows, key) && network_happens (network, 300);
  return FALSE;
}

/* Returns: whether the write says that it was made. */
static gboolean
network_apply (Network *network, const Write *write)
{
  ScoiiStore *store = &network->disk->store;
  gboolean swapped = TRUE;

  if (write->kind == WRITE_REMOVE)
    {
      if (network->removed->len == 64)
        g_array_remove_index (network->removed, 0);
      g_array_append_val (network->removed, write->row.key);
      return disk_remove (store, &write->row.key, 1, NULL, NULL);
    }
  if (!write->expected && network_hides (network, &write->row.key))
    return TRUE;
  if (write->kind == WRITE_PUT)
    return disk_put (store, &write->row, 1, NULL, NULL);
  disk_swap (store, &write->row, write->expected, &swapped, NULL, NULL);
  return swapped;
}

static void
network_land_one (Network *network)
{
  guint index = (guint)g_rand_int_range (network->rand, 0, (gint)network->late->len);
  Write write = g_array_index (network->late, Write, index);

  g_array_remove_index_fast (network->late, index);
  network_apply (network, &write);
  network->n_landed++;
  g_clear_pointer (&write.row.value, g_bytes_unref);
  g_clear_pointer (&write.expected, g_bytes_unref);
}

static void
network_delay (Network *network, const Write *write)
{
  g_array_append_vals (network->late,
                       &(Write){ write->kind,
                                 { write->row.key, disk_copy (write->row.value) },
                                 disk_copy (write->expected) },
                       1);
}

/* Comes before and after each call. Returns: whether the server is still alive. */
static gboolean
link_step (Link *link, const ScoiiKey *key)
{
  if (!link->dead && network_happens (link->network, link->network->pause_chance))
    link->pause (link, key);
  link->dead |= network_happens (link->network, link->network->crash_chance);
  return !link->dead;
}

static gboolean
link_fail (GError **error)
{
  return scoii_fail (error, SCOII_ERROR_UNAVAILABLE, INJECTED);
}

static gboolean
link_get (ScoiiStore *store, ScoiiRow *rows, gsize n_rows, const ScoiiCancel *cancel,
          GError **error)
{
  Link *link = (Link *)store;
  Network *network = link->network;
  gsize split = (gsize)g_rand_int_range (network->rand, 0, (gint)n_rows + 1);

  if (!link_step (link, &rows->key) || network_happens (network, network->fault_chance / 4))
    return link_fail (error);
  /* The rows are not read at one instant, nor in order. */
  gboolean backwards = g_rand_boolean (network->rand);
  for (gsize i = 0; i < n_rows; i++)
    {
      disk_get (&network->disk->store, &rows[backwards ? n_rows - 1 - i : i], 1, cancel, NULL);
      if (i == split)
        link_step (link, &rows->key);
    }
  return TRUE;
}

static gboolean
link_scan (ScoiiStore *store, const ScoiiKey *start, const ScoiiKey *end, gsize limit,
           gboolean keys_only, ScoiiRowFunc visit, gpointer user_data, const ScoiiCancel *cancel,
           GError **error)
{
  Link *link = (Link *)store;

  /* Listing segments takes many scans, which must not crowd out the other calls' turns. */
  if (link->dead || (network_happens (link->network, 100) && !link_step (link, start))
      || network_happens (link->network, link->network->fault_chance / 20))
    return link_fail (error);
  return disk_scan (&link->network->disk->store, start, end, limit, keys_only, visit, user_data,
                    cancel, error);
}

static gboolean
link_write (Link *link, const Write *writes, gsize n_writes, gboolean *made, GError **error)
{
  Network *network = link->network;

  if (!link_step (link, &writes->row.key))
    return link_fail (error);

  gboolean fails = network_happens (network, network->fault_chance);
  for (gsize i = 0; i < n_writes; i++)
    {
      if (!fails || network_happens (network, 350))
        *made = network_apply (network, &writes[i]);
      if (network_happens (network, fails ? 600 : network->fault_chance))
        network_delay (network, &writes[i]);
    }
  *made &= !network_happens (network, network->fault_chance);
  return (link_step (link, &writes->row.key) && !fails) || link_fail (error);
}

static gboolean
link_put (ScoiiStore *store, const ScoiiRow *rows, gsize n_rows,
          G_GNUC_UNUSED const ScoiiCancel *cancel, GError **error)
{
  g_autofree Write *writes = g_new (Write, n_rows);

  for (gsize i = 0; i < n_rows; i++)
    writes[i] = (Write){ WRITE_PUT, rows[i], NULL };
  return n_rows == 0 || link_write ((Link *)store, writes, n_rows, &(gboolean){ 0 }, error);
}

static gboolean
link_swap (ScoiiStore *store, const ScoiiRow *row, GBytes *expected, gboolean *swapped,
           G_GNUC_UNUSED const ScoiiCancel *cancel, GError **error)
{
  *swapped = FALSE;
  return link_write ((Link *)store, &(Write){ WRITE_SWAP, *row, expected }, 1, swapped, error);
}

static gboolean
link_remove (ScoiiStore *store, const ScoiiKey *keys, gsize n_keys,
             G_GNUC_UNUSED const ScoiiCancel *cancel, GError **error)
{
  g_autofree Write *writes = g_new (Write, n_keys);

  for (gsize i = 0; i < n_keys; i++)
    writes[i] = (Write){ WRITE_REMOVE, { keys[i], NULL }, NULL };
  return n_keys == 0 || link_write ((Link *)store, writes, n_keys, &(gboolean){ 0 }, error);
}

static const ScoiiStoreOps link_ops
    = { link_get, link_scan, link_put, link_swap, link_remove, disk_reclaim, NULL };
