#include "readers/plans/plan-private.h"

#include <string.h>

#include "readers/mapping.h"
#include "text/say.h"

gboolean
scoii_plan_reader_draw (ScoiiPlanReader *reader, const ScoiiPlanSource *source,
                        const json_t *feature, gsize index, ScoiiDrawnCell **cell, GError **error)
{
  const json_t *geometry = json_object_get (feature, "geometry");
  const char *type = scoii_json_get_string (geometry, "type");
  g_autoptr (ScoiiDrawnCell) drawn = scoii_drawn_cell_new ();

  if (!scoii_geojson_add_polygons (geometry, reader->lonlat_format, drawn, error))
    {
      g_prefix_error (error, "%s: feature %zu: ", source->path, index + 1);
      return FALSE;
    }
  *cell = drawn->n_polygons > 0 ? g_steal_pointer (&drawn) : NULL;
  if (!*cell)
    reader->skipped[strstr (type, "Point")  ? SCOII_SKIP_POINT
                    : strstr (type, "Line") ? SCOII_SKIP_LINE
                                            : SCOII_SKIP_NO_GEOMETRY]++;
  return TRUE;
}

static gboolean
add_geojson (ScoiiPlanReader *reader, const ScoiiPlanSource *source, GError **error)
{
  g_autoptr (json_t) document = scoii_geojson_load (source->path, reader->options->encoding, error);

  if (!document)
    return FALSE;

  const json_t *crs = json_object_get (json_object_get (document, "crs"), "properties");
  g_autofree char *name = scoii_json_dup_text (
      json_object_get (crs, json_object_get (crs, "code") ? "code" : "name"), NULL);

  if (name && reader->crs && !g_str_equal (name, reader->crs))
    return scoii_refuse (error, "%s: its crs is %s, but an earlier file's is %s", source->path,
                         name, reader->crs);
  if (!reader->crs)
    reader->crs = g_steal_pointer (&name);
  return scoii_plan_reader_add_features (reader, source, json_object_get (document, "features"),
                                         error);
}

static char *
dup_stem (const char *path)
{
  char *stem = g_path_get_basename (path);

  if (g_str_has_suffix (stem, ".gz"))
    *strrchr (stem, '.') = '\0';
  if (strrchr (stem, '.'))
    *strrchr (stem, '.') = '\0';
  return stem;
}

/* Returns: (transfer full): what tells @path from the other @paths: its own name without the
 * ending, or else its folder's. */
static char *
name_floor_after (const char *path, char *const *paths)
{
  g_autofree char *stem = dup_stem (path);
  g_autofree char *whole = g_canonicalize_filename (path, NULL);
  g_autofree char *folder = g_path_get_dirname (whole);

  for (; *paths; paths++)
    {
      g_autofree char *other = dup_stem (*paths);

      if (*paths != path && g_str_equal (stem, other))
        return g_filename_display_basename (folder);
    }
  return g_filename_display_name (stem);
}

static gboolean
add_files (ScoiiPlanReader *reader, char *const *paths, GError **error)
{
  char **floors = reader->options->floors;
  guint n_paths = g_strv_length ((char **)paths);

  if (floors && g_strv_length (floors) != n_paths)
    return scoii_refuse (error, "give --floor once for each file, in the files' order");
  for (guint i = 0; i < n_paths; i++)
    {
      g_autofree char *fallback = n_paths > 1 ? name_floor_after (paths[i], paths) : g_strdup ("");
      ScoiiPlanSource source = { paths[i], floors ? floors[i] : NULL, fallback };

      if (!(scoii_is_imdf (paths[i]) ? scoii_plan_reader_add_imdf : add_geojson) (reader, &source,
                                                                                  error))
        return FALSE;
    }
  return TRUE;
}

/* Returns: (transfer full): what was skipped, such as "2 points, 1 line"; or "". */
static char *
list_skipped (const ScoiiPlanReader *reader)
{
  static const char *const kinds[SCOII_N_SKIPS][2] = {
    [SCOII_SKIP_NO_GEOMETRY] = { "feature", " with no geometry" },
    [SCOII_SKIP_POINT] = { "point", "" },
    [SCOII_SKIP_LINE] = { "line", "" },
    [SCOII_SKIP_NOT_INDOOR] = { "polygon", " not tagged indoor=room, area or corridor" },
    [SCOII_SKIP_NO_FLOOR] = { "polygon", " with no floor" },
  };
  GString *list = g_string_new (NULL);

  for (int i = 0; i < SCOII_N_SKIPS; i++)
    if (reader->skipped[i] > 0)
      g_string_append_printf (list, "%s%u %s%s%s", list->len ? ", " : "", reader->skipped[i],
                              kinds[i][0], scoii_plural (reader->skipped[i]), kinds[i][1]);
  return g_string_free (list, FALSE);
}

static gboolean
read_plan (ScoiiPlanReader *reader, char *const *paths, Scoii__V1__Coordinates site, GError **error)
{
  ScoiiPlanFile *plan = reader->plan;

  if (!scoii_mapping_parse (reader->options->map, scoii_property_names, reader->mapped, error)
      || !add_files (reader, paths, error))
    return FALSE;

  g_autofree char *skipped = list_skipped (reader);

  if (plan->cells->len == 0)
    return scoii_refuse (error, "%s: there is no polygon to make a cell of%s%s", paths[0],
                         *skipped ? ", only " : "", skipped);
  for (int i = 0; i < SCOII_N_SKIPS; i++)
    plan->n_skipped += reader->skipped[i];
  if (*skipped)
    scoii_remark (plan->warnings, "skipped %s", skipped);
  scoii_plan_file_settle_ids (plan);
  return scoii_plan_reader_settle_coordinates (reader, site, error);
}

ScoiiPlanFile *
scoii_plan_file_read (char *const *paths, const ScoiiPlanOptions *options,
                      Scoii__V1__Coordinates site, GError **error)
{
  g_autoptr (ScoiiPlanFile) plan = g_new0 (ScoiiPlanFile, 1);
  ScoiiPlanReader reader = { .plan = plan, .options = options };

  plan->cells = g_ptr_array_new_with_free_func ((GDestroyNotify)scoii_drawn_cell_free);
  plan->notes = g_ptr_array_new_with_free_func (g_free);
  plan->warnings = g_ptr_array_new_with_free_func (g_free);

  gboolean ok = read_plan (&reader, paths, site, error);

  for (int i = 0; i < SCOII_N_PROPERTIES; i++)
    g_free (reader.mapped[i]);
  g_free (reader.crs);
  return ok ? g_steal_pointer (&plan) : NULL;
}

void
scoii_plan_file_free (ScoiiPlanFile *plan)
{
  g_ptr_array_unref (plan->cells);
  g_ptr_array_unref (plan->notes);
  g_ptr_array_unref (plan->warnings);
  g_free (plan);
}

void
scoii_plan_file_report (const ScoiiPlanFile *plan)
{
  for (guint i = 0; i < plan->notes->len; i++)
    scoii_say ("%s", (char *)plan->notes->pdata[i]);
  for (guint i = 0; i < plan->warnings->len; i++)
    scoii_warn ("%s", (char *)plan->warnings->pdata[i]);
}
