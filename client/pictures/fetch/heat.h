/* heat.h: fills a scene with where the fixes lie, and chooses a view that shows them. */
#pragma once

#include "pictures/fetch/plan.h"

/* Counts the fixes by square: within the scene's view if @fixed, and otherwise widening the view
 * to take in nearly all of them. @side is that of a square, or 0 to suit the view. */
gboolean scoii_fetch_heat (ScoiiSource *source, ScoiiScene *scene, gboolean fixed, double side,
                           GError **error);
