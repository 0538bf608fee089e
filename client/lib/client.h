/* client.h: a connection to scoiid, and its calls.
 *
 * A method is named as in the service, such as "RangeQuery". Requests and replies are the
 * protobuf-c messages of that method. A reply belongs to the caller: declare it scoii_autoreply.
 * A failed call sets an error in SCOII_RPC_ERROR, whose code is the gRPC status. */
#pragma once

#include <grpc/status.h>

#include "message.h"

#define SCOII_DEFAULT_SERVER "127.0.0.1:7411"

#define SCOII_RPC_ERROR (scoii_rpc_error_quark ())
GQuark scoii_rpc_error_quark (void);

/* Any field may be left zero. */
typedef struct
{
  const char *server;                      /* HOST:PORT, by default SCOII_DEFAULT_SERVER */
  const char *token;                       /* sent as a bearer token */
  gboolean tls;                            /* implied by each of the files below */
  const char *ca_file;                     /* PEM authorities to trust in place of the system's */
  const char *certificate_file, *key_file; /* PEM, for a server that checks its clients */
  gint64 timeout; /* milliseconds that a unary call may take, or 0 for no limit */
} ScoiiClientOptions;

/* Any thread may use a client. It must outlive its streams and writers. */
typedef struct ScoiiClient ScoiiClient;

/* Reads the files and copies @options, but does not connect before the first call. */
ScoiiClient *scoii_client_new (const ScoiiClientOptions *options, GError **error);
void scoii_client_free (ScoiiClient *client);

/* Makes a unary call. Returns: (transfer full): the reply, or NULL. */
gpointer scoii_client_call (ScoiiClient *client, const char *method, gconstpointer request,
                            GError **error);

/* @reply is borrowed for the call. Return FALSE, with @error set, to stop. */
typedef gboolean (*ScoiiReplyFunc) (gconstpointer reply, gpointer user_data, GError **error);

/* Repeats a unary call, passing each next_page_token on as the page_token of @request, and gives
 * every page to @visit. @request is left as it was. */
gboolean scoii_client_each_page (ScoiiClient *client, const char *method, gpointer request,
                                 ScoiiReplyFunc visit, gpointer user_data, GError **error);

/* Sends @request to a method that streams its replies, and gives each one to @visit. */
gboolean scoii_client_each_reply (ScoiiClient *client, const char *method, gconstpointer request,
                                  ScoiiReplyFunc visit, gpointer user_data, GError **error);

/* A call that streams in either direction or both. One thread may send while another receives. */
typedef struct ScoiiStream ScoiiStream;

ScoiiStream *scoii_stream_open (ScoiiClient *client, const char *method);
/* Waits for room. Returns: FALSE if the call has ended; receiving then tells why. */
gboolean scoii_stream_send (ScoiiStream *stream, gconstpointer request);
/* Says that nothing more will be sent. */
void scoii_stream_close (ScoiiStream *stream);
/* Returns: (transfer full): the next reply, or NULL at the end, with @error set if the call failed.
 * Do not receive again after NULL. */
gpointer scoii_stream_receive (ScoiiStream *stream, GError **error);
/* Closes a call that has a single reply. Returns: (transfer full): that reply, or NULL. */
gpointer scoii_stream_finish (ScoiiStream *stream, GError **error);
/* Cancels the call if it is still going. */
void scoii_stream_free (ScoiiStream *stream);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (ScoiiClient, scoii_client_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (ScoiiStream, scoii_stream_free)

/* The pace of attempts during an outage. Zero @since at first, and after each success. */
typedef struct
{
  gint64 patience; /* milliseconds after which to give up, or 0 for a minute */
  gint64 since;
} ScoiiRetry;

/* Returns: the microseconds to wait before trying again, or -1 if @cause is not of a kind that
 * passes, or has gone on for too long. */
gint64 scoii_retry_pause (ScoiiRetry *retry, const GError *cause);
