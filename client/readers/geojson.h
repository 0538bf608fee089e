/* geojson.h: GeoJSON as GIS tools write it. */
#pragma once

#include <jansson.h>

#include "readers/cell.h"
#include "readers/input.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC (json_t, json_decref)

/* The text of a JSON file as it is read. It counts the memory that parsing will take, so that a
 * small compressed file cannot ask for gigabytes. It also mends what Jansson would refuse: NaN and
 * Infinity become null, and a whole number beyond 64 bits becomes a string. Zero it at first. */
typedef struct
{
  GString *text;
  gsize cost, word; /* @word: the length of the bare word or number that ends @text */
  gboolean in_string, escaped;
} ScoiiJsonText;

gboolean scoii_json_text_append (ScoiiJsonText *json, const char *bytes, gsize size,
                                 const char *name, GError **error);
/* Appends all of @input. */
gboolean scoii_json_text_read (ScoiiJsonText *json, ScoiiInput *input, GError **error);
void scoii_json_text_clear (ScoiiJsonText *json);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (ScoiiJsonText, scoii_json_text_clear)

/* Parses a FeatureCollection, a Feature, a bare geometry, an array of features, or several of these
 * one after another. Errors begin with @name.
 * Returns: (transfer full): an object with the array "features", and the other members of the first
 * collection. */
json_t *scoii_geojson_parse (const ScoiiJsonText *json, const char *name, GError **error);
/* Likewise for a file, which may be in any format of plans. See scoii_open_as_text(). */
json_t *scoii_geojson_load (const char *path, const char *encoding, char *const *layers,
                            GError **error);

/* Adds the polygons of @geometry to @cell: none for null, a point or a line. With @closed_lines, a
 * line that ends where it began is a polygon. Z values are dropped. */
gboolean scoii_geojson_add_polygons (const json_t *geometry, gboolean closed_lines,
                                     ScoiiDrawnCell *cell, GError **error);

/* Returns: (transfer full): a cell that holds all the polygons in the file, at least one. */
ScoiiDrawnCell *scoii_geojson_load_shape (const char *path, GError **error);

/* Returns: (transfer full) (nullable): a string, number or boolean as text with no spaces around
 * it. An object of translations gives the nearest to @language (nullable), else English, or the
 * first. */
char *scoii_json_dup_text (const json_t *value, const char *language);
/* Returns: (transfer none): the string at @key, or "". */
const char *scoii_json_get_string (const json_t *object, const char *key);
