#include "writers/features.h"

#include <errno.h>
#include <math.h>

#include "readers/crs.h"
#include "readers/site-units.h"
#include "text/append.h"
#include "text/say.h"

#define FLUSH_BYTES (64 << 10)
/* MF-JSON lists a path's times and then its points, so one of the lists has to be held. */
#define MAX_FIXES_IN_PATH 10000

/* The site's numbers, times 10 to the power of their decimals. */
typedef struct
{
  gint64 x, y;
} FixedPoint;

/* The MF-JSON feature that is being gathered. */
typedef struct
{
  GString *object, *floor, *times, *points, *accuracies;
  gboolean has_accuracy;
  guint n_fixes;
  gint64 last_time;
} OpenPath;

struct ScoiiFeatureWriter
{
  FILE *file;
  ScoiiFeatureOptions options;
  ScoiiSiteUnits units;
  ScoiiClock clock;
  GString *out;
  gboolean any;
  GHashTable *places; /* a FixedPoint, by cell id */
  OpenPath path;
};

ScoiiFeatureWriter *
scoii_feature_writer_new (FILE *file, const ScoiiFeatureOptions *options)
{
  const Scoii__V1__SiteConfig *site = options->site;
  gboolean lonlat = site->coordinates == SCOII__V1__COORDINATES__COORDINATES_LONLAT;
  ScoiiFeatureWriter *writer = g_new (ScoiiFeatureWriter, 1);

  *writer = (ScoiiFeatureWriter){
    .file = file,
    .options = *options,
    .units = scoii_site_units_of (site->coordinates, site->projection),
    .clock = { .zone = options->zone },
    .out = g_string_new ("{\"type\":\"FeatureCollection\","),
    .places = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free),
    .path = { .object = g_string_new (NULL),
              .floor = g_string_new (NULL),
              .times = g_string_new (NULL),
              .points = g_string_new (NULL),
              .accuracies = g_string_new (NULL) },
  };
  if (!lonlat || options->is_plan)
    {
      g_string_append_printf (writer->out, "\"crs\":{\"type\":\"%s\",\"properties\":{\"name\":",
                              options->moving ? "Name" : "name");
      scoii_append_json (writer->out, lonlat             ? "urn:ogc:def:crs:OGC:1.3:CRS84"
                                      : site->projection ? site->projection->crs
                                                         : SCOII_LOCAL_CRS);
      g_string_append (writer->out, "}},");
    }
  g_string_append (writer->out, "\"features\":[");
  return writer;
}

void
scoii_feature_writer_free (ScoiiFeatureWriter *writer)
{
  g_string_free (writer->out, TRUE);
  g_string_free (writer->path.object, TRUE);
  g_string_free (writer->path.floor, TRUE);
  g_string_free (writer->path.times, TRUE);
  g_string_free (writer->path.points, TRUE);
  g_string_free (writer->path.accuracies, TRUE);
  g_hash_table_unref (writer->places);
  g_free (writer);
}

static FixedPoint
round_point (const ScoiiFeatureWriter *writer, const double *xy)
{
  double scale = pow (10, writer->units.decimals);

  return (FixedPoint){ llrint (xy[0] * scale), llrint (xy[1] * scale) };
}

static inline FixedPoint
get_point (const ScoiiFeatureWriter *writer, const ScoiiFixCursor *fix)
{
  return (FixedPoint){ scoii_site_units_to_fixed (&writer->units, 0, fix->x),
                       scoii_site_units_to_fixed (&writer->units, 1, fix->y) };
}

void
scoii_feature_writer_learn_cell (ScoiiFeatureWriter *writer, const ScoiiDrawnCell *cell)
{
  double xy[2];

  scoii_drawn_cell_find_point (cell, 0.5, 0.5, xy);

  FixedPoint point = round_point (writer, xy);

  g_hash_table_insert (writer->places, g_strdup (cell->id), g_memdup2 (&point, sizeof point));
}

static inline void
append (GString *out, const char *text)
{
  scoii_append_bytes (out, text, strlen (text));
}

static inline void
append_text (GString *out, const char *before, const char *text)
{
  append (out, before);
  scoii_append_json (out, text);
}

static inline void
append_time (ScoiiFeatureWriter *writer, GString *out, const char *before, gint64 time)
{
  append (out, before);
  append (out, "\"");
  scoii_append_time (out, &writer->clock, time);
  append (out, "\"");
}

