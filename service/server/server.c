#include "server/server.h"

#include "api/methods.h"
#include "rpc/listener.h"
#include "server/exporter.h"
#include "server/tls.h"

#define AWAITED_CALLS 64
#define WORKERS_PER_CORE 4
#define DRAIN_TIME (10 * G_TIME_SPAN_SECOND)
#define DRAIN_STEP (50 * G_TIME_SPAN_MILLISECOND)

struct ScoiiServer
{
  ScoiiTransport transport;
  ScoiiExporter *exporter;
  ScoiiCompletion shut_down;
  gboolean started;
};

#define NUMBER(name, number) ((grpc_arg){ GRPC_ARG_INTEGER, name, { .integer = (number) } })

static grpc_server *
create_grpc_server (gsize buffer_bytes)
{
  grpc_resource_quota *quota = grpc_resource_quota_create ("scoiid");
  grpc_arg arguments[] = {
    /* gRPC judges a message's size only once it holds it all, so this is the real bound. */
    { GRPC_ARG_POINTER,
      GRPC_ARG_RESOURCE_QUOTA,
      { .pointer = { quota, grpc_resource_quota_arg_vtable () } } },
    /* Sizes, deadlines and inflation are checked by our own code, under our limits. */
    NUMBER (GRPC_ARG_MINIMAL_STACK, 1),
    NUMBER (GRPC_ARG_MAX_RECEIVE_MESSAGE_LENGTH, -1),
    NUMBER (GRPC_ARG_ENABLE_PER_MESSAGE_DECOMPRESSION, 0),
    NUMBER (GRPC_ARG_ENABLE_CHANNELZ, 0),
    NUMBER (GRPC_ARG_ALLOW_REUSEPORT, 0),
    NUMBER (GRPC_ARG_HTTP2_MAX_PING_STRIKES, 0),
    /* Finds callers that have vanished, whose streams would otherwise stay for hours. */
    NUMBER (GRPC_ARG_KEEPALIVE_TIME_MS, 120000),
    NUMBER (GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 60000),
  };

  grpc_resource_quota_resize (quota, buffer_bytes);
  grpc_server *server
      = grpc_server_create (&(grpc_channel_args){ G_N_ELEMENTS (arguments), arguments }, NULL);
  grpc_resource_quota_unref (quota);
  return server;
}

/* Returns: the port, or 0. */
static guint
bind_port (grpc_server *server, const ScoiiConfig *config, GError **error)
{
  g_autofree char *address = scoii_address_format (
      config->listen_address, g_inet_socket_address_get_port (config->listen_address));
  grpc_server_credentials *credentials
      = config->tls_cert
            ? scoii_tls_open (config->tls_cert, config->tls_key, config->tls_client_ca, error)
            : grpc_insecure_server_credentials_create ();

  if (!credentials)
    return 0;

  int port = grpc_server_add_http2_port (server, address, credentials);
  grpc_server_credentials_release (credentials);
  if (!port)
    scoii_fail (error, SCOII_ERROR_PRECONDITION,
                "cannot listen on %s: the port is in use, or the address is not this machine's; "
                "choose another with --listen",
                address);
  return (guint)port;
}

ScoiiServer *
scoii_server_start (const ScoiiConfig *config, ScoiiService *service, GError **error)
{
  g_autoptr (ScoiiServer) server = g_new0 (ScoiiServer, 1);
  ScoiiTransport *transport = &server->transport;
  ScoiiShares shares = scoii_service_share_memory (config->memory_bytes);

  grpc_init ();
  transport->methods = scoii_methods;
  transport->service = service;
  transport->check_service = scoii_service_check_store;
  transport->requests.limit = shares.requests;
  transport->replies.limit = shares.replies;
  transport->metrics = scoii_metrics_new (scoii_methods);
  transport->pool = scoii_pool_new (WORKERS_PER_CORE * MAX (g_get_num_processors (), 2));
  transport->server = create_grpc_server (shares.network);
  grpc_server_register_completion_queue (transport->server, scoii_pool_get_queue (transport->pool),
                                         NULL);

  transport->access = scoii_access_new (config->tokens, error);
  if (!transport->access)
    return NULL;
  if (config->metrics_address
      && !(server->exporter = scoii_exporter_start (config->metrics_address, transport, error)))
    return NULL;
  guint port = bind_port (transport->server, config, error);
  if (!port)
    return NULL;

  grpc_server_start (transport->server);
  server->started = TRUE;
  for (guint i = 0; i < AWAITED_CALLS; i++)
    scoii_listener_accept (transport);

  g_autofree char *address = scoii_address_format (config->listen_address, port);
  g_message ("scoiid " SCOII_VERSION " listening on %s%s", address,
             config->tls_cert ? " with TLS" : "");
  return g_steal_pointer (&server);
}

void
scoii_server_tick (ScoiiServer *server)
{
  g_autoptr (GError) error = NULL;

  if (!scoii_access_reload (server->transport.access, &error))
    g_warning ("the tokens stay as they were: %s", error->message);
  scoii_listener_tick (&server->transport);
}

/* Returns: FALSE if calls are still alive at @until. */
static gboolean
wait_for_calls (ScoiiTransport *transport, gint64 until)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&transport->lock);

  while (transport->alive && g_cond_wait_until (&transport->idle, &transport->lock, until))
    continue;
  return !transport->alive;
}

static void
on_shut_down (gpointer data, G_GNUC_UNUSED gboolean ok)
{
  ScoiiTransport *transport = data;

  g_mutex_lock (&transport->lock);
  if (--transport->alive == 0)
    g_cond_signal (&transport->idle);
  g_mutex_unlock (&transport->lock);
}

static void
drain (ScoiiServer *server)
{
  ScoiiTransport *transport = &server->transport;
  gint64 limit = g_get_monotonic_time () + DRAIN_TIME;

  g_mutex_lock (&transport->lock);
  transport->draining = TRUE;
  transport->alive++;
  g_mutex_unlock (&transport->lock);

  server->shut_down = (ScoiiCompletion){ on_shut_down, transport };
  grpc_server_shutdown_and_notify (transport->server, scoii_pool_get_queue (transport->pool),
                                   &server->shut_down);
  while (TRUE)
    {
      scoii_listener_tick (transport);
      g_mutex_lock (&transport->lock);
      gboolean answered = !transport->calls.length;
      g_mutex_unlock (&transport->lock);
      if (wait_for_calls (transport, g_get_monotonic_time () + DRAIN_STEP))
        return;
      /* An idle connection would otherwise be kept until its client next looked at it. */
      if (answered || g_get_monotonic_time () > limit)
        grpc_server_cancel_all_calls (transport->server);
    }
}

void
scoii_server_free (ScoiiServer *server)
{
  ScoiiTransport *transport = &server->transport;

  g_clear_pointer (&server->exporter, scoii_exporter_free);
  if (server->started)
    drain (server);
  grpc_server_destroy (transport->server);
  scoii_pool_free (transport->pool);
  g_clear_pointer (&transport->access, scoii_access_free);
  g_free (transport->metrics);
  g_free (server);
  grpc_shutdown_blocking ();
}
