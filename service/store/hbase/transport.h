/* transport.h: a Thrift transport over a link. It sends a request in one piece, and bounds the size
 * of the reply. The library's own have no deadlines, and read a frame in quadratic time. */
#pragma once

#include "store/hbase/link.h"

#include <thrift/c_glib/transport/thrift_transport.h>

/* What a framed gateway takes by default. Past it, the gateway disconnects with no error. */
#define SCOII_MAX_FRAME (2 << 20)

G_DEFINE_AUTOPTR_CLEANUP_FUNC (ThriftTransport, g_object_unref)
G_DECLARE_FINAL_TYPE (ScoiiThriftTransport, scoii_thrift_transport, SCOII, THRIFT_TRANSPORT,
                      ThriftTransport)

/* Takes @link. Returns: (transfer full) */
ScoiiThriftTransport *scoii_thrift_transport_new (ScoiiLink *link, gboolean framed);
/* Sets how long the next calls may wait. */
void scoii_thrift_transport_set_deadline (ScoiiThriftTransport *transport, ScoiiDeadline deadline);
/* Fails unless the reply may hold @size more bytes. */
gboolean scoii_thrift_transport_may_read (const ScoiiThriftTransport *transport, gsize size,
                                          GError **error);
/* Gives the next byte of the reply, and leaves it to be read. */
gboolean scoii_thrift_transport_peek (ScoiiThriftTransport *transport, guint8 *byte,
                                      GError **error);
