/* formats.h: tells a file's format by its first bytes, and has GDAL read those that are not text.
 *
 * GDAL runs in the program scoii-convert (client/convert). It takes over a hundred libraries to
 * load, and a process of its own can be kept from other files, the network and too much memory. */
#pragma once

#include "readers/input.h"

typedef enum
{
  SCOII_WANT_ROWS, /* a conversion gives CSV */
  SCOII_WANT_PLAN, /* a conversion gives JSON: see client/convert/convert.h */
} ScoiiWant;

/* Opens @path as scoii_input_open() does, after converting it if need be. @layers: (nullable):
 * those of a file that has several. */
ScoiiInput *scoii_open_as_text (const char *path, ScoiiWant want, const char *encoding,
                                char *const *layers, GError **error);

/* Fails, naming the format and what to do, if @head begins something that is neither CSV nor JSON.
 */
gboolean scoii_check_is_text (const char *head, gsize size, const char *name, GError **error);

/* Whether @path is a folder, or a ZIP file with GeoJSON in it. */
gboolean scoii_is_imdf (const char *path);
/* Whether @path only goes with another file, as `rooms.*` gives rooms.dbf along with rooms.shp. */
gboolean scoii_is_companion (const char *path);
