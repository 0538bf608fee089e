#include "query/scans/recaps.h"

static ScoiiBlockId
id_of (const ScoiiQuery *query, const ScoiiPiece *piece)
{
  return (ScoiiBlockId){ piece->source->tail->basis, query->view->site, piece->number,
                         SCOII_KIND_RECAP, query->view->revision };
}

gboolean
scoii_recap_suits (const ScoiiQuery *query, const ScoiiObject *object, const ScoiiPiece *piece)
{
  const ScoiiSource *source = piece->source;

  return source->tail && !source->stale && !piece->holes && !query->grouping
         && scoii_object_allows (object, piece->first, piece->last)
         && scoii_tail_get_object (source->tail, piece->number).in_order;
}

const ScoiiRecap *
scoii_recap_find (const ScoiiQuery *query, const ScoiiPiece *piece, ScoiiCarry carry_in)
{
  const ScoiiBlockId id = id_of (query, piece);
  const ScoiiRecap *recap = scoii_cache_find (query->view->cache, &id);

  if (recap && scoii_settings_make_same_stops (recap->settings, query->settings)
      && scoii_carry_equal (recap->carry_in, carry_in))
    return recap;
  scoii_block_unref (recap);
  return NULL;
}

static void
free_recap (ScoiiBlock *block)
{
  g_free (block);
}

/* Returns: the copy, which was made at *@end. Moves that past it. */
static gconstpointer
append (guint8 **end, gconstpointer bytes, gsize size)
{
  *end += size;
  return size ? memcpy (*end - size, bytes, size) : NULL;
}

void
scoii_recap_keep (const ScoiiQuery *query, const ScoiiPiece *piece, const ScoiiRecap *recap)
{
  const gsize stops_size = recap->n_stops * sizeof *recap->stops;
  const gsize memory = sizeof *recap + stops_size + recap->carry_in.size + recap->carry_out.size;
  ScoiiRecap *copy = g_malloc (memory);
  guint8 *end = (guint8 *)(copy + 1);

  *copy = *recap;
  copy->block = (ScoiiBlock){ id_of (query, piece), memory, .free = free_recap };
  copy->stops = append (&end, recap->stops, stops_size);
  copy->carry_in.bytes = append (&end, recap->carry_in.bytes, recap->carry_in.size);
  copy->carry_out.bytes = append (&end, recap->carry_out.bytes, recap->carry_out.size);
  scoii_block_unref (scoii_cache_take (query->view->cache, &copy->block.id));
  scoii_cache_add (query->view->cache, &copy->block);
  scoii_block_unref (copy);
}
