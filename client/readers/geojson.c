#include "readers/geojson.h"

#include <string.h>

#define READ_BYTES (1 << 20)
#define MAX_BYTES (1 << 30)
#define RECORD_SEPARATOR '\x1e'

const char *
scoii_json_get_string (const json_t *object, const char *key)
{
  const char *text = json_string_value (json_object_get (object, key));

  return text ? text : "";
}

static const json_t *
translate (const json_t *texts, const char *language)
{
  const json_t *text = language ? json_object_get (texts, language) : NULL;

  if (!json_is_string (text))
    text = json_object_get (texts, "en");
  return json_is_string (text) ? text : json_object_iter_value (json_object_iter ((json_t *)texts));
}

char *
scoii_json_dup_text (const json_t *value, const char *language)
{
  char number[G_ASCII_DTOSTR_BUF_SIZE];

  if (json_is_object (value))
    value = translate (value, language);
  if (json_is_string (value))
    return g_strstrip (g_strdup (json_string_value (value)));
  if (json_is_integer (value))
    return g_strdup_printf ("%" JSON_INTEGER_FORMAT, json_integer_value (value));
  if (json_is_real (value))
    return g_strdup (g_ascii_formatd (number, sizeof number, "%.15g", json_real_value (value) + 0));
  return json_is_boolean (value) ? g_strdup (json_is_true (value) ? "true" : "false") : NULL;
}

/* Adds the features of @value to @document. Returns: FALSE if it is not GeoJSON. */
static gboolean
merge (json_t *document, json_t *value)
{
  json_t *features = json_object_get (document, "features");
  json_t *more = json_is_array (value) ? value : json_object_get (value, "features");

  if (json_is_array (more))
    {
      json_object_update_missing (document, value);
      return json_array_extend (features, more) == 0;
    }
  if (json_object_get (value, "geometry"))
    return json_array_append (features, value) == 0;
  return (json_object_get (value, "coordinates") || json_object_get (value, "geometries"))
         && json_array_append_new (features, json_pack ("{sO}", "geometry", value)) == 0;
}

static gboolean
fail_to_parse (const char *text, gsize size, gsize start, const json_error_t *failure,
               const char *name, GError **error)
{
  int line = failure->line;

  if (!g_utf8_validate_len (text, size, NULL))
    return scoii_refuse (error, "%s: " SCOII_NOT_UTF8, name);
  for (gsize i = 0; i < start; i++)
    line += text[i] == '\n';
  return scoii_refuse (error, "%s:%d: this is not GeoJSON: %s", name, line, failure->text);
}

json_t *
scoii_geojson_parse (GBytes *bytes, const char *name, GError **error)
{
  g_autoptr (json_t) document = json_pack ("{s[]}", "features");
  gsize size;
  const char *text = g_bytes_get_data (bytes, &size);

  for (gsize at = size >= 3 && memcmp (text, SCOII_BOM, 3) == 0 ? 3 : 0; at < size; at++)
    {
      if (g_ascii_isspace (text[at]) || text[at] == RECORD_SEPARATOR)
        continue;

      json_error_t failure;
      g_autoptr (json_t) value
          = json_loadb (text + at, size - at, JSON_DISABLE_EOF_CHECK, &failure);

      if (!value)
        {
          fail_to_parse (text, size, at, &failure, name, error);
          return NULL;
        }
      if (!merge (document, value))
        {
          scoii_refuse (error, "%s: this JSON is not GeoJSON: it has no \"features\"", name);
          return NULL;
        }
      at += (gsize)failure.position - 1;
    }
  return g_steal_pointer (&document);
}

