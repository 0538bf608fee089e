/* masks.h: erasures that reads must still apply. A mask hides an object's fixes in a window, in
 * every source whose basis is below the slot of the erasure. */
#pragma once

#include "model/fix.h"

/* Stands for every object. No name is this text, which is not UTF-8. */
#define SCOII_EVERY_OBJECT "\xff"

typedef struct
{
  guint64 slot;
  ScoiiWindow window;
} ScoiiMask;

/* A table of masks maps a name to a GArray of them, by rising slot. NULL is an empty table. */

/* Returns: (transfer full): the masks of @masks from after the slot @spent. */
GHashTable *scoii_masks_copy (GHashTable *masks, guint64 spent);
void scoii_masks_add (GHashTable *masks, const char *object, ScoiiMask mask);

typedef enum
{
  SCOII_MASKED_NONE,
  SCOII_MASKED_SOME,
  SCOII_MASKED_ALL,
} ScoiiMasked;

/* How much of the time from @first to @last the @list (nullable) hides in a source with @basis. */
ScoiiMasked scoii_masks_hide (const GArray *list, guint64 basis, gint64 first, gint64 last);

/* The masks that cut holes in one object's fixes in one source. */
typedef struct
{
  const GArray *own, *common; /* the object's, and every object's; either may be NULL */
  guint64 basis;
} ScoiiHoles;

/* @holes may be NULL. */
static inline gboolean
scoii_holes_meet (const ScoiiHoles *holes, gint64 first, gint64 last)
{
  return holes
         && (scoii_masks_hide (holes->own, holes->basis, first, last)
             || scoii_masks_hide (holes->common, holes->basis, first, last));
}
