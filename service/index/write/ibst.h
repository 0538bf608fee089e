/* ibst.h: IBSTCode, which cuts space and time into boxes that hold about as many fixes each. */
#pragma once

#include "model/fix.h"

/* Sets @boxes to the IBSTCode of each fix's box, counted from 0 along the curve. A box holds from
 * a quarter to one and a half times @target fixes, or more where they are too close to tell apart.
 * Returns: the number of boxes. */
guint32 scoii_ibst_assign (const ScoiiFix *fixes, gsize n_fixes, guint32 target, guint32 *boxes);
