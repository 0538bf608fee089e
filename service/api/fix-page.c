#include "api/fix-page.h"

/* The most that a fix takes when packed: three indexes, a time, x, y and an accuracy. */
#define FIX_BYTES (4 * 3 + 8 + 2 * 4)
#define NAME_OVERHEAD 3

typedef SCOII_VECTOR (char *) Texts;
typedef SCOII_VECTOR (guint32) Indexes;

struct ScoiiFixPage
{
  ScoiiAnswer *answer;
  Scoii__V1__FixColumns *message;
  gsize max_fixes, bytes;
  gint64 time;
  Texts objects, floors, cells, cell_names;
  Indexes object_index, floor_index, cell_index, accuracies;
  gboolean has_accuracy;
  SCOII_VECTOR (gint64) time_delta;
  SCOII_VECTOR (gint32) x, y;
  Indexes floor_ranks; /* for each of the scan's floors, 1 + its index in @floors, or 0 */
  guint32 *cell_ranks; /* likewise for each place */
};

static void
page_free (gpointer data)
{
  ScoiiFixPage *c = data;
  gpointer parts[] = { c->objects.data,
                       c->floors.data,
                       c->cells.data,
                       c->cell_names.data,
                       c->object_index.data,
                       c->floor_index.data,
                       c->cell_index.data,
                       c->accuracies.data,
                       c->time_delta.data,
                       c->x.data,
                       c->y.data,
                       c->floor_ranks.data,
                       c->cell_ranks,
                       c };

  for (gsize i = 0; i < G_N_ELEMENTS (parts); i++)
    g_free (parts[i]);
}

ScoiiFixPage *
scoii_fix_page_new (ScoiiAnswer *answer, guint32 max_fixes, Scoii__V1__FixColumns **message)
{
  ScoiiFixPage *page = g_new0 (ScoiiFixPage, 1);

  page->answer = answer;
  page->max_fixes = max_fixes ? max_fixes : G_MAXSIZE;
  page->cell_ranks = g_new0 (guint32, answer->query->n_places + 1);
  page->message = *message = scoii_arena_new (answer->arena, fix_columns);
  page->message->coordinates = scoii_make_coordinates (answer->site->coordinates);
  return scoii_arena_keep (answer->arena, page, page_free);
}

/* Returns: how many @texts there now are. */
static guint32
add_text (ScoiiFixPage *page, Texts *texts, const char *text)
{
  *scoii_vector_push (texts) = scoii_arena_strdup (page->answer->arena, text);
  page->bytes += strlen (text) + NAME_OVERHEAD;
  return (guint32)texts->n;
}

static guint32
rank_floor (ScoiiFixPage *page, guint32 floor)
{
  if (!*scoii_vector_at (&page->floor_ranks, floor))
    page->floor_ranks.data[floor] = add_text (
        page, &page->floors, scoii_scan_get_floor_name (page->answer->query->scan, floor));
  return page->floor_ranks.data[floor];
}

static guint32
rank_cell (ScoiiFixPage *page, guint32 place)
{
  if (place != SCOII_OUTSIDE && !page->cell_ranks[place])
    {
      ScoiiCell cell = scoii_query_describe (page->answer->query, place);

      add_text (page, &page->cell_names, cell.name);
      page->cell_ranks[place] = add_text (page, &page->cells, cell.id);
    }
  return page->cell_ranks[place];
}

static void
publish (const ScoiiFixPage *page)
{
#define PUBLISH(field, vector)                                                                     \
  (page->message->field = page->vector.data, page->message->n_##field = page->vector.n)
  PUBLISH (objects, objects);
  PUBLISH (floors, floors);
  PUBLISH (cells, cells);
  PUBLISH (cell_names, cell_names);
  PUBLISH (object_index, object_index);
  PUBLISH (floor_index, floor_index);
  PUBLISH (cell_index, cell_index);
  PUBLISH (time_delta_ms, time_delta);
  PUBLISH (x, x);
  PUBLISH (y, y);
  if (page->has_accuracy)
    PUBLISH (accuracy_cm, accuracies);
#undef PUBLISH
}

gsize
scoii_fix_page_add (const char *object, const ScoiiFix *fixes, gsize n_fixes, gpointer user_data)
{
  ScoiiFixPage *page = user_data;
  Texts *objects = &page->objects;
  gsize i = 0;

  for (; i < n_fixes && page->x.n < page->max_fixes && page->bytes < SCOII_PAGE_BYTES; i++)
    {
      if (i == 0 && (!objects->n || !g_str_equal (objects->data[objects->n - 1], object)))
        add_text (page, objects, object);

      guint32 floor = rank_floor (page, fixes[i].floor) - 1;
      guint32 cell = rank_cell (page, fixes[i].cell);
      *scoii_vector_push (&page->object_index) = (guint32)objects->n - 1;
      *scoii_vector_push (&page->floor_index) = floor;
      *scoii_vector_push (&page->cell_index) = cell;
      *scoii_vector_push (&page->time_delta) = fixes[i].time - page->time;
      *scoii_vector_push (&page->x) = fixes[i].x;
      *scoii_vector_push (&page->y) = fixes[i].y;
      *scoii_vector_push (&page->accuracies) = fixes[i].accuracy;
      page->has_accuracy |= fixes[i].accuracy != 0;
      page->time = fixes[i].time;
      page->bytes += FIX_BYTES;
    }
  publish (page);
  return i;
}
