/* crew.h: the threads that serve all of a catalog's sites. A catalog that was opened with a clock
 * has none: its owner calls scoii_crew_work and scoii_writer_run in any order that it likes. */
#pragma once

#include "site/catalog-private.h"

typedef struct ScoiiCrew ScoiiCrew;

ScoiiCrew *scoii_crew_start (ScoiiCatalog *catalog);
void scoii_crew_stop (ScoiiCrew *crew);

/* Does a job of @lane for each site that has one due. Returns: whether any had. */
gboolean scoii_crew_work (ScoiiCatalog *catalog, ScoiiLane lane);
