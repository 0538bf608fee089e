#include "readers/cell.h"

/* Makes room for one more pointer in a list, doubling it at each power of two. */
#define APPEND(list, count, item)                                                                  \
  G_STMT_START                                                                                     \
  {                                                                                                \
    if (((count) & ((count)-1)) == 0)                                                              \
      (list) = g_realloc_n ((list), MAX (2 * (count), 1), sizeof (gpointer));                      \
    (list)[(count)++] = (item);                                                                    \
  }                                                                                                \
  G_STMT_END

#define MAX_COMPARED 256 /* floors or tags; the server's limits refuse long lists */

static gpointer
new_message (const ProtobufCMessageDescriptor *type)
{
  gpointer message = g_malloc (type->sizeof_message);

  protobuf_c_message_init (type, message);
  return message;
}

ScoiiDrawnCell *
scoii_drawn_cell_new (void)
{
  return new_message (&scoii__v1__cell__descriptor);
}

void
scoii_drawn_cell_free (ScoiiDrawnCell *cell)
{
  scoii__v1__cell__free_unpacked (cell, NULL);
}

void
scoii_drawn_cell_set (char **field, char *text)
{
  if (!text)
    return;
  if (*field != protobuf_c_empty_string)
    g_free (*field);
  *field = text;
}

/* @text: (transfer full). */
static void
add_once (char ***list, size_t *count, char *text)
{
  for (gsize i = 0; i < MIN (*count, MAX_COMPARED); i++)
    if (g_str_equal ((*list)[i], text))
      {
        g_free (text);
        return;
      }
  APPEND (*list, *count, text);
}

void
scoii_drawn_cell_add_floor (ScoiiDrawnCell *cell, const char *floor)
{
  add_once (&cell->floors, &cell->n_floors, g_strdup (floor));
}

void
scoii_drawn_cell_add_tag (ScoiiDrawnCell *cell, const char *key, const char *value)
{
  if (*key)
    add_once (&cell->tags, &cell->n_tags, g_strjoin ("=", key, value, NULL));
}

double *
scoii_drawn_cell_add_ring (ScoiiDrawnCell *cell, gboolean hole, gsize n_points)
{
  Scoii__V1__Ring *ring = new_message (&scoii__v1__ring__descriptor);

  if (!hole)
    APPEND (cell->polygons, cell->n_polygons, new_message (&scoii__v1__polygon__descriptor));

  Scoii__V1__Polygon *polygon = cell->polygons[cell->n_polygons - 1];

  APPEND (polygon->rings, polygon->n_rings, ring);
  ring->n_xy = 2 * n_points;
  return ring->xy = g_new0 (double, ring->n_xy);
}

void
scoii_drawn_cell_each_vertex (const ScoiiDrawnCell *cell,
                              void (*visit) (double *xy, gpointer user_data), gpointer user_data)
{
  for (gsize p = 0; p < cell->n_polygons; p++)
    for (gsize r = 0; r < cell->polygons[p]->n_rings; r++)
      for (gsize i = 0; i + 1 < cell->polygons[p]->rings[r]->n_xy; i += 2)
        visit (cell->polygons[p]->rings[r]->xy + i, user_data);
}

static void
widen (double *xy, gpointer user_data)
{
  ScoiiBounds *b = user_data;

  *b = (ScoiiBounds){ MIN (b->x0, xy[0]), MIN (b->y0, xy[1]), MAX (b->x1, xy[0]),
                      MAX (b->y1, xy[1]) };
}

void
scoii_drawn_cell_measure (const ScoiiDrawnCell *cell, ScoiiBounds *bounds)
{
  scoii_drawn_cell_each_vertex (cell, widen, bounds);
}

static int
compare_doubles (gconstpointer a, gconstpointer b)
{
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void
cross_ring (const Scoii__V1__Ring *ring, double y, GArray *crossings)
{
  for (gsize i = 0; i + 1 < ring->n_xy; i += 2)
    {
      const double *a = ring->xy + i, *b = ring->xy + (i + 3 < ring->n_xy ? i + 2 : 0);

      if ((a[1] > y) == (b[1] > y))
        continue;

      double x = a[0] + (y - a[1]) / (b[1] - a[1]) * (b[0] - a[0]);

      g_array_append_val (crossings, x);
    }
}

GArray *
scoii_drawn_cell_cross (const ScoiiDrawnCell *cell, double y)
{
  GArray *crossings = g_array_new (FALSE, FALSE, sizeof (double));

  for (gsize p = 0; p < cell->n_polygons; p++)
    for (gsize r = 0; r < cell->polygons[p]->n_rings; r++)
      cross_ring (cell->polygons[p]->rings[r], y, crossings);
  g_array_sort (crossings, compare_doubles);
  return crossings;
}

void
scoii_drawn_cell_find_point (const ScoiiDrawnCell *cell, double along, double up, double *xy)
{
  ScoiiDrawnCell part = *cell;
  ScoiiBounds bounds = SCOII_NO_BOUNDS;
  double widest = 0;

  /* A line through the whole cell might pass between its parts. */
  part.n_polygons = MIN (cell->n_polygons, 1);
  scoii_drawn_cell_measure (&part, &bounds);
  xy[0] = bounds.x0;
  xy[1] = bounds.y0 * (1 - up) + bounds.y1 * up;

  g_autoptr (GArray) crossings = scoii_drawn_cell_cross (&part, xy[1]);

  for (guint i = 0; i + 1 < crossings->len; i += 2)
    {
      const double *x = &g_array_index (crossings, double, i);

      if (x[1] - x[0] > widest)
        {
          widest = x[1] - x[0];
          xy[0] = x[0] + along * widest;
        }
    }
}
