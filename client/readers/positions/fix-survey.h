/* fix-survey.h: looks at a file's first rows before anything is stored. A header can be read in
 * more ways than one, and a wrong guess shows in the data. */
#pragma once

#include "readers/positions/fix-columns.h"

/* What a new site should be for a file. */
typedef struct
{
  gboolean lonlat;
  Scoii__V1__Projection projection; /* its crs is NULL for none */
} ScoiiSiteChoice;

/* Fails with a question if the rows of @reader go against the choice of the object's column, or
 * seem to be degrees where metres would be assumed. Sets @choice if the options are for a new site.
 * The reader itself is not moved. */
gboolean scoii_fix_survey (const ScoiiRowReader *reader, const ScoiiFixOptions *options,
                           ScoiiSiteChoice *choice, GError **error);
