/* locator.h: finds the cell of each fix, exactly. A locator binds one holder's floor numbers to an
 * atlas, and is cheap to make. Many threads may locate at once, but not while a floor is added. */
#pragma once

#include "plan/atlas.h"

typedef struct ScoiiLocator ScoiiLocator;

/* Keeps a reference to @atlas. */
ScoiiLocator *scoii_locator_new (const ScoiiAtlas *atlas);
void scoii_locator_free (ScoiiLocator *locator);

const ScoiiAtlas *scoii_locator_get_atlas (const ScoiiLocator *locator);

/* Binds the next floor number, from 0, to the floor that fixes call @name. */
void scoii_locator_add_floor (ScoiiLocator *locator, const char *name);
guint32 scoii_locator_get_n_floors (const ScoiiLocator *locator);

/* Sets each fix's cell, by the version in force at its time. Every floor must have been added. */
void scoii_locator_locate (const ScoiiLocator *locator, ScoiiFix *fixes, gsize n_fixes);

/* Returns: how many of the located @fixes are on a floor that their plan lacks. They are all
 * outside. With no plan in force, or an empty one, no floor counts as lacking. */
gsize scoii_locator_count_floorless (const ScoiiLocator *locator, const ScoiiFix *fixes,
                                     gsize n_fixes);

/* Whether @fix is on a floor of @cell and at most @metres from it, in the plan at its time. */
gboolean scoii_locator_is_near (const ScoiiLocator *locator, const ScoiiFix *fix, guint32 cell,
                                double metres);

/* Returns: which floor of the plan at its time @fix is on, from 1, or 0 if none. Unlike the fix's
 * own floor number, it means the same to every locator of the atlas. */
guint32 scoii_locator_get_plan_floor (const ScoiiLocator *locator, const ScoiiFix *fix);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (ScoiiLocator, scoii_locator_free)
