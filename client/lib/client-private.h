/* client-private.h: what the writer needs of a stream. */
#pragma once

#include <grpc/slice.h>

#include "client.h"

G_GNUC_INTERNAL gboolean scoii_stream_send_packed (ScoiiStream *stream, grpc_slice bytes);
/* Makes sending and receiving fail at once. Any thread may call it. */
G_GNUC_INTERNAL void scoii_stream_cancel (ScoiiStream *stream);