static inline void
append_point (const ScoiiFeatureWriter *writer, GString *out, const char *before, FixedPoint point)
{
  append (out, before);
  append (out, "[");
  scoii_append_fixed (out, point.x, writer->units.decimals);
  append (out, ",");
  scoii_append_fixed (out, point.y, writer->units.decimals);
  append (out, "]");
}

static void
append_list (GString *out, const char *before, char *const *texts, gsize n)
{
  append (out, before);
  append (out, "[");
  for (gsize i = 0; i < n; i++)
    append_text (out, i ? "," : "", texts[i]);
  append (out, "]");
}

static void
begin_properties (ScoiiFeatureWriter *writer)
{
  append (writer->out, writer->any ? ",\n" : "\n");
  append (writer->out, "{\"type\":\"Feature\",\"properties\":{");
  writer->any = TRUE;
}

static void
begin_feature (ScoiiFeatureWriter *writer, const char *object, const char *floor)
{
  begin_properties (writer);
  append_text (writer->out, "\"object\":", object);
  append_text (writer->out, ",\"floor\":", floor);
}

static void
end_at_point (ScoiiFeatureWriter *writer, FixedPoint point)
{
  append_point (writer, writer->out, "},\"geometry\":{\"type\":\"Point\",\"coordinates\":", point);
  append (writer->out, "}}");
}

static void
extend_path (ScoiiFeatureWriter *writer, gint64 time, FixedPoint point, guint32 accuracy_cm)
{
  OpenPath *path = &writer->path;
  const char *before = path->n_fixes++ ? "," : "";

  append_time (writer, path->times, before, time);
  append_point (writer, path->points, before, point);
  append (path->accuracies, before);
  if (accuracy_cm)
    scoii_append_fixed (path->accuracies, accuracy_cm, 2);
  else
    append (path->accuracies, "null");
  path->has_accuracy |= accuracy_cm > 0;
  path->last_time = time;
}

static void
repeat_item (GString *list)
{
  g_autofree char *item = g_strdup (list->str);

  g_string_append_printf (list, ",%s", item);
}

static void
end_with_path (ScoiiFeatureWriter *writer, const char *interpolation)
{
  OpenPath *path = &writer->path;

  /* MF-JSON's schema and MovingPandas need two instants. A lone one is repeated a microsecond
   * later, which is the same fix when it is loaded again. */
  if (path->n_fixes == 1)
    {
      repeat_item (path->times);
      repeat_item (path->points);
      repeat_item (path->accuracies);
      g_string_insert (path->times, strrchr (path->times->str, '.') + 4 - path->times->str, "001");
    }
  g_string_append_printf (writer->out,
                          "},\"temporalGeometry\":{\"type\":\"MovingPoint\",\"datetimes\":[%s],"
                          "\"coordinates\":[%s],\"interpolation\":\"%s\"}",
                          path->times->str, path->points->str,
                          path->n_fixes > 1 ? interpolation : "Discrete");
  if (path->has_accuracy)
    g_string_append_printf (writer->out,
                            ",\"temporalProperties\":[{\"datetimes\":[%s],\"accuracy\":{\"type\":"
                            "\"Measure\",\"form\":\"MTR\",\"values\":[%s]}}]",
                            path->times->str, path->accuracies->str);
  append (writer->out, "}");
  g_string_truncate (path->times, 0);
  g_string_truncate (path->points, 0);
  g_string_truncate (path->accuracies, 0);
  path->n_fixes = 0;
  path->has_accuracy = FALSE;
}

static void
write_path (ScoiiFeatureWriter *writer)
{
  const OpenPath *path = &writer->path;

  if (path->n_fixes == 0)
    return;
  begin_feature (writer, path->object->str, path->floor->str);
  end_with_path (writer, path->object->len > 0 ? "Linear" : "Discrete");
}

static gboolean
flush (ScoiiFeatureWriter *writer, gsize from_bytes, GError **error)
{
  if (writer->out->len < from_bytes)
    return TRUE;
  if (fwrite (writer->out->str, writer->out->len, 1, writer->file) != 1 || fflush (writer->file))
    return scoii_refuse (error, "cannot write the results: %s", g_strerror (errno));
  g_string_truncate (writer->out, 0);
  return TRUE;
}

static void
add_to_path (ScoiiFeatureWriter *writer, const ScoiiFixCursor *fix)
{
  OpenPath *path = &writer->path;

  if (path->n_fixes == MAX_FIXES_IN_PATH || fix->time <= path->last_time
      || fix->time - path->last_time > writer->options.max_gap
      || !g_str_equal (fix->object, path->object->str)
      || !g_str_equal (fix->floor, path->floor->str))
    write_path (writer);
  if (path->n_fixes == 0)
    {
      g_string_assign (path->object, fix->object);
      g_string_assign (path->floor, fix->floor);
    }
  extend_path (writer, fix->time, get_point (writer, fix), fix->accuracy_cm);
}

