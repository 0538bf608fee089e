/* message-private.h: messages to and from bytes. */
#pragma once

#include <grpc/slice.h>

#include "message.h"

/* Returns: (transfer full): the bytes of @message. */
G_GNUC_INTERNAL grpc_slice scoii_message_pack (gconstpointer message);
/* Returns: (transfer full): a message for scoii_reply_clear, or NULL if @bytes is not a @type. */
G_GNUC_INTERNAL gpointer scoii_message_unpack (const ProtobufCMessageDescriptor *type,
                                               grpc_slice bytes);
