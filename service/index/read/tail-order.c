#include "index/read/tail-order.h"

#include "index/read/fetch.h"
#include "index/read/scan-private.h"
#include "model/sort.h"

typedef struct
{
  ScoiiScan *scan;
  const ScoiiTailPart *part;
  const guint32 *floors;
} Sorting;

static ScoiiTailOrder *
order_of (ScoiiScan *scan, ScoiiSource *source, guint32 number)
{
  ScoiiSourcePage *page = scoii_scan_get_page (scan, source, number);

  if (!page->orders)
    page->orders = scoii_scan_alloc (scan, MIN (source->n_objects, SCOII_ROSTER_PAGE)
                                               * sizeof *page->orders);
  return &page->orders[number % SCOII_ROSTER_PAGE];
}

static void
follow_links (ScoiiScan *scan, ScoiiSource *source, guint32 newest, ScoiiTailOrder *order)
{
  SCOII_VECTOR (guint32) found = { 0 };

  for (guint32 at = newest; at != SCOII_TAIL_END; at = scoii_tail_get_previous (source->tail, at))
    *scoii_vector_push (&found) = at;
  order->n_fixes = (guint32)found.n;
  order->indexes = scoii_scan_alloc (scan, found.n * sizeof (guint32));
  for (gsize i = 0; i < found.n; i++)
    order->indexes[i] = found.data[found.n - 1 - i];
  source->state->n_walked += found.n;
  g_free (found.data);
}

/* Following one object from fix to fix misses the processor's cache at each step. So once many are
 * wanted, a counting sort groups every object's fixes in two passes over the pages. */
static void
group_all (ScoiiScan *scan, ScoiiSource *source)
{
  const ScoiiTailPart *part = source->tail;
  guint32 *indexes = scoii_scan_alloc (scan, part->n_fixes * sizeof (guint32));
  g_autofree guint32 *next = g_new0 (guint32, part->n_objects);

  for (guint32 number = 0; number < scoii_tail_count_pages (part); number++)
    {
      ScoiiTailPage page = scoii_tail_get_page (part, number);

      for (guint32 i = 0; i < page.n_fixes; i++)
        next[page.fixes[i].object]++;
    }
  for (guint32 object = 0, start = 0; object < part->n_objects; object++)
    {
      ScoiiTailOrder *order = order_of (scan, source, object);
      guint32 count = next[object];

      if (!order->indexes)
        *order = (ScoiiTailOrder){ .indexes = indexes + start, .n_fixes = count };
      next[object] = start;
      start += count;
    }
  for (guint32 number = 0; number < scoii_tail_count_pages (part); number++)
    {
      ScoiiTailPage page = scoii_tail_get_page (part, number);

      for (guint32 i = 0; i < page.n_fixes; i++)
        indexes[next[page.fixes[i].object]++] = number * SCOII_TAIL_PAGE + i;
    }
}

static int
compare_items (gconstpointer left, gconstpointer right, gpointer data)
{
  const Sorting *sorting = data;
  ScoiiFix a = *scoii_tail_get_fix (sorting->part, (guint32)((const ScoiiKeyed *)left)->value);
  ScoiiFix b = *scoii_tail_get_fix (sorting->part, (guint32)((const ScoiiKeyed *)right)->value);

  a.floor = sorting->floors[a.floor];
  b.floor = sorting->floors[b.floor];
  return scoii_scan_compare_fixes (sorting->scan, &a, &b);
}

static gboolean
is_more_accurate (const ScoiiTailPart *part, guint32 index, guint32 other)
{
  const guint32 accuracy = scoii_tail_get_fix (part, other)->accuracy;

  return scoii_accuracy_merge (scoii_tail_get_fix (part, index)->accuracy, accuracy) != accuracy;
}

static void
sort_distinct (ScoiiScan *scan, ScoiiSource *source, ScoiiTailOrder *order)
{
  Sorting sorting = { scan, source->tail, scoii_scan_get_floors (scan, source, NULL) };
  const gsize n = order->n_fixes;
  g_autofree ScoiiKeyed *items = g_new (ScoiiKeyed, n);

  for (gsize i = 0; i < n; i++)
    items[i] = (ScoiiKeyed){
      scoii_sort_key (scoii_tail_get_fix (source->tail, order->indexes[i])->time),
      order->indexes[i],
    };
  scoii_sort_keyed (items, n);
  order->n_fixes = 0;
  for (gsize start = 0, end = 0; start < n; start = end)
    {
      while (end < n && items[end].key == items[start].key)
        end++;
      if (end - start > 1)
        qsort_r (items + start, end - start, sizeof *items, compare_items, &sorting);
      for (gsize i = start; i < end; i++)
        if (i == start || compare_items (&items[i - 1], &items[i], &sorting) != 0)
          order->indexes[order->n_fixes++] = (guint32)items[i].value;
        else if (is_more_accurate (source->tail, (guint32)items[i].value,
                                   order->indexes[order->n_fixes - 1]))
          order->indexes[order->n_fixes - 1] = (guint32)items[i].value;
    }
  order->had_repeats = order->n_fixes < n;
}

const ScoiiTailOrder *
scoii_scan_get_order (ScoiiScan *scan, ScoiiSource *source, guint32 number)
{
  ScoiiTailOrder *order = order_of (scan, source, number);
  ScoiiTailObject object;

  if (order->sorted)
    return order;
  object = scoii_tail_get_object (source->tail, number);
  if (!order->indexes
      && (scan->state->background || source->state->n_walked > source->tail->n_fixes / 8))
    group_all (scan, source);
  if (!order->indexes)
    follow_links (scan, source, object.newest, order);
  if (!object.in_order)
    sort_distinct (scan, source, order);
  order->sorted = TRUE;
  return order;
}
