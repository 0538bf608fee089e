/* The properties of GeoJSON features, as GIS tools and OpenStreetMap name them. */
#include "readers/plans/plan-private.h"

#include <string.h>

#include "readers/rows/row-reader.h"

#define MAX_LISTED 40
#define MAX_USUAL 12
#define MAX_LEVELS_IN_RANGE 200

const char *const scoii_property_names[] = { "id", "name", "floor", "category", "tags", NULL };

/* The best first. A feature's own "id" member comes after the first of these. */
static const char *const usual[SCOII_N_PROPERTIES][MAX_USUAL] = {
  [SCOII_PROPERTY_ID]
  = { "id", "cell_id", "room_id", "unit_id", "space_id", "uuid", "ref", "fid", "objectid" },
  [SCOII_PROPERTY_NAME] = { "name", "room_name", "unit_name", "label", "title", "ref" },
  [SCOII_PROPERTY_FLOOR] = { "floor", "level", "floors", "storey", "floor_name", "level_name",
                             "floor_number", "floor_no", "floor_id", "level_id" },
  [SCOII_PROPERTY_CATEGORY] = { "category", "type", "kind", "class", "use", "room_type" },
  [SCOII_PROPERTY_TAGS] = { "tags" },
};

static const char *const osm_cells[] = { "room", "area", "corridor", NULL };
/* The first of these gives the category, and all of them become tags. */
static const char *const osm_kinds[]
    = { "shop", "amenity", "office", "healthcare", "leisure", "tourism", "room", NULL };
static const char *const osm_details[]
    = { "cuisine", "brand", "access", "wheelchair", "ref", NULL };

typedef struct
{
  ScoiiPlanReader *reader;
  const ScoiiPlanSource *source;
  gboolean osm;
  json_t *present; /* its keys are the properties that have a value in some polygon */
  const char *keys[SCOII_N_PROPERTIES][MAX_USUAL]; /* as the file spells them, the best first */
} File;

static gboolean
is_polygon (const json_t *feature)
{
  const char *type = scoii_json_get_string (json_object_get (feature, "geometry"), "type");

  return *type && !strstr (type, "Point") && !strstr (type, "Line");
}

/* Older exports of OpenStreetMap keep their tags one level down. */
static json_t *
get_properties (const json_t *feature)
{
  json_t *properties = json_object_get (feature, "properties");
  json_t *tags = json_object_get (properties, "tags");

  return json_object_get (tags, "indoor") && json_object_get (tags, "level") ? tags : properties;
}

static gboolean
is_osm_cell (const json_t *properties)
{
  return g_strv_contains (osm_cells, scoii_json_get_string (properties, "indoor"));
}

static void
survey (File *file, const json_t *features)
{
  for (gsize i = 0; i < json_array_size (features); i++)
    {
      const json_t *feature = json_array_get (features, i);
      json_t *properties = get_properties (feature), *value;
      const char *key;

      file->osm |= is_osm_cell (properties) && json_object_get (properties, "level");
      if (!is_polygon (feature) && !is_osm_cell (properties))
        continue;
      json_object_foreach (properties, key, value)
      {
        if (!json_is_null (value))
          json_object_set_new_nocheck (file->present, key, json_true ());
      }
    }
}

static char *
list_properties (const File *file)
{
  GString *list = g_string_new (NULL);
  void *iter = json_object_iter (file->present);

  for (int i = 0; iter && i < MAX_LISTED; i++, iter = json_object_iter_next (file->present, iter))
    g_string_append_printf (list, "%s%s", i ? ", " : "", json_object_iter_key (iter));
  return g_string_free (list, FALSE);
}

/* Adds each spelling of @name that the file has to the keys of @property, the exact one first. */
static void
add_keys (File *file, ScoiiProperty property, const char *name)
{
  const char **keys = file->keys[property];
  guint count = g_strv_length ((char **)keys);

  if (json_object_get (file->present, name) && count < MAX_USUAL - 1)
    keys[count++] = name;
  for (void *iter = json_object_iter (file->present); iter && count < MAX_USUAL - 1;
       iter = json_object_iter_next (file->present, iter))
    if (scoii_same_name (json_object_iter_key (iter), name)
        && !g_str_equal (json_object_iter_key (iter), name))
      keys[count++] = json_object_iter_key (iter);
}

static gboolean
has_spare_property (const File *file)
{
  gsize used = 0;

  for (ScoiiProperty property = 0; property < SCOII_N_PROPERTIES; property++)
    used += file->keys[property][0] != NULL;
  return json_object_size (file->present) > used;
}

