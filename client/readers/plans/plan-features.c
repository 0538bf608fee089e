/* The properties of GeoJSON features, as GIS tools and OpenStreetMap name them. */
#include "readers/plan-file-private.h"

#include <string.h>

#include "readers/rows/header.h"

#define MAX_LISTED 40
#define MAX_USUAL 12
#define MAX_LEVELS_IN_RANGE 200

const char *const scoii_property_names[]
    = { "id", "name", "floor", "category", "tags", "passage", NULL };

/* The best first. A feature's own "id" member comes after the first of these. */
static const char *const usual[SCOII_N_PROPERTIES][MAX_USUAL] = {
  [SCOII_PROPERTY_ID]
  = { "id", "cell_id", "room_id", "unit_id", "space_id", "uuid", "ref", "fid", "objectid" },
  [SCOII_PROPERTY_NAME] = { "name", "room_name", "unit_name", "label", "title", "ref" },
  [SCOII_PROPERTY_FLOOR] = { "floor", "level", "floors", "storey", "floor_name", "level_name",
                             "floor_number", "floor_no", "floor_id", "level_id" },
  [SCOII_PROPERTY_CATEGORY] = { "category", "type", "kind", "class", "use", "room_type" },
  [SCOII_PROPERTY_TAGS] = { "tags" },
  [SCOII_PROPERTY_PASSAGE] = { "passage" },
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
  gboolean has_polygons;
  json_t *present; /* its keys are the properties that have a value in some polygon */
  const char *keys[SCOII_N_PROPERTIES][MAX_USUAL]; /* as the file spells them, the best first */
} Layer;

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
survey (Layer *layer, const json_t *features)
{
  for (gsize i = 0; i < json_array_size (features); i++)
    {
      const json_t *feature = json_array_get (features, i);
      json_t *properties = get_properties (feature), *value;
      const char *key;

      layer->osm |= is_osm_cell (properties) && json_object_get (properties, "level");
      if (!is_polygon (feature) && !is_osm_cell (properties))
        continue;
      layer->has_polygons = TRUE;
      json_object_foreach (properties, key, value)
      {
        if (!json_is_null (value))
          json_object_set_new_nocheck (layer->present, key, json_true ());
      }
    }
}

static char *
list_properties (const Layer *layer)
{
  GString *list = g_string_new (NULL);
  void *iter = json_object_iter (layer->present);

  for (int i = 0; iter && i < MAX_LISTED; i++, iter = json_object_iter_next (layer->present, iter))
    g_string_append_printf (list, "%s%s", i ? ", " : "", json_object_iter_key (iter));
  return g_string_free (list, FALSE);
}

/* Adds each spelling of @name that the file has to the keys of @property, the exact one first. */
static void
add_keys (Layer *layer, ScoiiProperty property, const char *name)
{
  const char **keys = layer->keys[property];
  guint count = g_strv_length ((char **)keys);

  if (json_object_get (layer->present, name) && count < MAX_USUAL - 1)
    keys[count++] = name;
  for (void *iter = json_object_iter (layer->present); iter && count < MAX_USUAL - 1;
       iter = json_object_iter_next (layer->present, iter))
    if (scoii_same_name (json_object_iter_key (iter), name)
        && !g_str_equal (json_object_iter_key (iter), name))
      keys[count++] = json_object_iter_key (iter);
}

static gboolean
has_spare_property (const Layer *layer)
{
  gsize used = 0;

  for (ScoiiProperty property = 0; property < SCOII_N_PROPERTIES; property++)
    used += layer->keys[property][0] != NULL;
  return json_object_size (layer->present) > used && !layer->source->is_drawing;
}

static void
find_keys (Layer *layer)
{
  ScoiiPlanReader *reader = layer->reader;
  const ScoiiPlanSource *source = layer->source;
  g_autofree char *listed = list_properties (layer);

  if (layer->osm && !reader->mapped[SCOII_PROPERTY_ID])
    add_keys (layer, SCOII_PROPERTY_ID, "@id"); /* an editor's "id" changes with each export */
  for (ScoiiProperty property = 0; property < SCOII_N_PROPERTIES; property++)
    {
      const char *mapped = reader->mapped[property];

      for (gsize i = 0; !mapped && usual[property][i]; i++)
        add_keys (layer, property, usual[property][i]);
      if (!mapped || !*mapped)
        continue;
      add_keys (layer, property, mapped);
      reader->found[property] |= layer->keys[property][0] != NULL;
    }
  if (!reader->properties || !*reader->properties)
    {
      g_free (reader->properties);
      reader->properties = g_strdup (listed);
    }

  gboolean floorless = !layer->keys[SCOII_PROPERTY_FLOOR][0] && !source->floor;

  reader->n_floorless += floorless ? 1 : 0;
  if (floorless && *source->fallback)
    scoii_remark (reader->plan->notes, "%s is taken as floor %s.", source->path, source->fallback);
  for (ScoiiProperty property = SCOII_PROPERTY_NAME; property <= SCOII_PROPERTY_FLOOR; property++)
    if (!layer->keys[property][0] && !reader->mapped[property] && has_spare_property (layer)
        && (property == SCOII_PROPERTY_NAME || (floorless && !*source->fallback)))
      scoii_remark (reader->plan->warnings,
                    "%s: no property is known as the %s; if one of these is, give --map "
                    "%s=PROPERTY: %s",
                    source->path, scoii_property_names[property], scoii_property_names[property],
                    listed);
}

