/* geojson.h: GeoJSON as GIS tools write it. */
#pragma once

#include <jansson.h>

#include "readers/cell.h"
#include "readers/input.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC (json_t, json_decref)

/* Parses a FeatureCollection, a Feature, a bare geometry, an array of features, or several of these
 * one after another. Errors begin with @name.
 * Returns: (transfer full): an object with the array "features", and the other members of the first
 * collection. */
json_t *scoii_geojson_parse (GBytes *bytes, const char *name, GError **error);
/* Likewise for a file, opened as scoii_input_open() does. */
json_t *scoii_geojson_load (const char *path, const char *encoding, GError **error);

/* Adds the polygons of @geometry to @cell: none for null, a point or a line. With @closed_lines, a
 * line that ends where it began is a polygon. Z values are dropped. */
gboolean scoii_geojson_add_polygons (const json_t *geometry, gboolean closed_lines,
                                     ScoiiDrawnCell *cell, GError **error);

/* Returns: (transfer full): a cell that holds all the polygons in the file, at least one. */
ScoiiDrawnCell *scoii_geojson_load_shape (const char *path, GError **error);

/* Returns: (transfer full) (nullable): a string, number or boolean as text with no spaces around
 * it. An object of translations gives that in @language (nullable), in English, or the first. */
char *scoii_json_dup_text (const json_t *value, const char *language);
/* Returns: (transfer none): the string at @key, or "". */
const char *scoii_json_get_string (const json_t *object, const char *key);
