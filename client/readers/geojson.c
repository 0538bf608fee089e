#include "readers/geojson.h"

#include <string.h>

#include "readers/formats.h"

#define READ_BYTES (64 << 10)
/* The server's limit of 5 million vertices takes about 1.3 GiB. */
#define MAX_COST ((gsize)1536 << 20)
#define MAX_BYTES (256 << 20)
#define MAX_WHOLE_DIGITS 18
#define RECORD_SEPARATOR '\x1e'

const char *
scoii_json_get_string (const json_t *object, const char *key)
{
  const char *text = json_string_value (json_object_get (object, key));

  return text ? text : "";
}

/* Returns: (transfer full): a language tag in lower case. Chinese gets its script, which is often
 * left for the region to imply. */
static char *
dup_language (const char *tag)
{
  g_autofree char *lower = g_strdelimit (g_ascii_strdown (tag, -1), "_", '-');

  if (!g_regex_match_simple ("^zh(-[a-z]{2})?$", lower, 0, 0))
    return g_steal_pointer (&lower);
  return g_strconcat (g_regex_match_simple ("-(tw|hk|mo)", lower, 0, 0) ? "zh-hant" : "zh-hans",
                      lower + 2, NULL);
}

/* Returns: twice the number of leading subtags that the two share, plus 1 if @key has no more. */
static int
count_shared (const char *key, const char *language)
{
  g_autofree char *a = dup_language (key), *b = dup_language (language);
  g_auto (GStrv) own = g_strsplit (a, "-", -1), wanted = g_strsplit (b, "-", -1);
  int count = 0;

  while (own[count] && wanted[count] && g_str_equal (own[count], wanted[count]))
    count++;
  return 2 * count + (count > 0 && !own[count]);
}

static const json_t *
translate (const json_t *texts, const char *language)
{
  const json_t *best = NULL;
  int best_rank = -1;
  const char *key;
  json_t *text;

  json_object_foreach ((json_t *)texts, key, text)
  {
    int rank = 4 * count_shared (key, language ? language : "") + count_shared (key, "en");

    if (rank > best_rank && (json_is_string (text) || json_is_number (text)))
      {
        best = text;
        best_rank = rank;
      }
  }
  return best;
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

static void
mend_word (ScoiiJsonText *json)
{
  GString *text = json->text;
  gsize start = text->len - json->word;
  const char *word = text->str + start + (text->str[start] == '-');

  if (g_ascii_strcasecmp (word, "NaN") == 0 || g_str_equal (word, "Infinity"))
    g_string_append (g_string_truncate (text, start), "null");
  else if (json->word > MAX_WHOLE_DIGITS && !word[strspn (word, G_CSET_DIGITS)])
    g_string_append_c (g_string_insert_c (text, (gssize)start, '"'), '"');
  json->word = 0;
}

/* Returns: about how many bytes Jansson allocates for what @mark begins. */
static gsize
weigh (char mark)
{
  return mark == '{'                  ? 240
         : mark == '['                ? 150
         : mark == ':'                ? 90
         : mark == ',' || mark == '"' ? 40
                                      : 0;
}

gboolean
scoii_json_text_append (ScoiiJsonText *json, const char *bytes, gsize size, const char *name,
                        GError **error)
{
  if (!json->text && !scoii_check_is_text (bytes, size, name, error))
    return FALSE;
  if (!json->text)
    json->text = g_string_new (NULL);
  for (const char *at = bytes; at < bytes + size; at++)
    {
      if (json->in_string)
        {
          json->in_string = json->escaped || *at != '"';
          json->escaped = !json->escaped && *at == '\\';
        }
      else if (g_ascii_isalnum (*at) || *at == '-' || *at == '+' || *at == '.')
        json->word++;
      else
        {
          if (json->word > 0)
            mend_word (json);
          json->in_string = *at == '"';
          json->cost += weigh (*at);
        }
      g_string_append_c (json->text, *at);
    }
  json->cost += size;
  return (json->cost <= MAX_COST && json->text->len <= MAX_BYTES)
         || scoii_refuse (
             error,
             "%s: it is past the limit of 1.5 GiB of memory to parse, or 256 MiB of text; "
             "leave out what is not a room, or give a file for each floor",
             name);
}

gboolean
scoii_json_text_read (ScoiiJsonText *json, ScoiiInput *input, GError **error)
{
  char block[READ_BYTES];
  gssize count;

  while ((count = scoii_input_read (input, block, sizeof block, error)) >= 0)
    {
      if (!scoii_json_text_append (json, block, (gsize)count, scoii_input_get_name (input), error))
        return FALSE;
      if (count == 0)
        return TRUE;
    }
  return FALSE;
}

void
scoii_json_text_clear (ScoiiJsonText *json)
{
  if (json->text)
    g_string_free (json->text, TRUE);
}

json_t *
scoii_geojson_parse (const ScoiiJsonText *json, const char *name, GError **error)
{
  g_autoptr (json_t) document = json_pack ("{s[]}", "features");
  const char *text = json->text->str;
  gsize size = json->text->len;

  for (gsize at = size >= 3 && memcmp (text, SCOII_BOM, 3) == 0 ? 3 : 0; at < size; at++)
    {
      if (g_ascii_isspace (text[at]) || text[at] == RECORD_SEPARATOR)
        continue;

      json_error_t failure;
      g_autoptr (json_t) value
          = json_loadb (text + at, size - at, JSON_DISABLE_EOF_CHECK | JSON_ALLOW_NUL, &failure);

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
scoii_geojson_load (const char *path, const char *encoding, char *const *layers, GError **error)
{
  g_autoptr (ScoiiInput) input
      = scoii_open_as_text (path, SCOII_WANT_PLAN, encoding, layers, error);
  g_auto (ScoiiJsonText) json = { 0 };

  return input && scoii_json_text_read (&json, input, error)
             ? scoii_geojson_parse (&json, scoii_input_get_name (input), error)
             : NULL;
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
  g_autoptr (json_t) document = scoii_geojson_load (path, NULL, NULL, error);
  g_autoptr (ScoiiDrawnCell) cell = scoii_drawn_cell_new ();
  json_t *features = json_object_get (document, "features");
  const json_t *layers = json_object_get (document, "layers");

  if (!document)
    return NULL;
  for (gsize i = 0; i < json_array_size (layers); i++)
    json_array_extend (features, json_object_get (json_array_get (layers, i), "features"));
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
