/* arena.h: memory that lasts while one request is handled. Use an arena from one thread. */
#pragma once

#include <glib.h>
#include <protobuf-c/protobuf-c.h>

typedef struct ScoiiArenaKept ScoiiArenaKept;

/* A zeroed arena is empty, and one may be moved by assignment. Its members are private. */
typedef struct
{
  guint8 *next;
  gsize left, chunk;
  ScoiiArenaKept *kept;
} ScoiiArena;

/* Frees everything, last first. */
void scoii_arena_clear (ScoiiArena *arena);

/* Returns: @size bytes, aligned to 8 and not cleared. */
gpointer scoii_arena_alloc (ScoiiArena *arena, gsize size);
#define scoii_arena_array(arena, type, n) ((type *)scoii_arena_alloc (arena, sizeof (type) * (n)))

/* Returns: a message with every field at its default. */
gpointer scoii_arena_message (ScoiiArena *arena, const ProtobufCMessageDescriptor *type);
/* Makes a message of the API: scoii_arena_new (arena, range_row). */
#define scoii_arena_new(arena, type) scoii_arena_message (arena, &scoii__v1__##type##__descriptor)

char *scoii_arena_strdup (ScoiiArena *arena, const char *text);

/* Frees @data with the arena, so that a reply may point into it. Returns: @data, even NULL. */
gpointer scoii_arena_keep (ScoiiArena *arena, gpointer data, GDestroyNotify destroy);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (ScoiiArena, scoii_arena_clear)
