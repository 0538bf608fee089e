/* client-private.h: what the writer, the commands and the gateway need beyond the public interface.
 */
#pragma once

#include <grpc/slice.h>

#include "client.h"

/* Returns: (transfer full): a client on the connection of @owner, which must outlive it, with
 * another @token or none. A @timeout of 0 means the owner's. */
G_GNUC_INTERNAL ScoiiClient *scoii_client_borrow (const ScoiiClient *owner, const char *token,
                                                  gint64 timeout, GError **error);

/* To start gRPC and connect takes milliseconds, so a short-lived process with one thread may have
 * another make its calls. If this is set before a client is made, that gives it each unary call. It
 * opens a channel only for a stream or a second page, so its options' files must keep their names.
 */
typedef gboolean (*ScoiiRelayFunc) (const char *method, grpc_slice request, grpc_slice *reply,
                                    GError **error);
G_GNUC_INTERNAL extern ScoiiRelayFunc scoii_client_relay;

/* Makes every call fail at once, now and from now on. Any thread may call it. */
G_GNUC_INTERNAL void scoii_client_cancel (ScoiiClient *client);
/* Makes sending and receiving fail at once. Any thread may call it. */
G_GNUC_INTERNAL void scoii_stream_cancel (ScoiiStream *stream);

/* The whole call may take @timeout milliseconds, or any time if that is 0. */
G_GNUC_INTERNAL ScoiiStream *scoii_stream_open_timed (ScoiiClient *client, const char *method,
                                                      gint64 timeout);

/* A call that is under way. Freeing it before it is finished cancels it. */
typedef struct ScoiiPending ScoiiPending;

G_GNUC_INTERNAL ScoiiPending *scoii_client_start_packed (ScoiiClient *client, const char *method,
                                                         grpc_slice request);
/* Waits for the call, and frees @pending. Returns: as scoii_client_call does. */
G_GNUC_INTERNAL gpointer scoii_pending_finish (ScoiiPending *pending, GError **error);
G_GNUC_INTERNAL void scoii_pending_free (ScoiiPending *pending);

/* Calls with messages as bytes. A request is borrowed, and a reply belongs to the caller. */
G_GNUC_INTERNAL gboolean scoii_client_call_packed (ScoiiClient *client, const char *method,
                                                   grpc_slice request, grpc_slice *reply,
                                                   GError **error);
G_GNUC_INTERNAL gboolean scoii_stream_send_packed (ScoiiStream *stream, grpc_slice bytes);
G_GNUC_INTERNAL gboolean scoii_stream_receive_packed (ScoiiStream *stream, grpc_slice *reply,
                                                      GError **error);
