/* IMDF, the Indoor Mapping Data Format. Its units are the cells. A unit's floor is its level's
 * short name, and it takes the name and category of the occupants whose anchors are in it. */
#include "readers/plan-file-private.h"

#include <archive.h>
#include <archive_entry.h>
#include <string.h>

#include "text/output.h"
#include "text/time-parse.h"

#define BLOCK_BYTES (64 << 10)

typedef enum
{
  PART_UNIT,
  PART_LEVEL,
  PART_BUILDING,
  PART_ANCHOR,
  PART_OCCUPANT,
  PART_MANIFEST,
  N_PARTS,
} Part;

static const char *const part_names[N_PARTS]
    = { "unit.geojson",   "level.geojson",    "building.geojson",
        "anchor.geojson", "occupant.geojson", "manifest.json" };

typedef struct
{
  ScoiiPlanReader *reader;
  const ScoiiPlanSource *source;
  ScoiiJsonText files[N_PARTS];
  gsize cost;                      /* of those read so far, which are all in memory at once */
  json_t *features[PART_MANIFEST]; /* arrays */
  json_t *by_id[PART_MANIFEST];    /* each feature's properties */
  json_t *occupants;               /* an array of their properties, by the unit's id */
  json_t *manifest;
  const char *language;
} Imdf;

typedef struct archive Archive;
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Archive, archive_read_free)

static gboolean
read_folder (Imdf *imdf, GError **error)
{
  for (Part part = 0; part < N_PARTS; part++)
    {
      g_autofree char *path = g_build_filename (imdf->source->path, part_names[part], NULL);

      if (!g_file_test (path, G_FILE_TEST_EXISTS))
        continue;

      g_autoptr (ScoiiInput) input = scoii_input_open (path, NULL, error);

      imdf->files[part].cost = imdf->cost;
      if (!input || !scoii_json_text_read (&imdf->files[part], input, error))
        return FALSE;
      imdf->cost = imdf->files[part].cost;
    }
  return TRUE;
}

static gboolean
fail_to_unzip (const Imdf *imdf, Archive *zip, GError **error)
{
  const char *cause = archive_error_string (zip);

  return scoii_refuse (error, "%s: the ZIP file cannot be read: %s", imdf->source->path,
                       cause ? cause : "it is cut short");
}

static gboolean
read_entry (Imdf *imdf, Archive *zip, Part part, GError **error)
{
  ScoiiJsonText *json = &imdf->files[part];
  char block[BLOCK_BYTES];
  la_ssize_t count;

  if (json->text)
    return scoii_refuse (error, "%s: it holds more than one %s", imdf->source->path,
                         part_names[part]);
  json->cost = imdf->cost;
  while ((count = archive_read_data (zip, block, sizeof block)) > 0)
    if (!scoii_json_text_append (json, block, (gsize)count, imdf->source->path, error))
      return FALSE;
  imdf->cost = json->cost;
  return count == 0 || fail_to_unzip (imdf, zip, error);
}

static gboolean
read_zip (Imdf *imdf, GError **error)
{
  g_autoptr (Archive) zip = archive_read_new ();
  struct archive_entry *entry;
  int status;

  scoii_output_spare (imdf->source->path);
  archive_read_support_format_zip (zip);
  if (archive_read_open_filename (zip, imdf->source->path, BLOCK_BYTES) != ARCHIVE_OK)
    return fail_to_unzip (imdf, zip, error);
  while ((status = archive_read_next_header (zip, &entry)) == ARCHIVE_OK || status == ARCHIVE_WARN)
    {
      const char *path = archive_entry_pathname (entry);
      g_autofree char *name = g_path_get_basename (path ? path : "");

      for (Part part = 0; part < N_PARTS; part++)
        if (g_ascii_strcasecmp (name, part_names[part]) == 0
            && !read_entry (imdf, zip, part, error))
          return FALSE;
    }
  return status == ARCHIVE_EOF || fail_to_unzip (imdf, zip, error);
}

static gboolean
parse_part (Imdf *imdf, Part part, GError **error)
{
  g_autofree char *name = g_build_filename (imdf->source->path, part_names[part], NULL);

  if (!imdf->files[part].text)
    return part > PART_LEVEL
           || scoii_refuse (error,
                            "%s: a folder or ZIP is read as IMDF, but this has no %s; name other "
                            "files one by one",
                            imdf->source->path, part_names[part]);

  g_autoptr (json_t) document = scoii_geojson_parse (&imdf->files[part], name, error);

  imdf->features[part] = json_incref (json_object_get (document, "features"));
  imdf->by_id[part] = json_object ();
  for (gsize i = 0; i < json_array_size (imdf->features[part]); i++)
    {
      const json_t *feature = json_array_get (imdf->features[part], i);

      json_object_set (imdf->by_id[part], scoii_json_get_string (feature, "id"),
                       json_object_get (feature, "properties"));
    }
  return document != NULL;
}

