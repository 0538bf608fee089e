#include "convert/convert.h"

#include <ogr_srs_api.h>
#include <unistd.h>

#include "text/append.h"

static const char *const drivers[] = { "ESRI Shapefile", "GPKG", "FlatGeobuf", "DXF", "GPX",
                                       "LIBKML",         "GML",  "XLSX",       "ODS", NULL };

void
scoii_convert_fail (const char *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  (void)vfprintf (stderr, format, arguments);
  va_end (arguments);
  _exit (EXIT_FAILURE);
}

static char *failure; /* GDAL's first, since this was last NULL */

static void
note_failure (CPLErr level, CPLErrorNum number, const char *message)
{
  /* GDAL would carry on without what did not fit. */
  if (number == CPLE_OutOfMemory)
    scoii_convert_fail ("reading it takes more than the limit of 2 GiB of memory");
  if (level >= CE_Failure && !failure)
    failure = g_strdup (message);
}

void
scoii_convert_watch_failures (void)
{
  CPLSetErrorHandler (note_failure);
}

GDALDatasetH
scoii_convert_open (const char *path)
{
  g_clear_pointer (&failure, g_free);

  GDALDatasetH file = GDALOpenEx (path, GDAL_OF_VECTOR, drivers, NULL, NULL);

  if (!file)
    scoii_convert_fail ("the file is damaged, or holds no shapes or rows: %s",
                        failure ? failure : "GDAL cannot open it");
  g_clear_pointer (&failure, g_free);
  return file;
}

OGRFeatureH
scoii_convert_next (OGRLayerH layer)
{
  OGRFeatureH feature = OGR_L_GetNextFeature (layer);

  if (failure && (!feature || !OGR_F_GetGeomFieldCount (feature)))
    scoii_convert_fail ("the file is damaged: %s", failure);
  /* Otherwise only this feature is, and lacks its shape. */
  g_clear_pointer (&failure, g_free);
  return feature;
}

const char *
scoii_convert_check_text (const char *text)
{
  if (!g_utf8_validate (text, -1, NULL))
    scoii_convert_fail ("the text is not UTF-8; name its encoding, as in --encoding windows-1252");
  return text;
}

const char *
scoii_convert_get_crs (OGRLayerH layer)
{
  OGRSpatialReferenceH crs = OGR_L_GetSpatialRef (layer);
  const char *name = crs ? OSRGetName (crs) : NULL;
  char *wkt = NULL;

  /* A GeoPackage must name some system, and has these two for none. */
  if (!crs || (name && g_ascii_strncasecmp (name, "Undefined ", 10) == 0))
    return "";
  if (OSRGetAuthorityName (crs, NULL) && OSRGetAuthorityCode (crs, NULL))
    return g_strjoin (":", OSRGetAuthorityName (crs, NULL), OSRGetAuthorityCode (crs, NULL), NULL);
  OSRExportToWkt (crs, &wkt);
  return scoii_convert_check_text (wkt ? wkt : "");
}

gboolean
scoii_convert_is_named (char **wanted, const char *name)
{
  for (; *wanted; wanted++)
    if (g_ascii_strcasecmp (*wanted, name) == 0)
      return TRUE;
  return FALSE;
}

void
scoii_convert_check_named (char **wanted, const GPtrArray *names)
{
  for (; *wanted; wanted++)
    {
      gboolean found = FALSE;

      for (guint i = 0; i < names->len; i++)
        found |= g_ascii_strcasecmp (*wanted, names->pdata[i]) == 0;
      if (!found)
        scoii_convert_fail ("there is nothing on a layer \"%s\"\nThe layers are: %s", *wanted,
                            scoii_join ((char **)names->pdata, names->len, ", "));
    }
}
