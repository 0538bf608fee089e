/* report.c: writes the data in the form that page/report.d.ts describes, and the page around it. */
#include "pictures/report.h"

#include <scoii_page.h>
#include <string.h>

#include "text/append.h"

#define MAX_STEPS 20000

const int scoii_length_bounds[SCOII_N_LENGTH_BOUNDS]
    = { 120, 300, 600, 1200, 1800, 3600, 7200, 14400 };

typedef struct
{
  const ScoiiScene *scene;
  GString *out;
  ScoiiClock clock;
  GArray *buckets; /* of ScoiiFigures: those of a place that has a row in every one */
  ScoiiXY metres;
} Writer;

/* Writes @text, and before it a comma if it follows a value. */
static void
put (Writer *writer, const char *text)
{
  GString *out = writer->out;

  if (out->len > 0 && !strchr ("[{:", out->str[out->len - 1]) && !strchr ("]}", *text))
    g_string_append_c (out, ',');
  g_string_append (out, text);
}

static void
put_text (Writer *writer, const char *key, const char *text)
{
  g_autoptr (GString) json = g_string_new (key);

  scoii_append_json (json, text ?: "");
  put (writer, json->str);
}

/* Writes @value to at most @decimals places. */
static void
put_number (Writer *writer, double value, int decimals)
{
  gint64 scaled = llround (value * pow (10, decimals));

  for (; decimals > 0 && scaled % 10 == 0; decimals--)
    scaled /= 10;
  put (writer, "0");
  g_string_truncate (writer->out, writer->out->len - 1);
  scoii_append_fixed (writer->out, scaled, decimals);
}

static void
put_value (Writer *writer, ScoiiUnit unit, double value)
{
  gboolean small = unit == SCOII_UNIT_RATIO && value > 0 && value < 10;

  put_number (writer, value, small ? MIN (4 - (int)floor (log10 (value)), 15) : 3);
}

/* Positions are metres east and south of the view's north-western corner. */
static void
put_position (Writer *writer, ScoiiXY at)
{
  put_number (writer, (at.x - writer->scene->extent.x0) * writer->metres.x, 2);
  put_number (writer, (writer->scene->extent.y1 - at.y) * writer->metres.y, 2);
}

static void
put_time (Writer *writer, gint64 time)
{
  g_autoptr (GString) text = g_string_new (NULL);

  scoii_append_time (text, &writer->clock, time);
  put_text (writer, "", text->str);
}

static void
put_values (Writer *writer, const ScoiiFigures *figures)
{
  int n = SCOII_N_MEASURES;

  while (n > 0 && figures->values[n - 1] == 0)
    n--;
  if (figures->suppressed)
    put (writer, "-1");
  for (int m = 0; m < n; m++)
    put_value (writer, scoii_measures[m].unit, figures->values[m]);
}

static void
put_scale (Writer *writer, int measure, gboolean bucketed)
{
  g_autoptr (GArray) values = g_array_new (FALSE, FALSE, sizeof (double));
  ScoiiUnit unit = scoii_measures[measure].unit;

  for (guint i = 0; i < writer->scene->places->len; i++)
    {
      const ScoiiScenePlace *place = writer->scene->places->pdata[i];
      guint n = !bucketed ? 1 : place->buckets ? place->buckets->len : 0;

      for (guint b = 0; b < n && !place->passage; b++)
        {
          const ScoiiFigures *figures
              = bucketed ? &g_array_index (place->buckets, ScoiiFigures, b) : &place->total;

          if (figures->values[measure] > 0)
            g_array_append_val (values, figures->values[measure]);
        }
    }
  ScoiiColourScale scale = scoii_colour_scale_of (values, unit, SCOII_PALETTE_COOL);

  put (writer, "[");
  for (guint i = 0; i < scale.n; i++)
    {
      g_autofree char *label = scoii_colour_scale_label (&scale, unit, i);
      g_autofree char *colour = g_strdup_printf ("#%06x", scale.colours[i]);

      put (writer, "{\"from\":");
      put_value (writer, unit, scale.from[i]);
      put_text (writer, "\"label\":", label);
      put_text (writer, "\"colour\":", colour);
      put (writer, "}");
    }
  put (writer, "]");
}

static void
put_measures (Writer *writer)
{
  static const char *const units[] = { "count", "seconds", "ratio" };

  put (writer, "\"measures\":[");
  for (int m = 0; m < SCOII_N_MEASURES; m++)
    {
      put_text (writer, "{\"name\":", scoii_measures[m].name);
      put_text (writer, "\"title\":", scoii_measures[m].title);
      put_text (writer, "\"meaning\":", scoii_measures[m].meaning);
      put_text (writer, "\"unit\":", units[scoii_measures[m].unit]);
      put (writer, scoii_measures[m].needs_visit ? "\"needsVisit\":true" : "\"needsVisit\":false");
      put (writer, "\"totalScale\":");
      put_scale (writer, m, FALSE);
      put (writer, "\"bucketScale\":");
      put_scale (writer, m, TRUE);
      put (writer, "}");
    }
  put (writer, "]");
}

