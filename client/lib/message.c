/* A reply lives in an arena, since a page may hold a hundred thousand
 * small parts that are all freed together. */
#include <string.h>

#include "message-private.h"

typedef struct Block
{
  struct Block *next;
  gint64 bytes[];
} Block;

typedef struct
{
  Block *blocks;
  guint8 *unused;
  gsize room;
  gsize block_size;
  gint64 message[]; /* the outermost one, which is what callers hold */
} Arena;

static void *
arena_allocate (void *data, size_t size)
{
  Arena *arena = data;

  size = (size + 7) & ~(gsize)7;
  if (size >= arena->room)
    {
      arena->room = size + arena->block_size;

      Block *block = g_malloc (sizeof *block + arena->room);

      block->next = arena->blocks;
      arena->blocks = block;
      arena->unused = (guint8 *)block->bytes;
    }

  void *part = arena->unused;

  arena->unused += size;
  arena->room -= size;
  return part;
}

static void
arena_keep (G_GNUC_UNUSED void *data, G_GNUC_UNUSED void *part)
{
}

static void
arena_free (Arena *arena)
{
  while (arena->blocks)
    {
      Block *block = arena->blocks;

      arena->blocks = block->next;
      g_free (block);
    }
  g_free (arena);
}

gpointer
scoii_message_unpack (const ProtobufCMessageDescriptor *type, grpc_slice bytes)
{
  Arena *arena = g_malloc0 (sizeof *arena + type->sizeof_message);
  ProtobufCAllocator allocator = { arena_allocate, arena_keep, arena };

  /* Small enough for malloc to reuse, where larger blocks would be mapped afresh for each page. */
  arena->block_size = CLAMP (4 * GRPC_SLICE_LENGTH (bytes), 512, 96 << 10);

  const ProtobufCMessage *message = protobuf_c_message_unpack (
      type, &allocator, GRPC_SLICE_LENGTH (bytes), GRPC_SLICE_START_PTR (bytes));

  if (message)
    return memcpy (arena->message, message, type->sizeof_message);
  arena_free (arena);
  return NULL;
}

void
scoii_reply_clear (gpointer pointer)
{
  guint8 *reply;

  memcpy (&reply, pointer, sizeof reply);
  memset (pointer, 0, sizeof reply);
  if (reply)
    arena_free ((Arena *)(reply - offsetof (Arena, message)));
}

grpc_slice
scoii_message_pack (gconstpointer message)
{
  grpc_slice bytes = grpc_slice_malloc (protobuf_c_message_get_packed_size (message));

  protobuf_c_message_pack (message, GRPC_SLICE_START_PTR (bytes));
  return bytes;
}

Google__Protobuf__Timestamp
scoii_timestamp_of (gint64 milliseconds)
{
  Google__Protobuf__Timestamp timestamp = GOOGLE__PROTOBUF__TIMESTAMP__INIT;

  /* The fraction counts forwards, before 1970 too. */
  timestamp.seconds = milliseconds / 1000 - (milliseconds % 1000 < 0);
  timestamp.nanos = (gint32)((milliseconds % 1000 + 1000) % 1000) * 1000000;
  return timestamp;
}

Google__Protobuf__Duration
scoii_duration_of (gint64 milliseconds)
{
  Google__Protobuf__Duration duration = GOOGLE__PROTOBUF__DURATION__INIT;

  duration.seconds = milliseconds / 1000;
  duration.nanos = (gint32)(milliseconds % 1000) * 1000000;
  return duration;
}

gint64
scoii_timestamp_ms (const Google__Protobuf__Timestamp *timestamp)
{
  return timestamp ? timestamp->seconds * 1000 + timestamp->nanos / 1000000 : 0;
}

gint64
scoii_duration_ms (const Google__Protobuf__Duration *duration)
{
  return duration ? duration->seconds * 1000 + duration->nanos / 1000000 : 0;
}
