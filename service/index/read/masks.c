#include "index/read/masks.h"

GHashTable *
scoii_masks_copy (GHashTable *masks, guint64 spent)
{
  GHashTable *copy
      = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
  GHashTableIter iter;
  const char *object;
  const GArray *list;

  if (!masks)
    return copy;
  g_hash_table_iter_init (&iter, masks);
  while (g_hash_table_iter_next (&iter, (gpointer *)&object, (gpointer *)&list))
    for (guint i = 0; i < list->len; i++)
      if (g_array_index (list, ScoiiMask, i).slot > spent)
        scoii_masks_add (copy, object, g_array_index (list, ScoiiMask, i));
  return copy;
}

void
scoii_masks_add (GHashTable *masks, const char *object, ScoiiMask mask)
{
  GArray *list = g_hash_table_lookup (masks, object);

  if (!list)
    g_hash_table_insert (masks, g_strdup (object), list = g_array_new (FALSE, FALSE, sizeof mask));
  g_array_append_val (list, mask);
}

ScoiiMasked
scoii_masks_hide (const GArray *list, guint64 basis, gint64 first, gint64 last)
{
  ScoiiMasked masked = SCOII_MASKED_NONE;

  for (guint i = 0; list && i < list->len; i++)
    {
      const ScoiiMask *mask = &g_array_index (list, ScoiiMask, i);

      if (basis >= mask->slot || !scoii_window_meets (mask->window, first, last))
        continue;
      if (mask->window.from <= first && last < mask->window.to)
        return SCOII_MASKED_ALL;
      masked = SCOII_MASKED_SOME;
    }
  return masked;
}
