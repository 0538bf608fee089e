/* repair.h: turns a polygon as it was drawn into a valid shape. Use a repairer from one thread. */
#pragma once

#include "plan/shape.h"

typedef struct ScoiiRepairer ScoiiRepairer;

ScoiiRepairer *scoii_repairer_new (ScoiiCoordinates coordinates);
void scoii_repairer_free (ScoiiRepairer *repairer);

/* Replaces @shape by a valid one, which has no rings if it has no area. @fault is set to what was
 * wrong, or to NULL. Both last until the next call. Fails with SCOII_ERROR_INVALID. */
gboolean scoii_repairer_repair (ScoiiRepairer *repairer, ScoiiShape *shape, const char **fault,
                                GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (ScoiiRepairer, scoii_repairer_free)
