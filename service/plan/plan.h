/* plan.h: one version of a site's cells. A plan never changes, and any thread may use it. */
#pragma once

#include "plan/shape.h"

/* No member is NULL in a cell that we made. The lists end with NULL. */
typedef struct
{
  const char *id, *name, *category;
  const char *const *floors; /* at least one; it may be "" */
  const char *const *tags;   /* "key" or "key=value" */
  ScoiiShape shape;
} ScoiiCell;

/* Returns: the value of @cell's first tag with @key, or @key if that tag has none, or else "". */
const char *scoii_cell_find_tag (const ScoiiCell *cell, const char *key);

/* Whether people walk through a cell rather than stay in it. Any other cell is a room. */
typedef enum
{
  SCOII_PASSAGE_NO,
  SCOII_PASSAGE_MARKED,   /* by its category or a tag */
  SCOII_PASSAGE_INFERRED, /* from its shape and neighbours */
} ScoiiPassage;

#define SCOII_LARGEST_SIZE 10000000

/* What placing needs to know of a cell. */
typedef struct
{
  guint32 size; /* the next whole number of square metres above its area */
  ScoiiPassage passage;
} ScoiiCellTraits;

typedef struct ScoiiPlan ScoiiPlan;
typedef struct ScoiiPlanBuilder ScoiiPlanBuilder;

typedef enum
{
  SCOII_PLAN_REPAIRED, /* the polygon was not valid */
  SCOII_PLAN_LEFT_OUT, /* it has no area */
} ScoiiPlanWarningKind;

typedef struct
{
  ScoiiPlanWarningKind kind;
  const char *id, *name; /* of the cell */
  const char *reason;    /* such as "self-intersection at 2, 2" */
} ScoiiPlanWarning;

/* Use a builder from one thread at a time. */
ScoiiPlanBuilder *scoii_plan_builder_new (ScoiiCoordinates coordinates);

/* Copies @cell, in which NULL stands for "" or an empty list, and no floors for the floor "".
 * Fails with SCOII_ERROR_INVALID, naming the cell, for an empty or repeated id, text that is too
 * long or not UTF-8, a vertex beyond the extent, and past the limits of a plan. */
gboolean scoii_plan_builder_add (ScoiiPlanBuilder *builder, const ScoiiCell *cell, GError **error);

/* Returns: (transfer none): valid until the next cell is added or @builder is freed. */
const ScoiiPlanWarning *scoii_plan_builder_get_warnings (const ScoiiPlanBuilder *builder,
                                                         gsize *n_warnings);

/* Call it once; afterwards only read the warnings and free @builder. It may take seconds. Fails
 * with SCOII_ERROR_INVALID if the cells overlap too much to index.
 * Returns: (transfer full): the plan, which may have no cells. */
ScoiiPlan *scoii_plan_builder_finish (ScoiiPlanBuilder *builder, GError **error);
void scoii_plan_builder_free (ScoiiPlanBuilder *builder);

ScoiiPlan *scoii_plan_ref (ScoiiPlan *plan);
void scoii_plan_unref (ScoiiPlan *plan);

/* Returns: (transfer full): the stored form, with no checksum of its own. */
GBytes *scoii_plan_encode (const ScoiiPlan *plan);
/* Fails with SCOII_ERROR_DAMAGED. It builds the locator's index, so keep the result. */
ScoiiPlan *scoii_plan_decode (GBytes *bytes, GError **error);

ScoiiCoordinates scoii_plan_get_coordinates (const ScoiiPlan *plan);

/* Returns: (transfer none): the cells, sorted by id. */
const ScoiiCell *scoii_plan_get_cells (const ScoiiPlan *plan, guint32 *n_cells);

/* Returns: the square metres, to nine decimals, of the cell at @index (from 0) that no smaller cell
 * takes, summed over its floors. */
double scoii_plan_get_area (const ScoiiPlan *plan, guint32 index);

ScoiiPassage scoii_plan_get_passage (const ScoiiPlan *plan, guint32 index);

/* Returns: (transfer none): the floors, sorted, and ending with NULL. Spellings that differ only in
 * letter case are one floor. */
const char *const *scoii_plan_get_floors (const ScoiiPlan *plan);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (ScoiiPlan, scoii_plan_unref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (ScoiiPlanBuilder, scoii_plan_builder_free)
