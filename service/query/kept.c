#include "query/kept.h"

#define LIFE (30 * G_TIME_SPAN_SECOND)

typedef struct
{
  ScoiiBlock block;
  GBytes *rows;
  gint64 made;
  guint64 erased;
  guint32 n_places;
} Kept;

static void
free_kept (ScoiiBlock *block)
{
  g_bytes_unref (((Kept *)block)->rows);
  g_free (block);
}

static ScoiiBlockId
id_of (const ScoiiQuery *query, ScoiiKeptKind kind, guint64 token)
{
  return (ScoiiBlockId){ .segment = token,
                         .site = query->view->site,
                         .number = kind,
                         .kind = SCOII_KIND_KEPT_ROWS,
                         .revision = query->view->revision };
}

void
scoii_query_keep_rows (ScoiiQuery *query, ScoiiKeptKind kind, GBytes *rows)
{
  const guint64 token = scoii_token_new ();
  Kept *kept = g_new (Kept, 1);

  *kept = (Kept){ { id_of (query, kind, token), sizeof *kept + g_bytes_get_size (rows),
                    .free = free_kept },
                  rows,
                  g_get_monotonic_time (),
                  query->snapshot->state->erased,
                  query->n_places };
  scoii_cache_add (query->view->cache, &kept->block);
  scoii_block_unref (kept);
  scoii_put_unsigned (query->next_page, token);
}

GBytes *
scoii_query_recall_rows (ScoiiQuery *query, ScoiiKeptKind kind)
{
  const ScoiiBlockId id = id_of (query, kind, scoii_get_unsigned (&query->position));
  const Kept *kept = query->resumed ? scoii_cache_take (query->view->cache, &id) : NULL;
  GBytes *rows = kept && g_get_monotonic_time () - kept->made < LIFE
                         && kept->erased == query->snapshot->state->erased
                         && kept->n_places == query->n_places
                     ? g_bytes_ref (kept->rows)
                     : NULL;

  scoii_block_unref (kept);
  return rows;
}