/* Returns: (nullable): the best of the feature's values, and an empty string only for want of
 * another. */
static const json_t *
get_value (const Layer *layer, const json_t *properties, ScoiiProperty property)
{
  const json_t *empty = NULL;

  for (const char *const *key = layer->keys[property]; *key; key++)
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
dup_text (const Layer *layer, const json_t *value)
{
  return scoii_json_dup_text (json_is_array (value) ? json_array_get (value, 0) : value,
                              layer->reader->options->language);
}

/* Returns: (transfer full): the items of an array, or of text with ; between them. */
static GPtrArray *
split_list (const Layer *layer, const json_t *value)
{
  GPtrArray *items = g_ptr_array_new_with_free_func (g_free);
  g_autofree char *text = json_is_array (value) ? NULL : dup_text (layer, value);
  g_autofree char **parts = g_strsplit (text ? text : "", ";", 0);

  for (gsize i = 0; parts[i]; i++)
    g_ptr_array_add (items, g_strstrip (parts[i]));
  for (gsize i = 0; i < json_array_size (value); i++)
    {
      char *item = dup_text (layer, json_array_get (value, i));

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
add_floors (const Layer *layer, ScoiiDrawnCell *cell, const json_t *value)
{
  g_autoptr (GPtrArray) floors = split_list (layer, value);

  for (guint i = 0; i < floors->len; i++)
    {
      const char *floor = floors->pdata[i];

      if ((*floor || json_is_array (value)) && !(layer->osm && add_level_range (cell, floor)))
        scoii_drawn_cell_add_floor (cell, floor);
    }
}

static void
read_floors (const Layer *layer, ScoiiDrawnCell *cell, const json_t *properties)
{
  const ScoiiPlanSource *source = layer->source;
  const json_t *value = get_value (layer, properties, SCOII_PROPERTY_FLOOR);

  if (source->floor || !layer->keys[SCOII_PROPERTY_FLOOR][0])
    {
      scoii_drawn_cell_add_floor (cell, source->floor ? source->floor : source->fallback);
      return;
    }
  add_floors (layer, cell, value);
  if (layer->osm)
    add_floors (layer, cell, json_object_get (properties, "repeat_on"));
  if (cell->n_floors == 0 && json_is_string (value))
    scoii_drawn_cell_add_floor (cell, "");
}

static void
read_tags (const Layer *layer, ScoiiDrawnCell *cell, const json_t *tags)
{
  g_autoptr (GPtrArray) items = split_list (layer, json_is_object (tags) ? NULL : tags);
  const char *key;
  json_t *value;

  for (guint i = 0; i < items->len; i++)
    scoii_drawn_cell_add_tag (cell, items->pdata[i], NULL);
  json_object_foreach ((json_t *)tags, key, value)
  {
    g_autofree char *text = json_is_true (value) ? NULL : dup_text (layer, value);

    if (!json_is_false (value))
      scoii_drawn_cell_add_tag (cell, key, text && *text ? text : NULL);
  }
}

/* Any other value leaves it to the server, as no value does. */
static void
read_passage (const Layer *layer, ScoiiDrawnCell *cell, const json_t *value)
{
  g_autofree char *text = dup_text (layer, value);

  if (text && g_regex_match_simple ("^(yes|y|true|t|1)$", text, G_REGEX_CASELESS, 0))
    scoii_drawn_cell_add_tag (cell, "passage", "yes");
  else if (text && g_regex_match_simple ("^(no|n|false|f|0)$", text, G_REGEX_CASELESS, 0))
    scoii_drawn_cell_add_tag (cell, "passage", "no");
  else if (text && *text)
    scoii_remark (layer->reader->plan->warnings, "%s: passage is \"%.40s\", and not yes or no",
                  *cell->name ? cell->name : cell->id, text);
}

/* Returns: the value of a tag, or "" where OpenStreetMap says that the thing is not there. */
static const char *
get_osm_tag (const json_t *properties, const char *key)
{
  const char *value = scoii_json_get_string (properties, key);

  return g_str_equal (value, "no") ? "" : value;
}

static void
copy_osm_tags (ScoiiDrawnCell *cell, const json_t *properties, const char *const *keys,
               gboolean details)
{
  for (; *keys; keys++)
    if (*(details ? scoii_json_get_string : get_osm_tag) (properties, *keys))
      scoii_drawn_cell_add_tag (cell, *keys, scoii_json_get_string (properties, *keys));
}

static const char *
find_osm_category (const json_t *properties)
{
  const char *highway = get_osm_tag (properties, "highway");

  if (g_str_equal (highway, "elevator"))
    return "elevator";
  if (g_str_equal (highway, "steps") || *get_osm_tag (properties, "stairs"))
    return *get_osm_tag (properties, "conveying") ? "escalator" : "stairs";
  for (const char *const *key = osm_kinds; *key; key++)
    {
      const char *value = get_osm_tag (properties, *key);

      if (*value)
        return key == osm_kinds || g_str_equal (value, "yes") ? *key : value;
    }
  return scoii_json_get_string (properties, "indoor");
}

static void
read_osm (const Layer *layer, ScoiiDrawnCell *cell, const json_t *properties)
{
  const ScoiiPlanReader *reader = layer->reader;

  if (!reader->mapped[SCOII_PROPERTY_CATEGORY])
    scoii_drawn_cell_set (&cell->category, g_strdup (find_osm_category (properties)));
  if (reader->options->language && !reader->mapped[SCOII_PROPERTY_NAME])
    {
      g_autofree char *key = g_strconcat ("name:", reader->options->language, NULL);

      scoii_drawn_cell_set (&cell->name, dup_text (layer, json_object_get (properties, key)));
    }
  copy_osm_tags (cell, properties, osm_kinds, FALSE);
  copy_osm_tags (cell, properties, osm_details, TRUE);
}

static const json_t *
get_id (const Layer *layer, const json_t *feature, const json_t *properties)
{
  const json_t *own = json_object_get (feature, "id");
  const char *best = layer->keys[SCOII_PROPERTY_ID][0];

  if (layer->reader->mapped[SCOII_PROPERTY_ID] || !own || json_is_null (own)
      || (best && scoii_same_name (best, "id") && json_object_get (properties, best)
          && !json_is_null (json_object_get (properties, best))))
    return get_value (layer, properties, SCOII_PROPERTY_ID);
  return own;
}

static gboolean
add_feature (const Layer *layer, const json_t *feature, gsize index, GError **error)
{
  ScoiiPlanReader *reader = layer->reader;
  const json_t *properties = get_properties (feature);
  g_autoptr (ScoiiDrawnCell) cell = NULL;

  if (json_object_get (feature, "feature_type") && json_object_get (properties, "level_id"))
    return scoii_refuse (error, "%s: this is one part of IMDF; give its whole folder or ZIP",
                         layer->source->path);
  if (!(cell = scoii_plan_reader_draw (reader, layer->source, feature, index)))
    return TRUE;

  read_floors (layer, cell, properties);
  if (layer->osm && !is_osm_cell (properties))
    reader->skipped[SCOII_SKIP_NOT_INDOOR]++;
  else if (cell->n_floors == 0)
    reader->skipped[SCOII_SKIP_NO_FLOOR]++;
  else
    {
      scoii_drawn_cell_set (&cell->id, dup_text (layer, get_id (layer, feature, properties)));
      scoii_drawn_cell_set (&cell->name,
                            dup_text (layer, get_value (layer, properties, SCOII_PROPERTY_NAME)));
      scoii_drawn_cell_set (&cell->category, dup_text (layer, get_value (layer, properties,
                                                                         SCOII_PROPERTY_CATEGORY)));
      read_tags (layer, cell, get_value (layer, properties, SCOII_PROPERTY_TAGS));
      read_passage (layer, cell, get_value (layer, properties, SCOII_PROPERTY_PASSAGE));
      if (layer->osm)
        read_osm (layer, cell, properties);
      g_ptr_array_add (reader->plan->cells, g_steal_pointer (&cell));
    }
  return TRUE;
}

gboolean
scoii_plan_reader_add_features (ScoiiPlanReader *reader, const ScoiiPlanSource *source,
                                const json_t *features, GError **error)
{
  g_autoptr (json_t) present = json_object ();
  Layer layer = { .reader = reader, .source = source, .present = present };

  survey (&layer, features);
  reader->lonlat_format |= layer.osm;
  if (layer.has_polygons)
    find_keys (&layer);
  for (gsize i = 0; i < json_array_size (features); i++)
    if (!add_feature (&layer, json_array_get (features, i), i, error))
      return FALSE;
  return TRUE;
}
