/* atlas.h: all that decides where a site's fixes lie: its dated plans and its floor aliases. An
 * atlas never changes, and any thread may use it. What it returns lives as long as it does.
 *
 * Cells are numbered from 1 across all versions, sorted by id and then name. The same id and name
 * in two versions is one cell, described by the latest. */
#pragma once

#include "plan/grid/grid.h"
#include "plan/plan.h"

typedef struct ScoiiAtlas ScoiiAtlas;

/* In force from @from until the next version. Before the first, every fix is outside, so an undated
 * plan is from SCOII_TIME_MIN. */
typedef struct
{
  gint64 from;
  ScoiiPlan *plan;
} ScoiiPlanVersion;

/* Letter case is ignored. A plan's own floor comes before an alias of the same name. */
typedef struct
{
  const char *alias, *floor;
} ScoiiFloorAlias;

/* @versions must have rising times; there may be none. Takes a reference to each plan and copies
 * the rest. It is quick: the plans hold the indexes. */
ScoiiAtlas *scoii_atlas_new (ScoiiCoordinates coordinates, const ScoiiPlanVersion *versions,
                             gsize n_versions, const ScoiiFloorAlias *aliases, gsize n_aliases);
ScoiiAtlas *scoii_atlas_ref (const ScoiiAtlas *atlas);
void scoii_atlas_unref (ScoiiAtlas *atlas);

ScoiiCoordinates scoii_atlas_get_coordinates (const ScoiiAtlas *atlas);
const ScoiiPlanVersion *scoii_atlas_get_versions (const ScoiiAtlas *atlas, gsize *n_versions);

guint32 scoii_atlas_get_n_cells (const ScoiiAtlas *atlas);

/* @cell is from 1 to the number of cells. Returns: the cell as its latest version has it. */
const ScoiiCell *scoii_atlas_get_cell (const ScoiiAtlas *atlas, guint32 cell);

/* Returns: (nullable): the cell as the version in force at @time has it. */
const ScoiiCell *scoii_atlas_get_cell_at (const ScoiiAtlas *atlas, guint32 cell, gint64 time);

/* Returns: the square metres of @cell that no smaller cell takes at @time. If it is not in the plan
 * then, its area in the next version that has it, or else in the last. */
double scoii_atlas_get_area (const ScoiiAtlas *atlas, guint32 cell, gint64 time);

/* Returns: whether @cell is a passage at @time, or else in the version that gives its area. */
ScoiiPassage scoii_atlas_get_passage (const ScoiiAtlas *atlas, guint32 cell, gint64 time);

/* Returns: a box that holds @cell in every version. Widen it with scoii_geo_grow. */
ScoiiBox scoii_atlas_get_box (const ScoiiAtlas *atlas, guint32 cell);

/* Appends to @cells (of guint32), in order, every cell whose id or name is @text.
 * Returns: how many. */
guint scoii_atlas_find_cells (const ScoiiAtlas *atlas, const char *text, GArray *cells);

typedef enum
{
  SCOII_CELL_FOUND,
  SCOII_CELL_UNKNOWN,   /* the plan in force has no such id or name */
  SCOII_CELL_AMBIGUOUS, /* it is no id, and several cells have it as their name */
  SCOII_CELL_COVERED,   /* smaller cells take all of the cell, so no point is located in it */
} ScoiiCellMatch;

/* Finds the cell whose id, or else whose name, is @text in the plan in force at @time. Gives its
 * fixed point, at which a fix that only names the cell is stored. */
ScoiiCellMatch scoii_atlas_find_point (const ScoiiAtlas *atlas, const char *text, gint64 time,
                                       const char **floor, ScoiiPoint *point);

/* One floor of one version, for looking around a fix. */
typedef struct
{
  const ScoiiGrid *grid;
  const guint32 *cells;          /* by the grid's values */
  const ScoiiCellTraits *traits; /* likewise */
  gboolean has_passages;
} ScoiiFloorMap;

/* Returns: the traits of @cell at @time; those of outside if it is not in the plan then. */
ScoiiCellTraits scoii_atlas_get_traits (const ScoiiAtlas *atlas, guint32 cell, gint64 time);

/* @floor is as scoii_locator_get_plan_floor gives it for a fix at @time. */
ScoiiFloorMap scoii_atlas_get_map (const ScoiiAtlas *atlas, gint64 time, guint32 floor);

/* Whether two names mean one floor: by letter case, by alias, or as "" and the only floor. */
gboolean scoii_atlas_is_same_floor (const ScoiiAtlas *atlas, const char *a, const char *b);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (ScoiiAtlas, scoii_atlas_unref)
