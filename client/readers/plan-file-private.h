/* plan-file-private.h: what the readers of each kind of plan share. */
#pragma once

#include "readers/crs.h"
#include "readers/geojson.h"
#include "readers/plan-file.h"

typedef enum
{
  SCOII_PROPERTY_ID,
  SCOII_PROPERTY_NAME,
  SCOII_PROPERTY_FLOOR,
  SCOII_PROPERTY_CATEGORY,
  SCOII_PROPERTY_TAGS,
  SCOII_PROPERTY_PASSAGE,
  SCOII_N_PROPERTIES,
} ScoiiProperty;

/* As --map spells them, and then NULL. */
extern const char *const scoii_property_names[SCOII_N_PROPERTIES + 1];

typedef enum
{
  SCOII_SKIP_NO_GEOMETRY,
  SCOII_SKIP_POINT,
  SCOII_SKIP_LINE,
  SCOII_SKIP_NOT_INDOOR,
  SCOII_SKIP_NO_FLOOR,
  SCOII_SKIP_BAD_SHAPE,
  SCOII_SKIP_FAR,
  SCOII_N_SKIPS,
} ScoiiSkip;

/* A plan while it is read. */
typedef struct
{
  ScoiiPlanFile *plan;
  const ScoiiPlanOptions *options;
  char *mapped[SCOII_N_PROPERTIES]; /* a property's name, "" for none, or NULL to find it */
  guint skipped[SCOII_N_SKIPS];
  gboolean lonlat_format; /* IMDF and OpenStreetMap are always in degrees */
  const ScoiiCrs *crs;    /* of the cells so far, or NULL if no file has stated one */

  gboolean found[SCOII_N_PROPERTIES]; /* some file has the mapped property */
  char *properties;                   /* those of the first file with any, for a message */
  guint n_floorless;                  /* files and layers whose polygons name no floor */
} ScoiiPlanReader;

/* One file of the plan. */
typedef struct
{
  const char *path;
  const char *floor;    /* from --floor, or NULL */
  const char *fallback; /* the floor if no feature names one */
  gboolean is_drawing;
} ScoiiPlanSource;

/* Returns: (transfer full) (nullable): a cell with the polygons of @feature, unless that is counted
 * as skipped. @index and @source are for a warning. */
ScoiiDrawnCell *scoii_plan_reader_draw (ScoiiPlanReader *reader, const ScoiiPlanSource *source,
                                        const json_t *feature, gsize index);

/* Adds the cells of GeoJSON @features, which may be an export of OpenStreetMap. */
gboolean scoii_plan_reader_add_features (ScoiiPlanReader *reader, const ScoiiPlanSource *source,
                                         const json_t *features, GError **error);

gboolean scoii_plan_reader_add_imdf (ScoiiPlanReader *reader, const ScoiiPlanSource *source,
                                     GError **error);

/* Gives an id to each cell that has none or shares one, the same each time the files are read. */
void scoii_plan_file_settle_ids (ScoiiPlanFile *plan);

/* Brings the cells from number @first on, which came from @layer, into the system of those before.
 * @layer is a FeatureCollection, which may have a "crs" or a "drawing_unit". */
gboolean scoii_plan_reader_align (ScoiiPlanReader *reader, guint first, const json_t *layer,
                                  GError **error);
/* Sets the plan's coordinates and projection, and brings its vertices to those. */
gboolean scoii_plan_reader_settle_coordinates (ScoiiPlanReader *reader, Scoii__V1__Coordinates site,
                                               GError **error);

/* Moves each floor's cells by the control points in @path. @lonlat says what the vertices are. */
gboolean scoii_plan_file_transform (ScoiiPlanFile *plan, const char *path, const char *encoding,
                                    gboolean lonlat, GError **error);

/* Adds a sentence to a plan's notes or warnings. */
#define scoii_remark(list, ...) g_ptr_array_add ((list), g_strdup_printf (__VA_ARGS__))
