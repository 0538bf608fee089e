/* connection.h: the generated client on one link. Use it from one thread at a time. */
#pragma once

#include "store/hbase/link.h"

#include <hb_gateway.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC (HbFailure, g_object_unref)

/* One call of the generated client. It may be run again, so it starts its result afresh. */
typedef gboolean (*ScoiiThriftCallFunc) (HbGatewayIf *client, gpointer user_data,
                                         HbFailure **failure, GError **error);

typedef struct
{
  ScoiiThriftCallFunc func;
  gpointer user_data;
  ThriftType result; /* what the reply must hold */
} ScoiiThriftCall;

typedef struct ScoiiConnection ScoiiConnection;

/* Takes @link. Returns: (transfer full) */
ScoiiConnection *scoii_connection_new (ScoiiLink *link, gboolean framed, gboolean compact);
void scoii_connection_free (ScoiiConnection *connection);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (ScoiiConnection, scoii_connection_free)

/* After a failure, free the connection. The codes are SCOII_ERROR_UNAVAILABLE if trying again may
 * help, _PRECONDITION if it will not, _NOT_FOUND if the gateway lacks the method, or _CANCELLED. */
gboolean scoii_connection_call (ScoiiConnection *connection, ScoiiThriftCall call,
                                ScoiiDeadline deadline, GError **error);
