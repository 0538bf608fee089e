/* codec.c: a plan's stored form, which is also how it lies in memory. All is little-endian:
 *   the header; a record for each cell; a word for each ring, which is twice its vertices, plus one
 *   for a hole; the vertices; and each cell's id, name, category, floors and tags, ending in NUL.
 */
#include <string.h>

#include "plan/plan-private.h"

#define FORMAT 1

typedef struct
{
  guint32 format, coordinates, n_cells, n_rings, n_points, n_text;
} Header;

typedef struct
{
  ScoiiCellRecord *records;
  guint32 *rings, *rings_end;
  ScoiiPoint *points, *points_end;
  char *text, *text_end;
} Sections;

G_STATIC_ASSERT (G_BYTE_ORDER == G_LITTLE_ENDIAN);
G_STATIC_ASSERT (sizeof (Header) == 24 && sizeof (ScoiiCellRecord) == 32);

static gsize
stored_size (const Header *header)
{
  return sizeof *header + header->n_cells * sizeof (ScoiiCellRecord)
         + header->n_rings * sizeof (guint32) + header->n_points * sizeof (ScoiiPoint)
         + header->n_text;
}

static Sections
find_sections (Header *header)
{
  Sections s = { .records = (ScoiiCellRecord *)(header + 1) };

  s.rings = (guint32 *)(s.records + header->n_cells);
  s.rings_end = s.rings + header->n_rings;
  s.points = (ScoiiPoint *)s.rings_end;
  s.points_end = s.points + header->n_points;
  s.text = (char *)s.points_end;
  s.text_end = s.text + header->n_text;
  return s;
}

/* Returns: how many there were. */
static guint32
append_texts (GString *text, const char *const *list)
{
  guint32 n = 0;

  for (; list[n]; n++)
    g_string_append_len (text, list[n], (gssize)strlen (list[n]) + 1);
  return n;
}

ScoiiPlan *
scoii_plan_pack (ScoiiCoordinates coordinates, const ScoiiCell *cells, guint32 n_cells)
{
  ScoiiPlan *plan = g_atomic_rc_box_new0 (ScoiiPlan);
  Header header = { .format = FORMAT, .coordinates = coordinates, .n_cells = n_cells };
  g_autoptr (GString) text = g_string_new (NULL);
  g_autofree ScoiiCellRecord *records = g_new0 (ScoiiCellRecord, n_cells);

  for (guint32 i = 0; i < n_cells; i++)
    {
      append_texts (text, (const char *[]){ cells[i].id, cells[i].name, cells[i].category, NULL });
      records[i].n_floors = append_texts (text, cells[i].floors);
      records[i].n_tags = append_texts (text, cells[i].tags);
      records[i].n_rings = cells[i].shape.n_rings;
      header.n_rings += cells[i].shape.n_rings;
      header.n_points += (guint32)scoii_shape_count_vertices (cells[i].shape);
    }
  header.n_text = (guint32)text->len;
  plan->stored_size = stored_size (&header);
  plan->stored = g_malloc (plan->stored_size);

  Sections s = find_sections (memcpy (plan->stored, &header, sizeof header));
  memcpy (s.text, text->str, text->len);
  for (guint32 i = 0; i < n_cells; i++)
    {
      s.records[i] = records[i];
      for (guint32 r = 0; r < records[i].n_rings; r++)
        {
          const ScoiiRing *ring = &cells[i].shape.rings[r];

          *s.rings++ = ring->n_points << 1 | !!ring->hole;
          s.points = mempcpy (s.points, ring->points, ring->n_points * sizeof (ScoiiPoint));
        }
    }
  return plan;
}

static gboolean
take_texts (Sections *s, const char **list, guint32 n)
{
  for (guint32 i = 0; i < n; i++)
    {
      const char *end;

      g_utf8_validate_len (s->text, (gsize)(s->text_end - s->text), &end);
      if (end == s->text_end || *end != '\0')
        return FALSE;
      list[i] = s->text;
      s->text += end - s->text + 1;
    }
  return TRUE;
}

