/* Each object adds one to a table for every pair of the places that it visited. Only visited places
 * get a row or a column. If the rows outgrow their room, the last are left to a later pass. */
#include "query/routes/overlap.h"

#include "query/kept.h"

#define MOST_KEPT (1 << 21) /* pairs, for later pages */

typedef struct
{
  ScoiiQuery *query;
  ScoiiChoice choice;
  const guint8 *skipped;

  guint32 start, end; /* the places whose rows are being counted */
  ScoiiNumbers *rows; /* by place, and then by column */
  guint32 *columns;   /* by place: from 1, or 0 for none yet */
  guint32 n_columns;
  gsize bytes;

  guint8 *visited; /* by place, for the object under way */
  ScoiiNumbers places;

  SCOII_VECTOR (ScoiiOverlap) pairs;
} Overlaps;

static void
drop_row (Overlaps *overlaps, guint32 place)
{
  overlaps->bytes -= scoii_vector_bytes (&overlaps->rows[place]);
  g_free (overlaps->rows[place].data);
  overlaps->rows[place] = (ScoiiNumbers){ 0 };
}

static void
add_to_row (Overlaps *overlaps, guint32 place)
{
  ScoiiNumbers *row = &overlaps->rows[place];

  overlaps->bytes -= scoii_vector_bytes (row);
  (void)scoii_vector_at (row, overlaps->n_columns);
  overlaps->bytes += scoii_vector_bytes (row);
  for (gsize i = 0; i < overlaps->places.n; i++)
    row->data[overlaps->columns[overlaps->places.data[i]]]++;
}

static gsize
end_object (Overlaps *overlaps)
{
  const gsize room = scoii_query_get_room (overlaps->query);

  for (gsize i = 0; i < overlaps->places.n; i++)
    {
      const guint32 place = overlaps->places.data[i];

      overlaps->visited[place] = FALSE;
      if (place >= overlaps->start && place < overlaps->end && overlaps->choice.ranks[place])
        add_to_row (overlaps, place);
      while (overlaps->bytes > room && overlaps->end > overlaps->start + 1)
        drop_row (overlaps, --overlaps->end);
    }
  overlaps->places.n = 0;
  return overlaps->bytes;
}

static gsize
add_visit (const ScoiiStop *visit, gpointer data)
{
  Overlaps *overlaps = data;

  if (!visit)
    return end_object (overlaps);
  if (overlaps->visited[visit->cell] || overlaps->skipped[visit->cell])
    return 0;
  overlaps->visited[visit->cell] = TRUE;
  *scoii_vector_push (&overlaps->places) = visit->cell;
  if (!overlaps->columns[visit->cell])
    overlaps->columns[visit->cell] = ++overlaps->n_columns;
  return 0;
}

static void
add_pairs (Overlaps *overlaps, guint32 place, guint32 other)
{
  const ScoiiQuery *query = overlaps->query;
  const ScoiiNumbers *row = &overlaps->rows[place];
  const guint32 least = MAX (query->question->min_objects, 1), *columns = overlaps->columns;

  for (; row->n && other <= query->n_places; other++)
    if (other != place && columns[other] < row->n && row->data[columns[other]] >= least)
      *scoii_vector_push (&overlaps->pairs)
          = (ScoiiOverlap){ place, other, row->data[columns[place]], row->data[columns[other]] };
}

/* Returns: (transfer full): the pairs from @first on. If they are not all, the last is none, and
 * only says where the rest begin. */
static GBytes *
count_pairs (Overlaps *overlaps, ScoiiOverlap first)
{
  ScoiiQuery *query = overlaps->query;
  const guint32 past = query->n_places + 1;
  guint32 place = first.place;

  overlaps->rows = scoii_scan_alloc (query->scan, past * sizeof *overlaps->rows);
  overlaps->columns = scoii_scan_alloc (query->scan, past * sizeof *overlaps->columns);
  overlaps->visited = scoii_scan_alloc (query->scan, past);
  while (place < past && !overlaps->pairs.n && !query->scan->error)
    {
      overlaps->start = place;
      overlaps->end = past;
      scoii_query_each_visit (query, &overlaps->choice, query->window, query->window, add_visit,
                              overlaps);
      for (; place < overlaps->end && overlaps->pairs.n < MOST_KEPT; place++)
        add_pairs (overlaps, place, place == first.place ? first.other : 1);
      while (overlaps->end > overlaps->start)
        drop_row (overlaps, --overlaps->end);
    }
  if (place < past)
    *scoii_vector_push (&overlaps->pairs) = (ScoiiOverlap){ place, .other = 1 };
  g_free (overlaps->places.data);
  return g_bytes_new_take (overlaps->pairs.data, overlaps->pairs.n * sizeof (ScoiiOverlap));
}

gboolean
scoii_query_overlap (ScoiiQuery *query, const ScoiiOverlapQuestion *question,
                     ScoiiOverlapFunc visit, gpointer user_data, GError **error)
{
  const guint32 place = scoii_query_get_place (query), other = scoii_query_get_place (query);
  g_autoptr (GBytes) found = scoii_query_recall_rows (query, SCOII_KEPT_OVERLAPS);
  Overlaps overlaps = { .query = query };
  gsize size, at = 0;

  if (!scoii_query_check_position (query, error)
      || !scoii_query_choose (query, question->places, &overlaps.choice, error))
    return FALSE;
  overlaps.skipped = scoii_query_mark_skipped (query, question->skip, &overlaps.choice);
  if (!found)
    found = count_pairs (&overlaps, (ScoiiOverlap){ place, .other = other });

  const ScoiiOverlap *pairs = g_bytes_get_data (found, &size);
  const gsize n_pairs = size / sizeof *pairs;
  while (at < n_pairs && pairs[at].shared && visit (&pairs[at], user_data))
    at++;
  if (at < n_pairs && !query->scan->error)
    {
      scoii_query_suspend (query);
      scoii_query_put_place (query, pairs[at].place);
      scoii_query_put_place (query, pairs[at].other);
      if (pairs[at].shared)
        scoii_query_keep_rows (
            query, SCOII_KEPT_OVERLAPS,
            g_bytes_new_from_bytes (found, at * sizeof *pairs, size - at * sizeof *pairs));
      else
        scoii_put_unsigned (query->next_page, 0);
    }
  return scoii_scan_finish (query->scan, error);
}
