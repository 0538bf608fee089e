/* lattice.h: ways through a plan. A lattice of nodes covers each floor; it is cheap to cross on
 * walkways and dear through anything else, and floors are changed on stairs where there are any. */
#pragma once

#include "readers/plan-file.h"

/* Metres east and north of the plan's corner, whatever its coordinates. */
typedef struct
{
  guint floor;
  double x, y;
} ScoiiPlace;

/* What a cell is for, by its category. */
typedef enum
{
  SCOII_USE_ROOM,
  SCOII_USE_WALKWAY,
  SCOII_USE_ENTRANCE,
  SCOII_USE_STAIRS,
} ScoiiUse;

ScoiiUse scoii_cell_get_use (const ScoiiDrawnCell *cell);

typedef struct ScoiiLattice ScoiiLattice;

/* @plan must outlive the lattice. */
ScoiiLattice *scoii_lattice_new (const ScoiiPlanFile *plan);
void scoii_lattice_free (ScoiiLattice *lattice);

/* Returns: the floors' names, by their numbers. */
const GPtrArray *scoii_lattice_get_floors (const ScoiiLattice *lattice);

/* Returns: a random place in @cell, away from its edges. */
ScoiiPlace scoii_lattice_pick (const ScoiiLattice *lattice, const ScoiiDrawnCell *cell,
                               GRand *rand);
/* Sets @xy to the plan's own metres or degrees. */
void scoii_lattice_locate (const ScoiiLattice *lattice, ScoiiPlace place, double *xy);

/* Appends to @way the places to pass between @from and @to. The first call for each @to searches
 * the whole lattice and keeps a byte for each node, so have few. */
void scoii_lattice_route (ScoiiLattice *lattice, ScoiiPlace from, ScoiiPlace to, GArray *way);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (ScoiiLattice, scoii_lattice_free)
