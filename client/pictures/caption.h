/* caption.h: turns a scene into a map's sheet: its colours, what stands out, and the legend. */
#pragma once

#include "pictures/draw/draw.h"

typedef struct
{
  int measure; /* the index of the one that colours the places, or -1 */
  int n_flows; /* the most arrows, or 0 */
  GTimeZone *zone;
} ScoiiCaptions;

/* Fills in the scene, subject and keys of @sheet, and says in @scene how each thing is shown. */
void scoii_caption (ScoiiSheet *sheet, ScoiiScene *scene, const ScoiiCaptions *captions);
void scoii_sheet_clear (ScoiiSheet *sheet);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (ScoiiSheet, scoii_sheet_clear)
