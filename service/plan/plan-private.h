/* plan-private.h: a plan is its stored form, pointers into that, and an index for each floor. */
#pragma once

#include "plan/grid/grid.h"
#include "plan/plan.h"

/* What is stored for each cell, beside its text and its rings. */
typedef struct
{
  double area;
  ScoiiPoint point;    /* where a fix that only names the cell is stored */
  guint32 point_floor; /* which of the cell's floors it is on, from 1; 0 if there is none */
  guint32 n_floors, n_tags, n_rings;
} ScoiiCellRecord;

typedef struct
{
  const char *name;
  char *key;       /* the name, case-folded */
  GArray *members; /* of ScoiiGridShape: its cells, in the order in which they win */
  ScoiiGrid *grid; /* a value is a cell's index plus one */
  guint32 number;  /* its place among the plan's floors, from 1 */
  gboolean has_passages;
} ScoiiFloor;

struct ScoiiPlan
{
  ScoiiCoordinates coordinates;
  guint8 *stored;
  gsize stored_size;

  guint32 n_cells;
  ScoiiCell *cells;
  ScoiiCellRecord *records;
  ScoiiRing *rings;
  const char **lists; /* every cell's floors and tags */
  gsize n_listed;

  ScoiiBox *boxes;
  ScoiiCellTraits *traits;          /* for outside, and then for each cell */
  const ScoiiFloor **listed_floors; /* beside each floor in @lists */
  GHashTable *floors;               /* of ScoiiFloor, by key */
  guint32 n_floors;
  const char **floor_names;
  ScoiiFloor **sorted_floors; /* beside @floor_names */
};

/* Returns: (transfer full): a plan that has only the stored form of @cells, with no areas or
 * fixed points. */
ScoiiPlan *scoii_plan_pack (ScoiiCoordinates coordinates, const ScoiiCell *cells, guint32 n_cells);

/* Checks the stored form and points the cells into it. Fails with SCOII_ERROR_DAMAGED. */
gboolean scoii_plan_unpack (ScoiiPlan *plan, GError **error);

/* Finds the floors of an unpacked plan, and indexes them. */
gboolean scoii_plan_index (ScoiiPlan *plan, GError **error);

/* Works out the area and the fixed point of each cell of an indexed plan. */
gboolean scoii_plan_survey (ScoiiPlan *plan, GError **error);

/* Sets the traits of an indexed plan whose areas are known. */
void scoii_plan_find_passages (ScoiiPlan *plan);

/* Returns: which of @cell's floors is @floor, from 1, or 0 if none is. */
guint32 scoii_plan_find_cell_floor (const ScoiiPlan *plan, const ScoiiCell *cell,
                                    const ScoiiFloor *floor);