static gboolean
take_rings (Sections *s, ScoiiRing *rings, guint32 n)
{
  if (n == 0 || n > s->rings_end - s->rings)
    return FALSE;
  for (guint32 i = 0; i < n; i++, s->rings++)
    {
      rings[i] = (ScoiiRing){ s->points, *s->rings >> 1, (*s->rings & 1) != 0 };
      if (rings[i].n_points < 3 || rings[i].n_points > s->points_end - s->points)
        return FALSE;
      s->points += rings[i].n_points;
    }
  return !rings[0].hole;
}

static gboolean
take_cells (ScoiiPlan *plan, Sections *s)
{
  ScoiiBox extent = scoii_geo_extent (plan->coordinates);
  const char **list = plan->lists;
  ScoiiRing *rings = plan->rings;

  for (guint32 i = 0; i < plan->n_cells; i++)
    {
      const ScoiiCellRecord *record = &plan->records[i];
      const char **tags = list + record->n_floors + 1, *words[3];

      if (!take_texts (s, words, 3) || !take_texts (s, list, record->n_floors)
          || !take_texts (s, tags, record->n_tags) || !take_rings (s, rings, record->n_rings)
          || strcmp (i > 0 ? plan->cells[i - 1].id : "", words[0]) >= 0)
        return FALSE;
      plan->cells[i]
          = (ScoiiCell){ words[0], words[1], words[2], list, tags, { rings, record->n_rings } };
      plan->boxes[i] = scoii_shape_get_box (plan->cells[i].shape);
      if (!scoii_box_contains (extent, plan->boxes[i]))
        return FALSE;
      list = tags + record->n_tags + 1;
      rings += record->n_rings;
    }
  return s->text == s->text_end && s->rings == s->rings_end && s->points == s->points_end;
}

static gboolean
unpack (ScoiiPlan *plan)
{
  Header *header = (Header *)plan->stored;

  if (plan->stored_size < sizeof *header || header->format != FORMAT
      || header->coordinates > SCOII_LONLAT || stored_size (header) != plan->stored_size)
    return FALSE;

  Sections s = find_sections (header);
  plan->coordinates = header->coordinates;
  plan->n_cells = header->n_cells;
  plan->records = s.records;
  for (const ScoiiCellRecord *r = s.records; r != s.records + plan->n_cells; r++)
    {
      if (r->n_floors == 0 || r->point_floor > r->n_floors || !(r->area >= 0))
        return FALSE;
      plan->n_listed += (gsize)r->n_floors + r->n_tags + 2;
    }
  if (plan->n_listed > header->n_text)
    return FALSE;
  plan->cells = g_new (ScoiiCell, plan->n_cells);
  plan->boxes = g_new (ScoiiBox, plan->n_cells);
  plan->rings = g_new (ScoiiRing, header->n_rings);
  plan->lists = g_new0 (const char *, plan->n_listed);
  return take_cells (plan, &s);
}

gboolean
scoii_plan_unpack (ScoiiPlan *plan, GError **error)
{
  return unpack (plan) || scoii_fail (error, SCOII_ERROR_DAMAGED, "the stored plan makes no sense");
}

GBytes *
scoii_plan_encode (const ScoiiPlan *plan)
{
  return g_bytes_new (plan->stored, plan->stored_size);
}

ScoiiPlan *
scoii_plan_decode (GBytes *bytes, GError **error)
{
  g_autoptr (ScoiiPlan) plan = g_atomic_rc_box_new0 (ScoiiPlan);
  g_autoptr (GError) cause = NULL;
  const void *data = g_bytes_get_data (bytes, &plan->stored_size);

  plan->stored = g_memdup2 (data, plan->stored_size);
  if (!scoii_plan_unpack (plan, &cause) || !scoii_plan_index (plan, &cause))
    {
      scoii_fail (error, SCOII_ERROR_DAMAGED, "%s", cause->message);
      return NULL;
    }
  scoii_plan_find_passages (plan);
  return g_steal_pointer (&plan);
}
