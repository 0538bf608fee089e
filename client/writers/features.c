#include "writers/features.h"

#include <errno.h>
#include <math.h>

#include "text/append.h"
#include "text/say.h"

#define FLUSH_BYTES (64 << 10)
/* MF-JSON lists a path's times and then its points, so one of the lists has to be held. */
#define MAX_FIXES_IN_PATH 10000

/* Without this, readers take the numbers for degrees. */
#define LOCAL_METRES "\"LOCAL_CS[\\\"site\\\",UNIT[\\\"metre\\\",1]]\""

typedef struct
{
  gint64 x, y;
} Point;

/* The MF-JSON feature that is being gathered. */
typedef struct
{
  GString *object, *floor, *times, *points;
  guint n_fixes;
  gint64 last_time;
} Path;

struct ScoiiFeatureWriter
{
  FILE *file;
  ScoiiFeatureOptions options;
  int decimals;
  ScoiiClock clock;
  GString *out;
  gboolean any;
  GHashTable *places; /* a Point, by cell id */
  Path path;
};

ScoiiFeatureWriter *
scoii_feature_writer_new (FILE *file, const ScoiiFeatureOptions *options)
{
  ScoiiFeatureWriter *writer = g_new (ScoiiFeatureWriter, 1);

  *writer = (ScoiiFeatureWriter){
    .file = file,
    .options = *options,
    .decimals = options->lonlat ? 7 : 3,
    .clock = { .zone = options->zone },
    .out = g_string_new ("{\"type\":\"FeatureCollection\","),
    .places = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free),
    .path = { .object = g_string_new (NULL),
              .floor = g_string_new (NULL),
              .times = g_string_new (NULL),
              .points = g_string_new (NULL) },
  };
  if (!options->lonlat)
    g_string_append_printf (writer->out,
                            "\"crs\":{\"type\":\"%s\",\"properties\":{\"name\":" LOCAL_METRES "}},",
                            options->moving ? "Name" : "name");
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
  g_hash_table_unref (writer->places);
  g_free (writer);
}

void
scoii_feature_writer_learn_cell (ScoiiFeatureWriter *writer, const ScoiiDrawnCell *cell)
{
  double xy[2], scale = pow (10, writer->decimals);

  scoii_drawn_cell_find_point (cell, 0.5, 0.5, xy);

  Point point = { llrint (xy[0] * scale), llrint (xy[1] * scale) };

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
append_point (const ScoiiFeatureWriter *writer, GString *out, const char *before, Point point)
{
  append (out, before);
  append (out, "[");
  scoii_append_fixed (out, point.x, writer->decimals);
  append (out, ",");
  scoii_append_fixed (out, point.y, writer->decimals);
  append (out, "]");
}

static void
begin_feature (ScoiiFeatureWriter *writer, const char *object, const char *floor)
{
  append (writer->out, writer->any ? ",\n" : "\n");
  append_text (writer->out, "{\"type\":\"Feature\",\"properties\":{\"object\":", object);
  append_text (writer->out, ",\"floor\":", floor);
  writer->any = TRUE;
}

static void
end_at_point (ScoiiFeatureWriter *writer, Point point)
{
  append_point (writer, writer->out, "},\"geometry\":{\"type\":\"Point\",\"coordinates\":", point);
  append (writer->out, "}}");
}

static void
extend_path (ScoiiFeatureWriter *writer, gint64 time, Point point)
{
  Path *path = &writer->path;
  const char *before = path->n_fixes++ ? "," : "";

  append_time (writer, path->times, before, time);
  append_point (writer, path->points, before, point);
  path->last_time = time;
}

static void
end_with_path (ScoiiFeatureWriter *writer, const char *interpolation)
{
  Path *path = &writer->path;

  g_string_append_printf (writer->out,
                          "},\"temporalGeometry\":{\"type\":\"MovingPoint\",\"datetimes\":[%s],"
                          "\"coordinates\":[%s],\"interpolation\":\"%s\"}}",
                          path->times->str, path->points->str,
                          path->n_fixes > 1 ? interpolation : "Discrete");
  g_string_truncate (path->times, 0);
  g_string_truncate (path->points, 0);
  path->n_fixes = 0;
}

static void
write_path (ScoiiFeatureWriter *writer)
{
  const Path *path = &writer->path;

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
  Path *path = &writer->path;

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
  extend_path (writer, fix->time, (Point){ fix->x, fix->y });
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
      end_at_point (writer, (Point){ fix->x, fix->y });
    }
  return flush (writer, FLUSH_BYTES, error);
}

gboolean
scoii_feature_writer_add_stop (ScoiiFeatureWriter *writer, const Scoii__V1__Stop *stop,
                               GError **error)
{
  const Point *place = g_hash_table_lookup (writer->places, stop->cell);
  gint64 begin = scoii_timestamp_ms (stop->begin), end = scoii_timestamp_ms (stop->end);
  GString *out = writer->out;

  if (!place)
    return scoii_refuse (error, "the plan was replaced during the export; run it again");
  begin_feature (writer, stop->object, stop->floor);
  append_text (out, ",\"cell\":", stop->cell);
  append_text (out, ",\"name\":", stop->name);
  append_text (out, ",\"category\":", stop->category);
  append (out, ",\"tags\":[");
  for (gsize i = 0; i < stop->n_tags; i++)
    append_text (out, i ? "," : "", stop->tags[i]);
  append_time (writer, out, "],\"begin\":", begin);
  append_time (writer, out, ",\"end\":", end);
  append (out, ",\"duration_s\":");
  scoii_append_fixed (out, end - begin, 3);
  append_text (out, ",\"ended\":", scoii_ending_name (stop->ended));
  if (writer->options.moving)
    {
      extend_path (writer, begin, *place);
      if (end > begin)
        extend_path (writer, end, *place);
      end_with_path (writer, "Step");
    }
  else
    end_at_point (writer, *place);
  return flush (writer, FLUSH_BYTES, error);
}

gboolean
scoii_feature_writer_finish (ScoiiFeatureWriter *writer, GError **error)
{
  write_path (writer);
  append (writer->out, "\n]}\n");
  return flush (writer, 0, error);
}
