/* ibst.h: IBSTCode, which cuts space and time into boxes that hold about as many footprints each.
 */
#pragma once

#include "index/format/fixes/footprints.h"

typedef void (*ScoiiIbstFunc) (const ScoiiFootprint *footprints, gsize n, gpointer user_data);

/* Gives each box's footprints, in the order that they have in @footprints, and the boxes in the
 * order of their IBSTCodes. */
void scoii_ibst_cut (const ScoiiFootprint *footprints, gsize n, ScoiiIbstFunc visit,
                     gpointer user_data);
