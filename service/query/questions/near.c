/* A best-first search. Sources and their parts wait in a heap, by the least distance at
 * which they could hold a fix, and the area shrinks to the kth nearest found so far. */
#include "query/questions/near.h"

#include "model/heap.h"
#include "query/scans/area.h"

#define WHOLE_SOURCE G_MAXUINT32

typedef struct
{
  double metres;
  ScoiiSource *source;
  guint32 part;
} Lead;

typedef struct
{
  ScoiiQuery *query;
  ScoiiScan *whole; /* the query's own scan, which a partition's stands in for */
  const ScoiiNear *near;
  ScoiiCoordinates coordinates;
  ScoiiArea area;
  SCOII_VECTOR (Lead) leads; /* a binary heap */

  ScoiiNeighbour *found;
  ScoiiNumbers ranks; /* with near->objects, by object: its neighbour's place in @found, from 1 */
  GTree *ranking;     /* of all in @found */
  gsize n_found;
  double reach; /* of the kth; infinite until there are k */
} NearSearch;

static gboolean
comes_before (Lead a, Lead b)
{
  if (a.metres != b.metres)
    return a.metres < b.metres;
  return a.source != b.source ? (guintptr)a.source < (guintptr)b.source : a.part < b.part;
}

static void
push_lead (NearSearch *search, ScoiiSource *source, guint32 part, ScoiiBox box)
{
  Lead lead
      = { scoii_geo_distance_to_box (search->coordinates, search->near->point, box), source, part };

  *scoii_vector_push (&search->leads) = lead;
  SCOII_HEAP_RISE (search->leads.data, search->leads.n - 1, comes_before (a, b));
}

static Lead
pop_lead (NearSearch *search)
{
  Lead *heap = search->leads.data, top = heap[0];

  heap[0] = heap[--search->leads.n];
  SCOII_HEAP_SINK (heap, search->leads.n, 0, comes_before (a, b));
  return top;
}

static int
compare_neighbours (gconstpointer left, gconstpointer right, gpointer scan)
{
  const ScoiiNeighbour *a = left, *b = right;

  if (a->metres != b->metres)
    return a->metres < b->metres ? -1 : 1;

  int order = strcmp (a->object, b->object);
  return order ? order : scoii_scan_compare_fixes (scan, &a->fix, &b->fix);
}

static ScoiiNeighbour *
get_farthest (const NearSearch *search)
{
  return g_tree_node_key (g_tree_node_last (search->ranking));
}

static void
consider (NearSearch *search, ScoiiObject *object, const ScoiiNeighbour *neighbour)
{
  const guint32 own = *scoii_vector_at (&search->ranks, object->number);
  ScoiiNeighbour *rival = own                                  ? &search->found[own - 1]
                          : search->n_found == search->near->k ? get_farthest (search)
                                                               : NULL;

  if ((rival && compare_neighbours (neighbour, rival, search->whole) >= 0)
      || g_tree_lookup_node (search->ranking, neighbour))
    return;
  if (rival)
    {
      g_tree_remove (search->ranking, rival);
      search->ranks.data[rival->fix.object] = 0;
    }

  ScoiiNeighbour *place = rival ? rival : &search->found[search->n_found++];
  g_assert (place);
  *place = *neighbour;
  g_tree_insert (search->ranking, place, NULL);
  if (search->near->objects)
    search->ranks.data[object->number] = (guint32)(place - search->found) + 1;
  if (search->n_found == search->near->k)
    search->reach = get_farthest (search)->metres;
}

static void
take_fixes (ScoiiObject *object, const ScoiiFix *fixes, gsize n_fixes, gpointer user_data)
{
  NearSearch *search = user_data;
  ScoiiPoint point = search->near->point;
  double reach = search->reach;

  if (search->near->objects && !*object->name)
    return;
  for (const ScoiiFix *fix = fixes; fix != fixes + n_fixes; fix++)
    {
      double metres
          = scoii_geo_distance (search->coordinates, point, (ScoiiPoint){ fix->x, fix->y });

      if (metres <= search->reach)
        consider (search, object,
                  &(ScoiiNeighbour){
                      metres,
                      object->name,
                      { fix->time, fix->x, fix->y, object->number, .floor = fix->floor } });
    }
  /* A metre in a million is more than the rounding of any distance. */
  if (search->reach < reach)
    search->area.box
        = scoii_geo_grow (search->coordinates, (ScoiiBox){ point.x, point.y, point.x, point.y },
                          search->reach * (1 + 1e-6));
}

/* Passes over a footprint that cannot better what its object has. */
static gboolean
skip_footprint (ScoiiObject *object, const ScoiiFootprint *footprint, gpointer user_data)
{
  NearSearch *search = user_data;
  const guint32 own = *scoii_vector_at (&search->ranks, object->number);

  return own
         && scoii_geo_distance_to_box (search->coordinates, search->near->point, footprint->box)
                > search->found[own - 1].metres;
}