static gboolean
find_keys (File *file, GError **error)
{
  ScoiiPlanReader *reader = file->reader;
  const ScoiiPlanSource *source = file->source;
  g_autofree char *listed = list_properties (file);

  if (file->osm && !reader->mapped[SCOII_PROPERTY_ID])
    add_keys (file, SCOII_PROPERTY_ID, "@id"); /* an editor's "id" changes with each export */
  for (ScoiiProperty property = 0; property < SCOII_N_PROPERTIES; property++)
    {
      const char *mapped = reader->mapped[property];

      for (gsize i = 0; !mapped && usual[property][i]; i++)
        add_keys (file, property, usual[property][i]);
      if (!mapped || !*mapped)
        continue;
      add_keys (file, property, mapped);
      if (!file->keys[property][0])
        return scoii_refuse (error,
                             "%s: there is no property for --map %s=%s\nThe properties are: %s",
                             source->path, scoii_property_names[property], mapped, listed);
    }

  gboolean floorless = !file->keys[SCOII_PROPERTY_FLOOR][0] && !source->floor;

  if (floorless && *source->fallback)
    scoii_remark (reader->plan->notes, "%s is taken as floor %s.", source->path, source->fallback);
  for (ScoiiProperty property = SCOII_PROPERTY_NAME; property <= SCOII_PROPERTY_FLOOR; property++)
    if (!file->keys[property][0] && !reader->mapped[property] && has_spare_property (file)
        && (property == SCOII_PROPERTY_NAME || (floorless && !*source->fallback)))
      scoii_remark (reader->plan->warnings,
                    "%s: no property is known as the %s; if one of these is, give --map "
                    "%s=PROPERTY: %s",
                    source->path, scoii_property_names[property], scoii_property_names[property],
                    listed);
  return TRUE;
}

/* Returns: (nullable): the best of the feature's values, and an empty string only for want of
 * another. */
static const json_t *
get_value (const File *file, const json_t *properties, ScoiiProperty property)
{
  const json_t *empty = NULL;

  for (const char *const *key = file->keys[property]; *key; key++)
    {
      const json_t *value = json_object_get (properties, *key);

      if (json_is_string (value) && json_string_length (value) == 0)
        empty = value;
      else if (value && !json_is_null (value))
        return value;
    }
  return empty;
}

/* An array gives its first item. */
static char *
dup_text (const File *file, const json_t *value)
{
  return scoii_json_dup_text (json_is_array (value) ? json_array_get (value, 0) : value,
                              file->reader->options->language);
}

/* Returns: (transfer full): the items of an array, or of text with ; between them. */
static GPtrArray *
split_list (const File *file, const json_t *value)
{
  GPtrArray *items = g_ptr_array_new_with_free_func (g_free);
  g_autofree char *text = json_is_array (value) ? NULL : dup_text (file, value);
  g_autofree char **parts = g_strsplit (text ? text : "", ";", 0);

  for (gsize i = 0; parts[i]; i++)
    g_ptr_array_add (items, g_strstrip (parts[i]));
  for (gsize i = 0; i < json_array_size (value); i++)
    {
      char *item = dup_text (file, json_array_get (value, i));

      if (item)
        g_ptr_array_add (items, item);
    }
  return items;
}

/* OpenStreetMap writes 0-2 for the levels 0, 1 and 2. Returns: FALSE if @text is no such range. */
static gboolean
add_level_range (ScoiiDrawnCell *cell, const char *text)
{
  char *dash, *end;
  gint64 first = g_ascii_strtoll (text, &dash, 10);

  if (dash == text || *dash != '-')
    return FALSE;

  gint64 last = g_ascii_strtoll (dash + 1, &end, 10);
  gint64 low = MIN (first, last), high = MAX (first, last);

  if (end == dash + 1 || *end || low < -MAX_LEVELS_IN_RANGE || high > MAX_LEVELS_IN_RANGE)
    return FALSE;
  for (; low <= high; low++)
    {
      g_autofree char *level = g_strdup_printf ("%d", (int)low);

      scoii_drawn_cell_add_floor (cell, level);
    }
  return TRUE;
}

static void
add_floors (const File *file, ScoiiDrawnCell *cell, const json_t *value)
{
  g_autoptr (GPtrArray) floors = split_list (file, value);

  for (guint i = 0; i < floors->len; i++)
    {
      const char *floor = floors->pdata[i];

      if (*floor && !(file->osm && add_level_range (cell, floor)))
        scoii_drawn_cell_add_floor (cell, floor);
    }
}

static void
read_floors (const File *file, ScoiiDrawnCell *cell, const json_t *properties)
{
  const ScoiiPlanSource *source = file->source;
  const json_t *value = get_value (file, properties, SCOII_PROPERTY_FLOOR);

  if (source->floor || !file->keys[SCOII_PROPERTY_FLOOR][0])
    {
      scoii_drawn_cell_add_floor (cell, source->floor ? source->floor : source->fallback);
      return;
    }
  add_floors (file, cell, value);
  if (file->osm)
    add_floors (file, cell, json_object_get (properties, "repeat_on"));
  if (cell->n_floors == 0 && json_is_string (value))
    scoii_drawn_cell_add_floor (cell, "");
}

