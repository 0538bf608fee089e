/* HBase steps over the marker of each deleted row until it compacts, at about 0.4 s a million. So
 * however old a site is, no one scan may cover much of its journal. */
#include "test.h"

#include "journal/checkpoint.h"
#include "rig.h"

#define SITE "old"
#define AGE 30000000 /* slots */
#define MOST_SLOTS_A_SCAN 1000000

static guint32 number; /* of the site */
static guint64 widest; /* the most deleted slots that one scan has covered */

static guint64
slots_before (const ScoiiKey *key)
{
  guint64 low = 0, high = AGE;

  while (low < high)
    {
      ScoiiKey middle = scoii_slot_key (number, (low + high) / 2);

      if (disk_compare (&middle, key, NULL) < 0)
        low = (low + high) / 2 + 1;
      else
        high = (low + high) / 2;
    }
  return low;
}

static gboolean
measuring_scan (ScoiiStore *store, const ScoiiKey *start, const ScoiiKey *end, gsize limit,
                gboolean keys_only, ScoiiRowFunc visit, gpointer user_data,
                const ScoiiCancel *cancel, GError **error)
{
  widest = MAX (widest, slots_before (end) - slots_before (start));
  return disk_scan (store, start, end, limit, keys_only, visit, user_data, cancel, error);
}

/* Returns: (transfer full): a store whose site has folded and deleted AGE entries. */
static Disk *
make_old_site (void)
{
  static ScoiiStoreOps ops;
  Disk *disk = disk_new (TRUE);
  g_autoptr (ScoiiCatalog) catalog = rig_open (&disk->store, NULL);
  g_autoptr (ScoiiSite) site = scoii_catalog_create (catalog, SITE, &SCOII_NO_CHANGE, NULL, NULL);
  g_autoptr (ScoiiSnapshot) snapshot = scoii_site_read (site, NULL, NULL);
  ScoiiRows rows = { .store = &disk->store, .site = number = snapshot->view.site };

  assert_true (scoii_checkpoint_write (
      &rows, &(ScoiiCheckpoint){ .slot = AGE, .state = snapshot->state }, 0, NULL));
  assert_true (scoii_head_raise (&rows, &(ScoiiHead){ .watermark = AGE, .checkpoint = AGE }, NULL));
  ops = *disk->store.ops;
  ops.scan = measuring_scan;
  disk->store.ops = &ops;
  return disk;
}

typedef enum
{
  SWEEP,
  ERASURE,
  DELETION,
} Occasion;

/* A write that landed very late is still found, wherever it lies. */
static void
test_scans_stay_short (void **state)
{
  g_autoptr (Disk) disk = make_old_site ();
  g_autoptr (ScoiiCatalog) catalog = rig_open (&disk->store, NULL);
  g_autoptr (ScoiiScheduler) scheduler = scoii_scheduler_new (catalog);
  g_autoptr (ScoiiSite) site = scoii_catalog_find (catalog, SITE, NULL, NULL);
  g_autoptr (GBytes) value = g_bytes_new_static ("late", 4);
  const ScoiiRow late[] = { { scoii_slot_key (number, 1), value },
                            { scoii_slot_key (number, AGE / 3), value },
                            { scoii_slot_key (number, AGE), value } };

  assert_true (rig_send (site, "ann", rig_now, 0, 10));
  disk_put (&disk->store, late, G_N_ELEMENTS (late), NULL, NULL);
  widest = 0;
  if (GPOINTER_TO_INT (*state) == ERASURE)
    assert_true (scoii_compact_erased (&site->compactor, NULL, NULL));
  else
    {
      if (GPOINTER_TO_INT (*state) == DELETION)
        assert_true (scoii_catalog_delete (catalog, SITE, NULL, NULL));
      rig_now += SCOII_HOUR;
      rig_settle (scheduler);
    }

  assert_in_range (widest, 1, MOST_SLOTS_A_SCAN);
  for (gsize i = 0; i < G_N_ELEMENTS (late); i++)
    assert_null (g_tree_lookup (disk->rows, &late[i].key));
}

int
main (void)
{
  const struct CMUnitTest tests[] = {
    { "the hourly sweep", test_scans_stay_short, .initial_state = GINT_TO_POINTER (SWEEP) },
    { "an erasure", test_scans_stay_short, .initial_state = GINT_TO_POINTER (ERASURE) },
    { "a deletion", test_scans_stay_short, .initial_state = GINT_TO_POINTER (DELETION) },
  };

  return cmocka_run_group_tests (tests, NULL, NULL);
}