/* Returns: (nullable): the properties of the feature of @part that @properties refers to. */
static const json_t *
follow (const Imdf *imdf, const json_t *properties, const char *key, Part part)
{
  const json_t *id = json_object_get (properties, key);
  const char *text = json_string_value (json_is_array (id) ? json_array_get (id, 0) : id);

  return text ? json_object_get (imdf->by_id[part], text) : NULL;
}

/* An archive may keep the tenants who have left, and announce those to come. */
static gboolean
is_in_force (const json_t *occupant, gint64 at)
{
  const json_t *validity = json_object_get (occupant, "validity");
  const char *start = scoii_json_get_string (validity, "start");
  const char *end = scoii_json_get_string (validity, "end");
  g_autoptr (GTimeZone) utc = g_time_zone_new_utc ();
  gint64 time;

  return !(*start && scoii_time_parse (start, utc, &time, NULL) && at < time)
         && !(*end && scoii_time_parse (end, utc, &time, NULL) && at >= time);
}

static void
place_occupants (Imdf *imdf)
{
  gint64 at = imdf->reader->options->at ? imdf->reader->options->at : g_get_real_time () / 1000;
  guint lost = 0, absent = 0;

  imdf->occupants = json_object ();
  for (gsize i = 0; i < json_array_size (imdf->features[PART_OCCUPANT]); i++)
    {
      json_t *occupant
          = json_object_get (json_array_get (imdf->features[PART_OCCUPANT], i), "properties");
      const json_t *anchor = follow (imdf, occupant, "anchor_id", PART_ANCHOR);
      const char *unit = scoii_json_get_string (anchor, "unit_id");

      if (!is_in_force (occupant, at))
        {
          absent++;
          continue;
        }
      lost += !follow (imdf, anchor, "unit_id", PART_UNIT);
      if (!json_object_get (imdf->occupants, unit))
        json_object_set_new (imdf->occupants, unit, json_array ());
      json_array_append (json_object_get (imdf->occupants, unit), occupant);
    }
  if (absent > 0)
    scoii_remark (imdf->reader->plan->notes,
                  "Left out %u occupant%s whose validity has ended or not begun.", absent,
                  scoii_plural (absent));
  if (lost > 0)
    scoii_remark (imdf->reader->plan->warnings, "occupants whose anchor leads to no unit: %u",
                  lost);
}

/* Returns: (transfer full) (nullable): text that is not empty. */
static char *
dup_text (const Imdf *imdf, const json_t *properties, const char *key)
{
  char *text = scoii_json_dup_text (json_object_get (properties, key), imdf->language);

  if (text && !*text)
    g_clear_pointer (&text, g_free);
  return text;
}

static char *
name_level (const Imdf *imdf, const json_t *level)
{
  const char *mapped = imdf->reader->mapped[SCOII_PROPERTY_FLOOR];
  char *name = dup_text (imdf, level, mapped ? mapped : "short_name");

  return name || mapped ? name : dup_text (imdf, level, "ordinal");
}

/* Two buildings stand apart, so their levels may share a floor. One building's may not. */
static gboolean
check_levels (const Imdf *imdf, GError **error)
{
  g_autoptr (json_t) floors = json_object ();
  g_autoptr (json_t) ordinals = json_object ();
  const char *id;
  json_t *level;

  json_object_foreach (imdf->by_id[PART_LEVEL], id, level)
  {
    g_autofree char *floor = name_level (imdf, level);
    const char *building
        = json_string_value (json_array_get (json_object_get (level, "building_ids"), 0));
    g_autofree char *key = g_strconcat (floor ? floor : "", "\n", building, NULL);
    json_t *ordinal = json_object_get (level, "ordinal"), *other = json_object_get (ordinals, key);

    if (!floor)
      return scoii_refuse (error,
                           "%s: level %s has nothing to name its floor by; --map floor= takes "
                           "short_name, name or ordinal",
                           imdf->source->path, id);
    if (other && !json_equal (other, ordinal))
      return scoii_refuse (error,
                           "%s: two levels of one building are called \"%s\"; give --map "
                           "floor=ordinal",
                           imdf->source->path, floor);
    json_object_set (ordinals, key, ordinal);
    json_object_set_new (floors, floor, json_true ());
  }
  if (json_object_size (floors) < json_object_size (imdf->by_id[PART_LEVEL]))
    scoii_remark (
        imdf->reader->plan->notes,
        "%zu levels make %zu floor%s: levels of the same name are one floor, and the tags "
        "building and ordinal tell their cells apart.",
        json_object_size (imdf->by_id[PART_LEVEL]), json_object_size (floors),
        scoii_plural (json_object_size (floors)));
  return TRUE;
}

