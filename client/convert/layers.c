#include "convert/layers.h"

#include <cpl_conv.h>
#include <stdio.h>

#define ARC_STEP_DEGREES 4

static gboolean any_layer, any_feature;

void
scoii_layers_begin (json_t *members)
{
  (void)fputs (any_layer ? "]},\n{" : "{\"features\":[],\"layers\":[\n{", stdout);
  json_dumpf (members, stdout, JSON_EMBED);
  (void)fputs (",\"features\":[", stdout);
  json_decref (members);
  any_layer = TRUE;
  any_feature = FALSE;
}

void
scoii_layers_add (OGRGeometryH geometry, json_t *properties)
{
  static char *in_full[] = { "SIGNIFICANT_FIGURES=17", NULL };
  OGRGeometryH straight
      = geometry ? OGR_G_GetLinearGeometry (geometry, ARC_STEP_DEGREES, NULL) : NULL;
  char *text = NULL;

  if (straight)
    {
      OGR_G_FlattenTo2D (straight);
      OGR_G_AssignSpatialReference (straight, NULL); /* or some systems' axes are swapped */
      text = OGR_G_ExportToJsonEx (straight, in_full);
    }
  printf ("%s\n{\"geometry\":%s,\"properties\":", any_feature ? "," : "", text ? text : "null");
  json_dumpf (properties, stdout, JSON_COMPACT);
  putchar ('}');
  any_feature = TRUE;
  json_decref (properties);
  CPLFree (text);
  OGR_G_DestroyGeometry (straight);
}

void
scoii_layers_finish (void)
{
  puts (any_layer ? "]}]}" : "{\"features\":[]}");
}

static json_t *
make_text (const char *text)
{
  return json_string (scoii_convert_check_text (text));
}

/* Formats that have no lists get them from GDAL as the text ["a","b"] or (2:a,b). */
static json_t *
read_text (const char *text)
{
  gsize digits = *text == '(' ? strspn (text + 1, G_CSET_DIGITS) : 0;
  json_t *list = *text == '[' || *text == '{' ? json_loads (text, 0, NULL) : NULL;

  if (list || digits == 0 || text[digits + 1] != ':' || !g_str_has_suffix (text, ")"))
    return list ? list : make_text (text);

  g_autofree char *inside = g_strndup (text + digits + 2, strlen (text) - digits - 3);
  g_auto (GStrv) items = g_strsplit (inside, ",", -1);

  list = json_array ();
  for (char **item = items; *item; item++)
    json_array_append_new (list, make_text (*item));
  return list;
}

static json_t *
read_field (OGRFeatureH feature, int index, OGRFieldDefnH field)
{
  if (OGR_Fld_GetType (field) == OFTReal)
    return json_real (OGR_F_GetFieldAsDouble (feature, index));
  if (OGR_Fld_GetSubType (field) == OFSTBoolean)
    return json_boolean (OGR_F_GetFieldAsInteger (feature, index));
  if (OGR_Fld_GetType (field) != OFTStringList)
    return read_text (OGR_F_GetFieldAsString (feature, index));

  json_t *list = json_array ();

  for (char **item = OGR_F_GetFieldAsStringList (feature, index); item && *item; item++)
    json_array_append_new (list, make_text (*item));
  return list;
}

static json_t *
read_properties (OGRFeatureH feature)
{
  /* GDAL gives these to every feature of KML or GML. */
  static char *fixed[] = { "tessellate", "extrude", "visibility", "altitudeMode", "gml_id", NULL };
  json_t *properties = json_object ();

  for (int i = 0; i < OGR_F_GetFieldCount (feature); i++)
    {
      OGRFieldDefnH field = OGR_F_GetFieldDefnRef (feature, i);
      const char *name = scoii_convert_check_text (OGR_Fld_GetNameRef (field));

      if (OGR_F_IsFieldSetAndNotNull (feature, i) && !scoii_convert_is_named (fixed, name))
        json_object_set_new (properties, name, read_field (feature, i, field));
    }
  return properties;
}

void
scoii_convert_layers (GDALDatasetH file, char **wanted)
{
  GPtrArray *names = g_ptr_array_new ();

  for (int i = 0; i < GDALDatasetGetLayerCount (file); i++)
    {
      OGRLayerH layer = GDALDatasetGetLayer (file, i);
      const char *name = scoii_convert_check_text (OGR_L_GetName (layer));
      const char *id = OGR_L_GetFIDColumn (layer);

      g_ptr_array_add (names, (char *)name);
      if (*wanted ? !scoii_convert_is_named (wanted, name) : OGR_L_GetGeomType (layer) == wkbNone)
        continue;
      scoii_layers_begin (json_pack ("{sss{s{ss}}}", "name", name, "crs", "properties", "name",
                                     scoii_convert_get_crs (layer)));
      for (OGRFeatureH feature; (feature = scoii_convert_next (layer)); OGR_F_Destroy (feature))
        {
          json_t *properties = read_properties (feature);

          /* A GeoPackage may keep a column of whole numbers as its key. "fid" only counts rows. */
          if (*id && g_ascii_strcasecmp (id, "fid") != 0)
            json_object_set_new (properties, id, json_integer (OGR_F_GetFID (feature)));
          scoii_layers_add (OGR_F_GetGeometryRef (feature), properties);
        }
    }
  scoii_convert_check_named (wanted, names);
  scoii_layers_finish ();
}