gboolean
scoii_feature_writer_add_fix (ScoiiFeatureWriter *writer, const ScoiiFixCursor *fix, GError **error)
{
  if (writer->options.moving)
    add_to_path (writer, fix);
  else
    {
      begin_feature (writer, fix->object, fix->floor);
      append_time (writer, writer->out, ",\"time\":", fix->time);
      append_text (writer->out, ",\"cell\":", fix->cell);
      append_text (writer->out, ",\"name\":", fix->cell_name);
      if (fix->accuracy_cm)
        scoii_append_fixed (g_string_append (writer->out, ",\"accuracy\":"), fix->accuracy_cm, 2);
      end_at_point (writer, get_point (writer, fix));
    }
  return flush (writer, FLUSH_BYTES, error);
}

gboolean
scoii_feature_writer_add_stop (ScoiiFeatureWriter *writer, const Scoii__V1__Stop *stop,
                               GError **error)
{
  const FixedPoint *place = g_hash_table_lookup (writer->places, stop->cell);
  gint64 begin = scoii_timestamp_ms (stop->begin), end = scoii_timestamp_ms (stop->end);
  GString *out = writer->out;

  if (!place)
    return scoii_refuse (error, "the plan was replaced during the export; run it again");
  begin_feature (writer, stop->object, stop->floor);
  append_text (out, ",\"cell\":", stop->cell);
  append_text (out, ",\"name\":", stop->name);
  append_text (out, ",\"category\":", stop->category);
  append_list (out, ",\"tags\":", stop->tags, stop->n_tags);
  append_time (writer, out, ",\"begin\":", begin);
  append_time (writer, out, ",\"end\":", end);
  append (out, ",\"duration_s\":");
  scoii_append_fixed (out, end - begin, 3);
  append_text (out, ",\"ended\":", scoii_ending_name (stop->ended));
  if (writer->options.moving)
    {
      extend_path (writer, begin, *place, 0);
      if (end > begin)
        extend_path (writer, end, *place, 0);
      end_with_path (writer, "Step");
    }
  else
    end_at_point (writer, *place);
  return flush (writer, FLUSH_BYTES, error);
}

/* GeoJSON repeats a ring's first vertex at its end. */
static void
append_ring (ScoiiFeatureWriter *writer, const char *before, const Scoii__V1__Ring *ring)
{
  gsize count = ring->n_xy / 2;
  gboolean closed = count > 1 && ring->xy[0] == ring->xy[2 * count - 2]
                    && ring->xy[1] == ring->xy[2 * count - 1];

  append (writer->out, before);
  for (gsize i = 0; count > 0 && i < count + !closed; i++)
    append_point (writer, writer->out, i ? "," : "",
                  round_point (writer, ring->xy + 2 * (i % count)));
  append (writer->out, "]");
}

gboolean
scoii_feature_writer_add_cell (ScoiiFeatureWriter *writer, const ScoiiDrawnCell *cell,
                               GError **error)
{
  GString *out = writer->out;

  begin_properties (writer);
  append_text (out, "\"id\":", cell->id);
  append_text (out, ",\"name\":", cell->name);
  if (cell->n_floors == 1 && !strchr (cell->floors[0], ';'))
    append_text (out, ",\"floor\":", cell->floors[0]);
  else
    append_list (out, ",\"floor\":", cell->floors, cell->n_floors);
  append_text (out, ",\"category\":", cell->category);
  append_list (out, ",\"tags\":", cell->tags, cell->n_tags);
  append (out, "},\"geometry\":{\"type\":\"MultiPolygon\",\"coordinates\":[");
  for (gsize p = 0; p < cell->n_polygons; p++)
    {
      append (out, p ? ",[" : "[");
      for (gsize r = 0; r < cell->polygons[p]->n_rings; r++)
        append_ring (writer, r ? ",[" : "[", cell->polygons[p]->rings[r]);
      append (out, "]");
    }
  append (out, "]}}");
  return flush (writer, FLUSH_BYTES, error);
}

gboolean
scoii_feature_writer_finish (ScoiiFeatureWriter *writer, GError **error)
{
  write_path (writer);
  append (writer->out, "\n]}\n");
  return flush (writer, 0, error);
}
