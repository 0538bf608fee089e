/* ibst.h: IBSTCode, which cuts space and time into boxes that hold about as many fixes each. */
#pragma once

#include "model/fix.h"

/* Sets each fix's link to the IBSTCode of its box, counted from 0 along the curve. A box holds
 * about
 * @target fixes, or more where fixes are too close to tell apart. Returns: the number of boxes. */
guint32 scoii_ibst_assign (ScoiiFix *fixes, gsize n_fixes, guint32 target);