static void
copy_tag (const Imdf *imdf, ScoiiDrawnCell *cell, const char *tag, const json_t *properties,
          const char *key)
{
  g_autofree char *value = dup_text (imdf, properties, key);

  if (value)
    scoii_drawn_cell_add_tag (cell, tag, value);
}

static void
add_occupants (const Imdf *imdf, ScoiiDrawnCell *cell, const json_t *occupants)
{
  g_autoptr (GString) names = g_string_new (NULL);

  for (gsize i = 0; i < json_array_size (occupants); i++)
    {
      g_autofree char *name = dup_text (imdf, json_array_get (occupants, i), "name");

      if (name)
        g_string_append_printf (names, "%s%s", names->len ? " / " : "", name);
    }
  if (names->len > 0)
    scoii_drawn_cell_set (&cell->name, g_strdup (names->str));
  scoii_drawn_cell_set (&cell->category,
                        dup_text (imdf, json_array_get (occupants, 0), "category"));
}

static void
describe_unit (const Imdf *imdf, ScoiiDrawnCell *cell, const json_t *feature, const json_t *level)
{
  const json_t *unit = json_object_get (feature, "properties");
  char *const *mapped = imdf->reader->mapped;
  char **fields[SCOII_N_PROPERTIES] = { [SCOII_PROPERTY_ID] = &cell->id,
                                        [SCOII_PROPERTY_NAME] = &cell->name,
                                        [SCOII_PROPERTY_CATEGORY] = &cell->category };
  g_autofree char *floor = name_level (imdf, level);

  scoii_drawn_cell_add_floor (cell, imdf->source->floor ? imdf->source->floor : floor);
  scoii_drawn_cell_set (&cell->id, dup_text (imdf, feature, "id"));
  scoii_drawn_cell_set (&cell->name, dup_text (imdf, unit, "name"));
  scoii_drawn_cell_set (&cell->category, dup_text (imdf, unit, "category"));
  if (*cell->id)
    add_occupants (imdf, cell, json_object_get (imdf->occupants, cell->id));
  for (ScoiiProperty property = 0; property < SCOII_N_PROPERTIES; property++)
    if (fields[property] && mapped[property])
      scoii_drawn_cell_set (fields[property], dup_text (imdf, unit, mapped[property]));
  copy_tag (imdf, cell, "building", follow (imdf, level, "building_ids", PART_BUILDING), "name");
  copy_tag (imdf, cell, "ordinal", level, "ordinal");
  copy_tag (imdf, cell, "unit", unit, "category");
  copy_tag (imdf, cell, "restriction", unit, "restriction");
}

static void
add_units (Imdf *imdf)
{
  for (gsize i = 0; i < json_array_size (imdf->features[PART_UNIT]); i++)
    {
      const json_t *feature = json_array_get (imdf->features[PART_UNIT], i);
      const json_t *level
          = follow (imdf, json_object_get (feature, "properties"), "level_id", PART_LEVEL);
      ScoiiDrawnCell *cell = NULL;

      if (!level)
        imdf->reader->skipped[SCOII_SKIP_NO_FLOOR]++;
      else
        cell = scoii_plan_reader_draw (imdf->reader, imdf->source, feature, i);
      if (!cell)
        continue;
      describe_unit (imdf, cell, feature, level);
      g_ptr_array_add (imdf->reader->plan->cells, cell);
    }
}

static gboolean
read_imdf (Imdf *imdf, GError **error)
{
  if (!(g_file_test (imdf->source->path, G_FILE_TEST_IS_DIR) ? read_folder : read_zip) (imdf,
                                                                                        error))
    return FALSE;
  for (Part part = 0; part < PART_MANIFEST; part++)
    if (!parse_part (imdf, part, error))
      return FALSE;

  const GString *manifest = imdf->files[PART_MANIFEST].text;
  const char *language = imdf->reader->options->language;

  if (manifest)
    imdf->manifest = json_loads (
        manifest->str + (g_str_has_prefix (manifest->str, SCOII_BOM) ? 3 : 0), 0, NULL);
  imdf->language = language ? language : scoii_json_get_string (imdf->manifest, "language");
  place_occupants (imdf);
  if (!check_levels (imdf, error))
    return FALSE;
  add_units (imdf);
  return TRUE;
}

gboolean
scoii_plan_reader_add_imdf (ScoiiPlanReader *reader, const ScoiiPlanSource *source, GError **error)
{
  Imdf imdf = { .reader = reader, .source = source };
  gboolean ok = read_imdf (&imdf, error);

  reader->lonlat_format = TRUE;
  for (Part part = 0; part < N_PARTS; part++)
    scoii_json_text_clear (&imdf.files[part]);
  for (Part part = 0; part < PART_MANIFEST; part++)
    {
      json_decref (imdf.features[part]);
      json_decref (imdf.by_id[part]);
    }
  json_decref (imdf.occupants);
  json_decref (imdf.manifest);
  return ok;
}
