#include "rpc/answer.h"

/* The most that a fix takes when packed: three indexes, a time, x and y. */
#define FIX_BYTES (3 * 3 + 8 + 2 * 4)
#define NAME_OVERHEAD 3

typedef SCOII_VECTOR (char *) Texts;
typedef SCOII_VECTOR (guint32) Indexes;

struct ScoiiColumns
{
  ScoiiAnswer *answer;
  Scoii__V1__FixColumns *message;
  gsize max_fixes, bytes;
  gint64 time;
  Texts objects, floors, cells, cell_names;
  Indexes object_index, floor_index, cell_index;
  SCOII_VECTOR (gint64) time_delta;
  SCOII_VECTOR (gint32) x, y;
  Indexes floor_ranks; /* for each of the scan's floors, 1 + its index in @floors, or 0 */
  guint32 *cell_ranks; /* likewise for each place */
};

static void
columns_free (gpointer data)
{
  ScoiiColumns *c = data;
  gpointer parts[] = { c->objects.data,
                       c->floors.data,
                       c->cells.data,
                       c->cell_names.data,
                       c->object_index.data,
                       c->floor_index.data,
                       c->cell_index.data,
                       c->time_delta.data,
                       c->x.data,
                       c->y.data,
                       c->floor_ranks.data,
                       c->cell_ranks,
                       c };

  for (gsize i = 0; i < G_N_ELEMENTS (parts); i++)
    g_free (parts[i]);
}

ScoiiColumns *
scoii_columns_new (ScoiiAnswer *answer, guint32 max_fixes, Scoii__V1__FixColumns **message)
{
  ScoiiColumns *columns = g_new0 (ScoiiColumns, 1);

  columns->answer = answer;
  columns->max_fixes = max_fixes ? max_fixes : G_MAXSIZE;
  columns->cell_ranks = g_new0 (guint32, answer->query->n_places + 1);
  columns->message = *message = scoii_arena_new (answer->arena, fix_columns);
  columns->message->coordinates = scoii_make_coordinates (answer->coordinates);
  return scoii_arena_keep (answer->arena, columns, columns_free);
}

/* Returns: how many @texts there now are. */
static guint32
add_text (ScoiiColumns *columns, Texts *texts, const char *text)
{
  *scoii_vector_push (texts) = scoii_arena_strdup (columns->answer->arena, text);
  columns->bytes += strlen (text) + NAME_OVERHEAD;
  return (guint32)texts->n;
}

static guint32
rank_floor (ScoiiColumns *columns, guint32 floor)
{
  while (columns->floor_ranks.n <= floor)
    *scoii_vector_push (&columns->floor_ranks) = 0;
  if (!columns->floor_ranks.data[floor])
    columns->floor_ranks.data[floor] = add_text (
        columns, &columns->floors, scoii_scan_get_floor_name (columns->answer->query->scan, floor));
  return columns->floor_ranks.data[floor];
}

static guint32
rank_cell (ScoiiColumns *columns, guint32 place)
{
  if (place != SCOII_OUTSIDE && !columns->cell_ranks[place])
    {
      ScoiiCell cell = scoii_query_describe (columns->answer->query, place);

      add_text (columns, &columns->cell_names, cell.name);
      columns->cell_ranks[place] = add_text (columns, &columns->cells, cell.id);
    }
  return columns->cell_ranks[place];
}

static void
publish (const ScoiiColumns *columns)
{
#define PUBLISH(field, vector)                                                                     \
  (columns->message->field = columns->vector.data, columns->message->n_##field = columns->vector.n)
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
#undef PUBLISH
}

gsize
scoii_columns_add (const char *object, const ScoiiFix *fixes, gsize n_fixes, gpointer user_data)
{
  ScoiiColumns *columns = user_data;
  Texts *objects = &columns->objects;
  gsize i = 0;

  for (; i < n_fixes && columns->x.n < columns->max_fixes && columns->bytes < SCOII_PAGE_BYTES; i++)
    {
      if (i == 0 && (!objects->n || !g_str_equal (objects->data[objects->n - 1], object)))
        add_text (columns, objects, object);

      guint32 floor = rank_floor (columns, fixes[i].floor) - 1;
      guint32 cell = rank_cell (columns, fixes[i].cell);
      *scoii_vector_push (&columns->object_index) = (guint32)objects->n - 1;
      *scoii_vector_push (&columns->floor_index) = floor;
      *scoii_vector_push (&columns->cell_index) = cell;
      *scoii_vector_push (&columns->time_delta) = fixes[i].time - columns->time;
      *scoii_vector_push (&columns->x) = fixes[i].x;
      *scoii_vector_push (&columns->y) = fixes[i].y;
      columns->time = fixes[i].time;
      columns->bytes += FIX_BYTES;
    }
  publish (columns);
  return i;
}
