/* protocol.h: Thrift's binary and compact protocols, made safe against any reply.
 *
 * The library and its generated code allocate whatever size a reply claims, recurse without limit,
 * free the wrong thing when a field repeats, and take a reply with no result for a success. */
#pragma once

#include "store/hbase/transport.h"

#include <thrift/c_glib/protocol/thrift_protocol.h>

/* Holds a reference to @transport. Returns: (transfer full) */
ThriftProtocol *scoii_protocol_new (ScoiiThriftTransport *transport, gboolean compact);

/* Returns: the type of the result in the latest reply, or T_VOID if it had none. */
ThriftType scoii_protocol_get_result_type (ThriftProtocol *protocol);
