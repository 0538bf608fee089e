/* features.h: fixes, stops or cells as a GeoJSON or an OGC MF-JSON FeatureCollection, in constant
 * memory.
 */
#pragma once

#include <stdio.h>

#include "lib/fixes.h"
#include "readers/cell.h"

typedef struct
{
  gboolean moving;  /* MF-JSON */
  gboolean is_plan; /* it then states even degrees, lest it be taken for a tiny plan in metres */
  const Scoii__V1__SiteConfig *site;
  GTimeZone *zone; /* borrowed */
  gint64 max_gap;  /* in MF-JSON, a longer silence ends a feature */
} ScoiiFeatureOptions;

typedef struct ScoiiFeatureWriter ScoiiFeatureWriter;

ScoiiFeatureWriter *scoii_feature_writer_new (FILE *file, const ScoiiFeatureOptions *options);
void scoii_feature_writer_free (ScoiiFeatureWriter *writer);

/* A stop is drawn at a point in its cell. The last outline given for an id counts. */
void scoii_feature_writer_learn_cell (ScoiiFeatureWriter *writer, const ScoiiDrawnCell *cell);

/* Fixes come by object and time. Each returns FALSE if a write has failed. */
gboolean scoii_feature_writer_add_fix (ScoiiFeatureWriter *writer, const ScoiiFixCursor *fix,
                                       GError **error);
gboolean scoii_feature_writer_add_stop (ScoiiFeatureWriter *writer, const Scoii__V1__Stop *stop,
                                        GError **error);
gboolean scoii_feature_writer_add_cell (ScoiiFeatureWriter *writer, const ScoiiDrawnCell *cell,
                                        GError **error);
gboolean scoii_feature_writer_finish (ScoiiFeatureWriter *writer, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (ScoiiFeatureWriter, scoii_feature_writer_free)
