#include "query/scans/sightings.h"

#include "model/search.h"
#include "query/scans/area.h"

#define AT_ONCE 256
#define PIECE_COST 4 /* of reading an object's piece, against passing over all its rows by cell */

typedef struct
{
  ScoiiSource *source;
  const ScoiiChoice *choice;
  ScoiiRowsFunc visit;
  gpointer user_data;
} RowVisit;

/* Returns: the index of the first chosen cell that is at least @cell. */
static guint32
seek_cell (const ScoiiChoice *choice, guint32 cell)
{
  return (guint32)SCOII_SEARCH (choice->n_cells, i, choice->cells[i] < cell);
}

static const ScoiiSpan *
seek_row (const ScoiiSpan *rows, const ScoiiSpan *end, guint32 cell)
{
  return rows + SCOII_SEARCH (end - rows, i, rows[i].cell < cell);
}

static gboolean
visit_block (gconstpointer data, const ScoiiExtent *extent, gpointer user_data)
{
  const ScoiiSpans *block = data;
  const RowVisit *rows = user_data;
  const ScoiiChoice *choice = rows->choice;
  const ScoiiSpan *start = block->spans, *end = start + block->n_spans;

  for (guint32 i = seek_cell (choice, extent->low);
       i < choice->n_cells && choice->cells[i] <= extent->high; i++)
    {
      const ScoiiSpan *first = seek_row (start, end, choice->cells[i]);

      while (i + 1 < choice->n_cells && choice->cells[i + 1] == choice->cells[i] + 1
             && choice->cells[i] < extent->high)
        i++;
      start = seek_row (first, end, choice->cells[i] + 1);
      rows->visit (rows->source, first, (gsize)(start - first), rows->user_data);
    }
  return TRUE;
}

void
scoii_each_row (ScoiiScan *scan, ScoiiSource *source, ScoiiKind kind, const ScoiiChoice *choice,
                ScoiiWindow window, gint64 shortest, ScoiiRowsFunc visit, gpointer user_data)
{
  const ScoiiDirectory *directory = scoii_scan_get_directory (scan, source, kind);
  SCOII_VECTOR (guint32) numbers = { 0 };

  for (guint32 number = 0; number < directory->n; number++)
    {
      const ScoiiExtent *extent = &directory->data[number];
      guint32 i;

      if (scoii_window_meets (window, extent->first, extent->last) && extent->longest >= shortest
          && (i = seek_cell (choice, extent->low)) < choice->n_cells
          && choice->cells[i] <= extent->high)
        *scoii_vector_push (&numbers) = number;
    }
  scoii_scan_each_block (scan, source, kind, numbers.data, numbers.n, visit_block,
                         &(RowVisit){ source, choice, visit, user_data });
  g_free (numbers.data);
}

static void
visit_tail (ScoiiScan *scan, const RowVisit *rows, ScoiiWindow window)
{
  const ScoiiTailPart *part = rows->source->tail;
  const guint32 *ranks = rows->choice->cell_ranks;
  ScoiiSpan found[AT_ONCE];

  for (guint32 number = 0; number < scoii_tail_count_pages (part); number++)
    {
      ScoiiTailPage page = scoii_tail_get_page (part, number);

      if (!scoii_window_meets (window, page.first, page.last) || !scoii_scan_continues (scan))
        continue;
      scan->stats.fixes_read += page.n_fixes;
      for (const ScoiiFix *fix = page.fixes, *end = fix + page.n_fixes; fix < end;)
        {
          gsize n = 0;

          for (; fix < end && n < AT_ONCE; fix++)
            if (ranks[fix->cell])
              found[n++] = (ScoiiSpan){ fix->time, fix->time, fix->cell, fix->object, 1 };
          rows->visit (rows->source, found, n, rows->user_data);
        }
    }
}

typedef struct
{
  ScoiiScan *scan;
  ScoiiSource *source;
  guint8 *near;
} Nearby;

static void
note_near (ScoiiObject *object, G_GNUC_UNUSED const ScoiiFix *fixes, G_GNUC_UNUSED gsize n_fixes,
           gpointer data)
{
  const Nearby *nearby = data;
  ScoiiPiece piece = object->home;

  if (piece.source == nearby->source
      || scoii_scan_find_piece (nearby->scan, nearby->source, object, &piece))
    nearby->near[piece.number] = TRUE;
}

guint8 *
scoii_find_near_cell (ScoiiScan *scan, ScoiiSource *source, const ScoiiChoice *choice,
                      ScoiiWindow window)
{
  if (!source->stale || choice->n_cells != 1)
    return NULL;

  const ScoiiAtlas *atlas = scan->view->atlas;
  const char *const *floors = scoii_atlas_get_cell (atlas, *choice->cells)->floors;
  gsize n_versions, n_parts;

  scoii_atlas_get_versions (atlas, &n_versions);

  const ScoiiArea area = { window, scoii_atlas_get_box (atlas, *choice->cells),
                           .floor = n_versions == 1 && !floors[1] ? floors[0] : NULL };
  Nearby nearby = { scan, source, g_malloc0 (source->n_objects + 1) };
  const ScoiiAreaVisitor visitor = { SCOII_WITH_ALL, .take = note_near, .user_data = &nearby };
  g_autoptr (ScoiiAreaReader) reader = scoii_area_reader_new (scan, &area, &visitor);
  const ScoiiAreaPart *parts = scoii_area_reader_list (reader, source, &n_parts);
  g_autofree guint32 *numbers = g_new (guint32, n_parts + 1);

  for (gsize i = 0; i < n_parts; i++)
    numbers[i] = parts[i].number;
  scoii_area_reader_read (reader, source, numbers, n_parts);
  return nearby.near;
}

