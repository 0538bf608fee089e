/* lattice.h: ways through a venue. A lattice of nodes covers each floor; it is cheap to cross on
 * passages and dear through anything else, and floors are changed on stairs where there are any. */
#pragma once

#include "simulation/venue.h"

typedef struct ScoiiLattice ScoiiLattice;

ScoiiLattice *scoii_lattice_new (const ScoiiVenue *venue);
void scoii_lattice_free (ScoiiLattice *lattice);

/* Sets @way to the places to pass from @from to @to, both included. The first call for each @to
 * searches the whole lattice and keeps a byte for each node, so have few. */
void scoii_lattice_route (ScoiiLattice *lattice, ScoiiPlace from, ScoiiPlace to, GArray *way);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (ScoiiLattice, scoii_lattice_free)