static void
read_tags (const File *file, ScoiiDrawnCell *cell, const json_t *tags)
{
  g_autoptr (GPtrArray) items = split_list (file, json_is_object (tags) ? NULL : tags);
  const char *key;
  json_t *value;

  for (guint i = 0; i < items->len; i++)
    scoii_drawn_cell_add_tag (cell, items->pdata[i], NULL);
  json_object_foreach ((json_t *)tags, key, value)
  {
    g_autofree char *text = json_is_true (value) ? NULL : dup_text (file, value);

    if (!json_is_false (value))
      scoii_drawn_cell_add_tag (cell, key, text && *text ? text : NULL);
  }
}

static void
copy_osm_tags (ScoiiDrawnCell *cell, const json_t *properties, const char *const *keys)
{
  for (; *keys; keys++)
    if (*scoii_json_get_string (properties, *keys))
      scoii_drawn_cell_add_tag (cell, *keys, scoii_json_get_string (properties, *keys));
}

static const char *
find_osm_category (const json_t *properties)
{
  if (json_object_get (properties, "stairs"))
    return "stairs";
  for (const char *const *key = osm_kinds; *key; key++)
    {
      const char *value = scoii_json_get_string (properties, *key);

      if (*value)
        return key == osm_kinds || g_str_equal (value, "yes") ? *key : value;
    }
  return scoii_json_get_string (properties, "indoor");
}

static void
read_osm (const File *file, ScoiiDrawnCell *cell, const json_t *properties)
{
  const ScoiiPlanReader *reader = file->reader;

  if (!reader->mapped[SCOII_PROPERTY_CATEGORY])
    scoii_drawn_cell_set (&cell->category, g_strdup (find_osm_category (properties)));
  if (reader->options->language && !reader->mapped[SCOII_PROPERTY_NAME])
    {
      g_autofree char *key = g_strconcat ("name:", reader->options->language, NULL);

      scoii_drawn_cell_set (&cell->name, dup_text (file, json_object_get (properties, key)));
    }
  copy_osm_tags (cell, properties, osm_kinds);
  copy_osm_tags (cell, properties, osm_details);
}

static const json_t *
get_id (const File *file, const json_t *feature, const json_t *properties)
{
  const json_t *own = json_object_get (feature, "id");
  const char *best = file->keys[SCOII_PROPERTY_ID][0];

  if (file->reader->mapped[SCOII_PROPERTY_ID] || !own || json_is_null (own)
      || (best && scoii_same_name (best, "id") && json_object_get (properties, best)
          && !json_is_null (json_object_get (properties, best))))
    return get_value (file, properties, SCOII_PROPERTY_ID);
  return own;
}

static gboolean
add_feature (const File *file, const json_t *feature, gsize index, GError **error)
{
  ScoiiPlanReader *reader = file->reader;
  const json_t *properties = get_properties (feature);
  g_autoptr (ScoiiDrawnCell) cell = NULL;

  if (json_object_get (feature, "feature_type") && json_object_get (properties, "level_id"))
    return scoii_refuse (error, "%s: this is one part of IMDF; give its whole folder or ZIP",
                         file->source->path);
  if (!scoii_plan_reader_draw (reader, file->source, feature, index, &cell, error))
    return FALSE;
  if (!cell)
    return TRUE;

  read_floors (file, cell, properties);
  if (file->osm && !is_osm_cell (properties))
    reader->skipped[SCOII_SKIP_NOT_INDOOR]++;
  else if (cell->n_floors == 0)
    reader->skipped[SCOII_SKIP_NO_FLOOR]++;
  else
    {
      scoii_drawn_cell_set (&cell->id, dup_text (file, get_id (file, feature, properties)));
      scoii_drawn_cell_set (&cell->name,
                            dup_text (file, get_value (file, properties, SCOII_PROPERTY_NAME)));
      scoii_drawn_cell_set (&cell->category,
                            dup_text (file, get_value (file, properties, SCOII_PROPERTY_CATEGORY)));
      read_tags (file, cell, get_value (file, properties, SCOII_PROPERTY_TAGS));
      if (file->osm)
        read_osm (file, cell, properties);
      g_ptr_array_add (reader->plan->cells, g_steal_pointer (&cell));
    }
  return TRUE;
}

gboolean
scoii_plan_reader_add_features (ScoiiPlanReader *reader, const ScoiiPlanSource *source,
                                const json_t *features, GError **error)
{
  g_autoptr (json_t) present = json_object ();
  File file = { .reader = reader, .source = source, .present = present };

  survey (&file, features);
  reader->lonlat_format |= file.osm;
  if (!find_keys (&file, error))
    return FALSE;
  for (gsize i = 0; i < json_array_size (features); i++)
    if (!add_feature (&file, json_array_get (features, i), i, error))
      return FALSE;
  return TRUE;
}