static void
follow_leads (NearSearch *search, ScoiiAreaReader *reader)
{
  SCOII_VECTOR (guint32) numbers = { 0 };

  while (search->leads.data && search->leads.n > 0 && search->leads.data[0].metres <= search->reach
         && scoii_scan_continues (search->query->scan))
    {
      Lead lead = pop_lead (search);
      ScoiiSource *source = lead.source;
      const Lead *next = search->leads.n > 0 ? search->leads.data : NULL;

      if (lead.part == WHOLE_SOURCE)
        {
          gsize n;
          const ScoiiAreaPart *parts = scoii_area_reader_list (reader, source, &n);

          for (gsize i = 0; i < n; i++)
            push_lead (search, lead.source, parts[i].number, parts[i].box);
          continue;
        }

      /* Parts that are equally near must all be read, so fetch them together, once
       * the first has given the area some bounds. */
      *scoii_vector_push (&numbers) = lead.part;
      if (next && isfinite (search->reach) && next->metres == lead.metres
          && next->source == lead.source)
        continue;
      scoii_area_reader_read (reader, source, numbers.data, numbers.n);
      numbers.n = 0;
    }
  g_free (numbers.data);
}

/* Only the rows by object hold a fix's accuracy. */
static gboolean
take_accuracy (ScoiiFix *fixes, gsize n_fixes, gpointer data)
{
  ScoiiFix *wanted = data;

  for (const ScoiiFix *fix = fixes; fix < fixes + n_fixes; fix++)
    if (fix->floor == wanted->floor && fix->x == wanted->x && fix->y == wanted->y)
      wanted->accuracy = fix->accuracy;
  return TRUE;
}

/* Finishes the neighbours that this partition has found, while it has their objects. */
static void
keep_found (NearSearch *search, gboolean has_accuracy)
{
  ScoiiScan *scan = search->query->scan;

  for (ScoiiNeighbour *one = search->found; one < search->found + search->n_found; one++)
    if (one->fix.object >= scoii_scan_get_first_named (scan))
      {
        const gsize size = strlen (one->object) + 1;

        one->object = memcpy (scoii_scan_alloc (search->whole, size), one->object, size);
        if (has_accuracy)
          scoii_object_read (scan, scoii_scan_get_numbered (scan, one->fix.object),
                             (ScoiiWindow){ one->fix.time, one->fix.time + 1 }, TRUE, take_accuracy,
                             &one->fix);
      }
}

static void
search_partition (gpointer data)
{
  NearSearch *search = data;
  ScoiiScan *scan = search->query->scan;
  const ScoiiAreaVisitor visitor = {
    .with = SCOII_WITH_ALL,
    .take = take_fixes,
    .take_whole = search->near->objects ? skip_footprint : NULL,
    .user_data = search,
    .centre = &search->near->point,
  };
  g_autoptr (ScoiiAreaReader) reader = scoii_area_reader_new (scan, &search->area, &visitor);
  gboolean has_accuracy = FALSE;

  search->leads.n = 0;
  SCOII_EACH_SOURCE (scan, search->area.window, source)
    {
      push_lead (search, source, WHOLE_SOURCE, scoii_source_get_box (source));
      has_accuracy |= scoii_source_has_accuracy (source);
    }
  follow_leads (search, reader);
  keep_found (search, has_accuracy);
}

gboolean
scoii_query_near (ScoiiQuery *query, const ScoiiNear *near, const ScoiiNeighbour **neighbours,
                  gsize *n_neighbours, GError **error)
{
  ScoiiScan *scan = query->scan;
  ScoiiCoordinates coordinates = scoii_atlas_get_coordinates (query->view->atlas);
  g_autoptr (GTree) ranking = g_tree_new_with_data (compare_neighbours, scan);
  g_autofree ScoiiNeighbour *found = g_new (ScoiiNeighbour, near->k);
  NearSearch search = {
    .query = query,
    .whole = scan,
    .near = near,
    .coordinates = coordinates,
    .area = { query->window, scoii_geo_extent (coordinates), NULL, near->floor },
    .found = found,
    .ranking = ranking,
    .reach = INFINITY,
  };

  scoii_query_each_partition (query, query->window, search_partition, &search);
  g_free (search.leads.data);
  g_free (search.ranks.data);

  ScoiiNeighbour *out = scoii_scan_alloc (scan, search.n_found * sizeof *out);
  *neighbours = out;
  *n_neighbours = search.n_found;
  for (GTreeNode *node = g_tree_node_first (ranking); node; node = g_tree_node_next (node), out++)
    {
      *out = *(ScoiiNeighbour *)g_tree_node_key (node);
      scoii_locator_locate (scoii_scan_get_locator (scan), &out->fix, 1);
      out->fix.cell = scoii_query_place_of (query, out->fix.cell);
    }
  scan->stats.fixes_returned += search.n_found;
  return scoii_scan_finish (scan, error);
}
