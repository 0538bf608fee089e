/* bench-boxes FOLDER SITE FLOOR: draws the picture of docs/ibstcode.md, as SVG. It shows those
 * blocks of the first segment's space index that hold the floor at the middle of the segment's
 * fixes, and the centres of their footprints. The site must be in metres, and no server may be
 * running. */
#include <stdio.h>
#include <stdlib.h>

#include "catalog/catalog.h"
#include "index/format/fixes/footprints.h"
#include "index/read/fetch.h"
#include "index/read/scan.h"
#include "store/folder/folder.h"

static gboolean
draw_block (gconstpointer data, const ScoiiExtent *extent, G_GNUC_UNUSED gpointer user_data)
{
  const ScoiiFootprints *block = data;
  const ScoiiBox box = extent->box;

  printf ("<g stroke=\"hsl(%u,65%%,40%%)\"><title>IBSTCode %u: %u fixes</title>\n"
          "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" stroke-width=\"2\"/><path d=\"",
          block->block.id.number * 67 % 360, block->block.id.number, extent->count, box.x0 / 100,
          -box.y1 / 100, (box.x1 - box.x0) / 100, (box.y1 - box.y0) / 100);
  for (const ScoiiBox *one = block->boxes; one < block->boxes + block->n_footprints; one++)
    printf ("M%d %dh0", (one->x0 + one->x1) / 200, -(one->y0 + one->y1) / 200);
  printf ("\"/></g>\n");
  return TRUE;
}

static void
draw (ScoiiScan *scan, ScoiiSource *source, const char *floor)
{
  const ScoiiDirectory *table = scoii_scan_get_directory (scan, source, SCOII_KIND_SPACE);
  const guint32 *floors = scoii_scan_get_floors (scan, source, NULL);
  const ScoiiBox all = source->segment->box;
  const gint64 middle = (table->data[table->n / 2].first + table->data[table->n / 2].last) / 2;

  printf ("<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"%d %d %d %d\" fill=\"none\" "
          "stroke-width=\"3\" stroke-linecap=\"round\" style=\"background:#fff\">\n",
          all.x0 / 100, -all.y1 / 100, (all.x1 - all.x0) / 100, (all.y1 - all.y0) / 100);
  for (guint32 i = 0; i < table->n; i++)
    if (table->data[i].first <= middle && middle <= table->data[i].last
        && g_str_equal (scoii_scan_get_floor_name (scan, floors[table->data[i].low]), floor))
      scoii_scan_each_block (scan, source, SCOII_KIND_SPACE, &i, 1, draw_block, NULL);
  printf ("</svg>\n");
}

int
main (int argc, char **argv)
{
  g_autoptr (GError) error = NULL;
  ScoiiStore *store = argc == 4 ? scoii_folder_open (argv[1], &error) : NULL;
  ScoiiCatalog *catalog
      = store ? scoii_catalog_open (store, &(ScoiiCatalogOptions){ .memory = 1 << 30 }, &error)
              : NULL;
  ScoiiSnapshot *snapshot = catalog ? scoii_catalog_read (catalog, argv[2], NULL, &error) : NULL;
  ScoiiScan *scan = snapshot ? scoii_scan_new (&snapshot->view, FALSE, NULL) : NULL;
  ScoiiSource *source = scan ? scoii_scan_next_source (scan, NULL, SCOII_ALL_TIME) : NULL;
  gboolean drawn = source && source->segment;

  if (drawn)
    draw (scan, source, argv[3]);
  else
    g_printerr ("%s\n", error ? error->message : "usage: bench-boxes FOLDER FOLDED_SITE FLOOR");
  scoii_scan_free (scan);
  g_clear_pointer (&snapshot, scoii_snapshot_unref);
  g_clear_pointer (&catalog, scoii_catalog_free);
  if (store)
    store->ops->free (store);
  return drawn ? EXIT_SUCCESS : EXIT_FAILURE;
}
