/* wire.h: turns a caller's bytes into a message, in bounded time and memory. Failures are
 * SCOII_ERROR_INVALID, or SCOII_ERROR_EXHAUSTED for a size, as in every gRPC server. */
#pragma once

#include "model/error.h"
#include "rpc/arena.h"

/* Replaces *@bytes, which are gzip or zlib data, by what they hold: at most @limit bytes. */
gboolean scoii_wire_inflate (ScoiiArena *arena, guint8 **bytes, gsize *size, gsize limit,
                             GError **error);

/* Every string of the result is UTF-8 and whole, and every enum is known, except the names in a
 * batch of fixes. Those are judged fix by fix, so a NUL in one becomes the byte 0xFF, in @bytes
 * too. Returns: a message in @arena. */
ProtobufCMessage *scoii_wire_unpack (ScoiiArena *arena, const ProtobufCMessageDescriptor *type,
                                     guint8 *bytes, gsize size, GError **error);
