/* Splits a scan by ranges of names. A roster is in the order of names, so a partition holds only
 * its own pages of each. */
#include "index/large/partition.h"

#include "index/large/hands.h"
#include "index/read/fetch.h"
#include "index/read/object.h"
#include "index/read/scan-private.h"
#include "model/sort.h"

/* A partition may take about a third of the allowance, at some 350 bytes for each object. */
#define BYTES_A_PAGE (SCOII_ROSTER_PAGE * 1024)

/* Whether the roster's @page may be wanted. @part may be NULL. */
static gboolean
has_named (const ScoiiCensusPart *part, const ScoiiSource *source, gsize page)
{
  const gsize end = MIN ((page + 1) * SCOII_ROSTER_PAGE, source->n_objects);

  for (gsize i = page * SCOII_ROSTER_PAGE; part && part->n_named && i < end; i++)
    if (part->marks[i] == SCOII_MARK_NAMED)
      return TRUE;
  return !part;
}

/* Returns: (transfer container): a name for each page's worth of objects, sorted. */
static GPtrArray *
sample_names (ScoiiScan *scan, ScoiiWindow window, const ScoiiCensus *census)
{
  GPtrArray *names = g_ptr_array_new ();

  SCOII_EACH_SOURCE (scan, window, source)
    {
      const ScoiiManifest *manifest;

      for (guint32 i = 0; source->tail && i < source->n_objects; i += SCOII_ROSTER_PAGE)
        g_ptr_array_add (names, (gpointer)scoii_tail_get_name (source->tail, i));
      if (source->segment && (manifest = scoii_scan_get_manifest (scan, source)))
        for (gsize i = 0; i < manifest->pages.n; i++)
          if (has_named (scoii_census_find_part (census, scan->view, source), source, i))
            g_ptr_array_add (names, (gpointer)manifest->pages.data[i]);
    }
  g_ptr_array_sort (names, scoii_compare_texts);
  return names;
}

static ScoiiScan *
begin_part (const ScoiiScan *whole)
{
  ScoiiScan *part = scoii_scan_new_like (whole);

  scoii_names_free (part->state->floors);
  part->state->floors = whole->state->floors;
  part->state->borrows_floors = TRUE;
  part->allow = whole->allow;
  part->allow_data = whole->allow_data;
  return part;
}

void
scoii_scan_drop_partition (ScoiiScan *scan)
{
  g_clear_pointer (&scan->state->last_partition, scoii_scan_free);
  g_clear_pointer (&scan->state->census_scan, scoii_scan_free);
}

void
scoii_scan_each_partition (ScoiiScan **scan, ScoiiWindow window, const ScoiiCensusSpec *spec,
                           double share, ScoiiPartitionFunc take, gpointer user_data)
{
  ScoiiScan *whole = *scan;
  ScoiiScanState *state = whole->state;
  const gsize stride = scoii_cache_get_work_limit (whole->view->cache) / BYTES_A_PAGE + 1;
  const ScoiiCensus *census = NULL;
  guint32 n_objects = 0;

  scoii_scan_drop_partition (whole);
  if (spec)
    {
      state->census_scan = begin_part (whole);
      census = scoii_census_take (state->census_scan, spec, share);
      scoii_scan_absorb (whole, state->census_scan);
    }

  g_autoptr (GPtrArray) names
      = whole->large ? sample_names (whole, window, census) : g_ptr_array_new ();
  for (gsize i = 0; (i == 0 || i < names->len) && !whole->error; i += stride)
    {
      scoii_scan_free (state->last_partition);

      ScoiiScan *part = *scan = state->last_partition = begin_part (whole);
      part->census = census;
      part->takes_nameless = census && i == 0;
      part->state->n_nameless = part->takes_nameless ? census->n_pieces + census->n_shared : 0;
      part->state->first_number = n_objects;
      if (names->len > stride)
        {
          part->state->from_name = i ? names->pdata[i] : "";
          part->state->to_name = i + stride < names->len ? names->pdata[i + stride] : NULL;
          part->state->n_partitions = (guint32)((names->len + stride - 1) / stride);
        }
      take (user_data);
      n_objects = scoii_scan_count_objects (part);
      scoii_scan_absorb (whole, part);
    }
  *scan = whole;
}

double
scoii_scan_get_named_share (const ScoiiScan *scan, const ScoiiSource *source)
{
  return (source->census ? (double)source->census->n_named / source->n_objects : 1)
         / scan->state->n_partitions;
}

gboolean
scoii_scan_ends_before (const ScoiiScan *scan, const char *name)
{
  return scan->state->to_name && strcmp (scan->state->to_name, name) <= 0;
}

gboolean
scoii_scan_is_last_partition (const ScoiiScan *scan)
{
  return !scan->state->to_name;
}
