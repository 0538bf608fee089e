#include "rpc/arena.h"

#define FIRST_CHUNK 1000
#define LARGEST_CHUNK (64 << 10)

struct ScoiiArenaKept
{
  ScoiiArenaKept *before;
  gpointer data;
  GDestroyNotify destroy;
};

void
scoii_arena_clear (ScoiiArena *arena)
{
  while (arena->kept)
    {
      ScoiiArenaKept kept = *arena->kept;

      arena->kept = kept.before;
      kept.destroy (kept.data);
    }
  *arena = (ScoiiArena){ 0 };
}

static guint8 *
add_chunk (ScoiiArena *arena, gsize size)
{
  ScoiiArenaKept *chunk = g_malloc (sizeof *chunk + size);

  *chunk = (ScoiiArenaKept){ arena->kept, chunk, g_free };
  arena->kept = chunk;
  return (guint8 *)(chunk + 1);
}

gpointer
scoii_arena_alloc (ScoiiArena *arena, gsize size)
{
  size = (size + 7) & ~(gsize)7;
  if (size > arena->left || !arena->next)
    {
      arena->chunk = CLAMP (arena->chunk * 4, FIRST_CHUNK, LARGEST_CHUNK);
      if (size > arena->chunk / 4)
        return add_chunk (arena, size);
      arena->next = add_chunk (arena, arena->chunk);
      arena->left = arena->chunk;
    }
  arena->next += size;
  arena->left -= size;
  return arena->next - size;
}

gpointer
scoii_arena_message (ScoiiArena *arena, const ProtobufCMessageDescriptor *type)
{
  gpointer message = scoii_arena_alloc (arena, type->sizeof_message);

  protobuf_c_message_init (type, message);
  return message;
}

char *
scoii_arena_strdup (ScoiiArena *arena, const char *text)
{
  gsize size = strlen (text) + 1;

  return memcpy (scoii_arena_alloc (arena, size), text, size);
}

gpointer
scoii_arena_keep (ScoiiArena *arena, gpointer data, GDestroyNotify destroy)
{
  if (data)
    {
      ScoiiArenaKept *kept = scoii_arena_array (arena, ScoiiArenaKept, 1);

      *kept = (ScoiiArenaKept){ arena->kept, data, destroy };
      arena->kept = kept;
    }
  return data;
}