static int
compare_begins (gconstpointer a, gconstpointer b)
{
  const ScoiiFigures *one = a, *other = b;

  return (one->begin > other->begin) - (one->begin < other->begin);
}

static void
put_flows (Writer *writer, const char *key, const GPtrArray *flows, gboolean inward)
{
  put (writer, key);
  for (guint i = 0; flows && i < flows->len; i++)
    {
      const ScoiiFlow *flow = flows->pdata[i];

      put (writer, "[");
      put_number (writer, (inward ? flow->from : flow->to)->index, 0);
      put_number (writer, flow->count, 0);
      put (writer, "]");
    }
  put (writer, "]");
}

static void
put_place (Writer *writer, const ScoiiScenePlace *place, GPtrArray *const flows[2])
{
  g_autofree char *id = scoii_printable (place->id);

  put_text (writer, "{\"id\":", id);
  put_text (writer, "\"name\":", place->title);
  put_text (writer, "\"floor\":", place->floor);
  put_text (writer, "\"category\":", writer->scene->grouped ? "" : place->category);
  put (writer, place->passage ? "\"passage\":true" : "\"passage\":false");
  put (writer, place->wanted ? "\"wanted\":true" : "\"wanted\":false");
  put (writer, "\"total\":[");
  put_values (writer, &place->total);
  put (writer, "],\"rows\":[");
  for (guint i = 0, at = 0; place->buckets && i < place->buckets->len; i++)
    if (g_array_binary_search (writer->buckets, &g_array_index (place->buckets, ScoiiFigures, i),
                               compare_begins, &at))
      {
        put (writer, "[");
        put_number (writer, at, 0);
        put_values (writer, &g_array_index (place->buckets, ScoiiFigures, i));
        put (writer, "]");
      }
  put (writer, "],\"lengths\":[");
  for (guint i = 0; place->visit_lengths && i < place->visit_lengths->len; i++)
    put_number (writer, g_array_index (place->visit_lengths, guint32, i), 0);
  put (writer, "]");
  put_flows (writer, "\"came\":[", place->wanted ? flows[0] : NULL, TRUE);
  put_flows (writer, "\"went\":[", place->wanted ? flows[1] : NULL, FALSE);
  put (writer, "}");
}

static void
put_places (Writer *writer)
{
  const ScoiiScene *scene = writer->scene;
  gsize n = scene->places->len;
  /* For each place, and last for the whole site: the flows into it, and those out of it. */
  g_autofree GPtrArray **flows = g_new0 (GPtrArray *, 2 * n + 2);

  for (guint i = 0; i < scene->flows->len; i++)
    {
      ScoiiFlow *flow = &g_array_index (scene->flows, ScoiiFlow, i);
      gsize ends[] = { 2 * (gsize)flow->to->index, 2 * (gsize)flow->from->index + 1 };

      for (int end = 0; end < 2; end++)
        {
          flows[ends[end]] = flows[ends[end]] ?: g_ptr_array_new ();
          g_ptr_array_add (flows[ends[end]], flow);
        }
    }
  put (writer, "\"places\":[");
  for (gsize i = 0; i < n; i++)
    put_place (writer, scene->places->pdata[i], &flows[2 * i]);
  put (writer, "],\"whole\":");
  if (scene->whole)
    put_place (writer, scene->whole, &flows[2 * n]);
  else
    put (writer, "null");
  for (gsize i = 0; i < 2 * n; i++)
    g_clear_pointer (&flows[i], g_ptr_array_unref);
}

static void
put_shape (Writer *writer, const ScoiiShape *shape)
{
  put_text (writer, "{\"name\":", shape->name);
  put (writer, "\"place\":");
  put_number (writer, shape->place ? (double)shape->place->index : -1, 0);
  put (writer, "\"anchor\":[");
  put_position (writer, shape->anchor);
  put (writer, "],\"rooms\":[");
  for (int i = 0; i < 2; i++)
    {
      const ScoiiRoom *room = i ? &shape->turned : &shape->level;

      put (writer, "[");
      put_number (writer, -room->angle, 3);
      put_number (writer, room->length, 2);
      put_number (writer, room->breadth, 2);
      put (writer, "]");
    }
  put (writer, "],\"rings\":[");
  for (guint r = 0; r < shape->rings->len; r++)
    {
      const GArray *ring = shape->rings->pdata[r];

      put (writer, "[");
      for (guint i = 0; i < ring->len; i++)
        put_position (writer, g_array_index (ring, ScoiiXY, i));
      put (writer, "]");
    }
  put (writer, "]}");
}

static void
put_floors (Writer *writer)
{
  put (writer, "\"floors\":[");
  for (guint f = 0; f < writer->scene->floors->len; f++)
    {
      const ScoiiFloor *floor = writer->scene->floors->pdata[f];

      put_text (writer, "{\"name\":", floor->name);
      put (writer, "\"shapes\":[");
      for (guint i = 0; i < floor->shapes->len; i++)
        put_shape (writer, floor->shapes->pdata[i]);
      put (writer, "]}");
    }
  put (writer, "]");
}