json_t *
scoii_geojson_load (const char *path, const char *encoding, GError **error)
{
  g_autoptr (ScoiiInput) input = scoii_input_open (path, encoding, error);
  g_autoptr (GByteArray) text = g_byte_array_new ();
  gssize count = input ? 1 : -1;

  while (count > 0 && text->len <= MAX_BYTES)
    {
      guint length = text->len;

      g_byte_array_set_size (text, length + READ_BYTES);
      count = scoii_input_read (input, (char *)text->data + length, READ_BYTES, error);
      g_byte_array_set_size (text, length + (guint)MAX (count, 0));
    }
  if (count > 0)
    scoii_refuse (error, "%s: the file is over 1 GiB", scoii_input_get_name (input));
  if (count != 0)
    return NULL;

  g_autoptr (GBytes) bytes = g_byte_array_free_to_bytes (g_steal_pointer (&text));

  return scoii_geojson_parse (bytes, scoii_input_get_name (input), error);
}

static gboolean
add_ring (const json_t *points, gboolean hole, ScoiiDrawnCell *cell)
{
  double *xy = scoii_drawn_cell_add_ring (cell, hole, json_array_size (points));

  for (gsize i = 0; i < 2 * json_array_size (points); i++)
    {
      const json_t *number = json_array_get (json_array_get (points, i / 2), i % 2);

      if (!json_is_number (number))
        return FALSE;
      xy[i] = json_number_value (number);
    }
  return json_is_array (points);
}

static gboolean
add_polygon (const json_t *rings, ScoiiDrawnCell *cell)
{
  for (gsize i = 0; i < json_array_size (rings); i++)
    if (!add_ring (json_array_get (rings, i), i > 0, cell))
      return FALSE;
  return json_is_array (rings);
}

static gboolean
is_closed (const json_t *points)
{
  gsize count = json_array_size (points);

  return count >= 4 && json_equal (json_array_get (points, 0), json_array_get (points, count - 1));
}

/* NOLINTBEGIN(misc-no-recursion): Jansson limits the depth. */
gboolean
scoii_geojson_add_polygons (const json_t *geometry, gboolean closed_lines, ScoiiDrawnCell *cell,
                            GError **error)
{
  const char *type = scoii_json_get_string (geometry, "type");
  const json_t *coordinates = json_object_get (geometry, "coordinates");
  const json_t *members = json_object_get (geometry, "geometries");
  gboolean ok = TRUE;

  for (gsize i = 0; i < json_array_size (members); i++)
    if (!scoii_geojson_add_polygons (json_array_get (members, i), closed_lines, cell, error))
      return FALSE;

  if (g_ascii_strcasecmp (type, "Polygon") == 0)
    ok = add_polygon (coordinates, cell);
  else if (g_ascii_strcasecmp (type, "MultiPolygon") == 0)
    {
      ok = json_is_array (coordinates);
      for (gsize i = 0; ok && i < json_array_size (coordinates); i++)
        ok = add_polygon (json_array_get (coordinates, i), cell);
    }
  else if (closed_lines && g_str_equal (type, "LineString") && is_closed (coordinates))
    ok = add_ring (coordinates, FALSE, cell);
  return ok
         || scoii_refuse (error, "the coordinates of its %s are not rings of [x, y] numbers", type);
}
/* NOLINTEND(misc-no-recursion) */

ScoiiDrawnCell *
scoii_geojson_load_shape (const char *path, GError **error)
{
  g_autoptr (json_t) document = scoii_geojson_load (path, NULL, error);
  g_autoptr (ScoiiDrawnCell) cell = scoii_drawn_cell_new ();
  const json_t *features = json_object_get (document, "features");

  if (!document)
    return NULL;
  for (gsize i = 0; i < json_array_size (features); i++)
    if (!scoii_geojson_add_polygons (json_object_get (json_array_get (features, i), "geometry"),
                                     FALSE, cell, error))
      {
        g_prefix_error (error, "%s: feature %zu: ", path, i + 1);
        return NULL;
      }
  if (cell->n_polygons > 0)
    return g_steal_pointer (&cell);
  scoii_refuse (error, "%s: there is no polygon in it", path);
  return NULL;
}