/* Gives the objects with names, and with @nameless the others too. */
static void
visit_pieces (ScoiiScan *scan, const RowVisit *rows, ScoiiWindow window, gboolean nameless)
{
  ScoiiSource *source = rows->source;
  g_autofree guint8 *near = scoii_find_near_cell (scan, source, rows->choice, window);

  for (guint32 number = 0; number < source->n_objects; number++)
    {
      ScoiiPiece piece = { .first = source->first, .last = source->last };
      const char *name;

      if (near && !near[number])
        continue;
      if (source->census && source->census->marks[number] != SCOII_MARK_NAMED
              ? !nameless
              : !scoii_scan_get_piece (scan, source, number, &piece, &name))
        continue;
      if (!scoii_scan_continues (scan))
        return;
      rows->visit (source, &(ScoiiSpan){ piece.first, piece.last, SCOII_ANY_CELL, number, 0 }, 1,
                   rows->user_data);
      scoii_scan_trim_rosters (scan, source);
    }
}

gboolean
scoii_prefers_pieces (const ScoiiScan *scan, const ScoiiSource *source, const ScoiiChoice *choice)
{
  return scoii_scan_get_named_share (scan, source) * PIECE_COST
             * scoii_atlas_get_n_cells (scan->view->atlas)
         < choice->n_cells;
}

/* With @candidates, the caller wants only objects with names, and accepts some that were not in the
 * cells. If it asks for every cell, and the window covers a fair part of a source, listing all its
 * objects is then quicker than reading its rows by cell. */
static void
visit_source (ScoiiScan *scan, const RowVisit *rows, ScoiiWindow window, gboolean candidates)
{
  ScoiiSource *source = rows->source;
  const ScoiiWindow shared
      = scoii_window_cut (window, (ScoiiWindow){ source->first, source->last + 1 });
  const gboolean nameless = !candidates && source->census && scan->takes_nameless;

  if (!nameless && source->census && !source->census->n_named)
    return;
  if (source->stale || (!nameless && scoii_prefers_pieces (scan, source, rows->choice))
      || (candidates && !rows->choice->named
          && shared.to - shared.from > (source->last - source->first) / 32))
    visit_pieces (scan, rows, window, nameless);
  else if (source->tail)
    visit_tail (scan, rows, window);
  else
    scoii_each_row (scan, source, SCOII_KIND_CELL, rows->choice, window, 0, rows->visit,
                    rows->user_data);
}

static void
visit_sources (ScoiiScan *scan, RowVisit rows, ScoiiWindow window, gboolean candidates)
{
  window.from = MAX (window.from, scan->view->horizon);
  if (!rows.choice->n_cells || scoii_window_is_empty (window))
    return;
  SCOII_EACH_SOURCE (scan, window, source)
    {
      rows.source = source;
      visit_source (scan, &rows, window, candidates);
    }
}

void
scoii_each_sighting (ScoiiScan *scan, const ScoiiChoice *choice, ScoiiWindow window,
                     ScoiiRowsFunc visit, gpointer user_data)
{
  visit_sources (scan, (RowVisit){ NULL, choice, visit, user_data }, window, FALSE);
}

typedef struct
{
  ScoiiQuery *query;
  ScoiiWindow window;
  ScoiiCandidateFunc visit;
  gpointer user_data;
  /* Among few cells, each object is visited at the end, when all its sightings are known. */
  gboolean deferred;
  guint32 first;                   /* the number of the scan's first object with a name */
  SCOII_VECTOR (ScoiiWindow) seen; /* by object, from that one; empty until it is */
} Candidates;

static void
visit_candidates (ScoiiSource *source, const ScoiiSpan *rows, gsize n_rows, gpointer data)
{
  Candidates *candidates = data;

  for (const ScoiiSpan *row = rows; row < rows + n_rows; row++)
    {
      ScoiiMember *member;

      if (!scoii_window_meets (candidates->window, row->first, row->last)
          || !(member = scoii_scan_get_member (candidates->query->scan, source, row->object))
          || member->object->nameless || !*member->object->name)
        continue;

      ScoiiWindow *seen
          = scoii_vector_at (&candidates->seen, member->object->number - candidates->first);
      const gboolean is_new = scoii_window_is_empty (*seen);
      *seen = scoii_window_add (is_new ? SCOII_NO_TIME : *seen, row->first, row->last);
      if (is_new && !candidates->deferred)
        candidates->visit (member->object, candidates->window, candidates->user_data);
    }
}

void
scoii_each_candidate (ScoiiQuery *query, const ScoiiChoice *choice, ScoiiWindow window,
                      ScoiiCandidateFunc visit, gpointer user_data)
{
  ScoiiScan *scan = query->scan;
  Candidates candidates = { query,     window,        visit,
                            user_data, choice->named, scoii_scan_get_first_named (scan),
                            { 0 } };

  visit_sources (scan, (RowVisit){ NULL, choice, visit_candidates, &candidates }, window, TRUE);
  for (guint32 i = 0; candidates.deferred && i < candidates.seen.n && !scan->error; i++)
    if (!scoii_window_is_empty (candidates.seen.data[i]))
      {
        ScoiiObject *object = scoii_scan_get_numbered (scan, candidates.first + i);

        scoii_scan_trim_rosters (scan, object->home.source);
        visit (object, candidates.seen.data[i], user_data);
      }
  g_free (candidates.seen.data);
}