static void
put_replay (Writer *writer)
{
  const ScoiiScene *scene = writer->scene;
  guint stride = scene->steps->len / MAX_STEPS + 1;
  gboolean joined = TRUE;

  put_text (writer, "\"replay\":{\"object\":", scene->objects->pdata[0]);
  put (writer, "\"steps\":[");
  for (guint i = 0; i < scene->steps->len; i++)
    {
      const ScoiiStep *step = &g_array_index (scene->steps, ScoiiStep, i);
      guint floor;

      joined &= step->joined;
      if (i % stride != 0 && i + 1 < scene->steps->len)
        continue;
      put (writer, "[");
      put_time (writer, step->time);
      put_number (writer, g_ptr_array_find (scene->floors, step->floor, &floor) ? floor : -1.0, 0);
      put_position (writer, step->at);
      put (writer, joined ? "1]" : "0]");
      joined = TRUE;
    }
  put (writer, "],\"stays\":[");
  for (guint i = 0; i < scene->stays->len; i++)
    {
      const ScoiiStay *stay = &g_array_index (scene->stays, ScoiiStay, i);

      put (writer, "[");
      put_number (writer, stay->place->index, 0);
      put_time (writer, stay->begin);
      put_time (writer, stay->end);
      put (writer, "]");
    }
  put (writer, "]}");
}

static void
put_report (Writer *writer, int measure)
{
  const ScoiiScene *scene = writer->scene;

  put_text (writer, "{\"site\":", scene->site);
  put_text (writer, "\"period\":", scene->period);
  put_text (writer, "\"lack\":", scene->lack);
  put (writer, "\"notes\":[");
  for (guint i = 0; i < scene->notes->len; i++)
    put_text (writer, "", scene->notes->pdata[i]);
  put_text (writer, "", scene->rule);
  put (writer, "],\"measure\":");
  put_number (writer, measure, 0);
  put (writer, "\"lengthBounds\":[");
  for (int i = 0; i < SCOII_N_LENGTH_BOUNDS; i++)
    put_number (writer, scoii_length_bounds[i], 0);
  put (writer, "],\"buckets\":[");
  for (guint i = 0; writer->buckets && i < writer->buckets->len; i++)
    {
      put (writer, "[");
      put_time (writer, g_array_index (writer->buckets, ScoiiFigures, i).begin);
      put_time (writer, g_array_index (writer->buckets, ScoiiFigures, i).end);
      put (writer, "]");
    }
  put (writer, "]");
  put_measures (writer);
  put_places (writer);
  put_floors (writer);
  if (scene->steps->len > 0)
    put_replay (writer);
  put (writer, "}");
}

/* Returns: (transfer full): the digest by which the page's policy allows @script and no other. */
static char *
hash_script (const char *script)
{
  g_autoptr (GChecksum) checksum = g_checksum_new (G_CHECKSUM_SHA256);
  guint8 digest[32];
  gsize length = sizeof digest;

  g_checksum_update (checksum, (const guchar *)script, -1);
  g_checksum_get_digest (checksum, digest, &length);
  return g_base64_encode (digest, length);
}

/* Returns: (transfer none): the text of a file of page/, which is compiled in. */
static const char *
page_file (const char *path)
{
  g_autoptr (GBytes) bytes = g_resource_lookup_data (scoii_page_get_resource (), path, 0, NULL);

  return g_bytes_get_data (bytes, NULL);
}

GBytes *
scoii_report_write (const ScoiiScene *scene, GTimeZone *zone, int measure)
{
  g_autoptr (GString) data = g_string_new (NULL);
  Writer writer = { scene,
                    data,
                    { .zone = zone },
                    scene->whole ? scene->whole->buckets : NULL,
                    scoii_extent_metres (scene->extent, scene->lonlat) };

  /* A place that is asked for by name gets its empty rows too. */
  for (guint i = 0; !writer.buckets && i < scene->places->len; i++)
    writer.buckets = ((ScoiiScenePlace *)scene->places->pdata[i])->buckets;
  put_report (&writer, measure);

  scoii_page_register_resource ();

  /* With every "<" escaped, users' text cannot end the script element or begin a comment in it. */
  g_auto (GStrv) pieces = g_strsplit (data->str, "<", -1);
  g_autofree char *json = g_strjoinv ("\\u003c", pieces);
  g_autofree char *script
      = g_strconcat (page_file ("/data.js"), page_file ("/map.js"), page_file ("/detail.js"),
                     page_file ("/table.js"), page_file ("/main.js"), NULL);
  g_autofree char *hash = hash_script (script);
  g_autofree char *element = g_strconcat ("<script>", script, "</script>", NULL);
  GString *page = g_string_new (page_file ("/page.html"));

  /* The data goes in last, so that nothing in it is taken for a blank to fill. */
  g_string_replace (page, "@HASH@", hash, 1);
  g_string_replace (page, "/* @STYLE@ */", page_file ("/page.css"), 1);
  g_string_replace (page, "<script></script>", element, 1);
  g_string_replace (page, "\"@DATA@\"", json, 1);
  return g_string_free_to_bytes (page);
}
