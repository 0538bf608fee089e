/* The entries of a new site's journal, each after a byte that gives its size. */
#include "fuzz.h"

#include "../../unit/catalog/rig.h"

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  g_autoptr (Disk) disk = disk_new (TRUE);
  g_autoptr (ScoiiCatalog) catalog = rig_open (&disk->store, NULL);
  g_autoptr (ScoiiSite) site = scoii_catalog_create (catalog, "main", &SCOII_NO_CHANGE, NULL, NULL);
  g_autoptr (ScoiiSnapshot) empty = scoii_journal_peek (&site->journal, NULL);
  guint64 slot = empty->view.slot;

  for (gsize at = 0; at < size && data[at] < size - at; at += 1U + data[at])
    {
      ScoiiKey key = scoii_slot_key (empty->view.site, ++slot);
      g_autoptr (GBytes) value = scoii_row_seal (
          &key, g_byte_array_append (g_byte_array_new (), data + at + 1, data[at]));

      disk_set (disk, &(ScoiiRow){ key, value });
    }

  g_autoptr (GError) error = NULL;
  g_autoptr (ScoiiSnapshot) snapshot = scoii_site_read (site, NULL, &error);
  g_autoptr (GArray) seen = snapshot ? rig_dump (&snapshot->view, &error) : NULL;
  g_assert (seen || error->code == SCOII_ERROR_DAMAGED || error->code == SCOII_ERROR_MISSING);
  return 0;
}
