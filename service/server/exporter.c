#include "server/exporter.h"

#include <microhttpd.h>

#include "api/service.h"
#include "daemon/metrics.h"
#include "rpc/call.h"

#define MAX_CONNECTIONS 32U
#define IDLE_SECONDS 30U

static void
write_process (GString *out)
{
  g_autofree char *pages = NULL;

  scoii_metrics_write_family (out, "scoii_build_info", "The server's version.");
  scoii_metrics_write_sample (out, "scoii_build_info", "version", SCOII_VERSION, 1);
  scoii_metrics_write (out, "process_cpu_seconds_total", "User and system processor time.",
                       (double)clock () / CLOCKS_PER_SEC);
  if (g_file_get_contents ("/proc/self/statm", &pages, NULL, NULL))
    scoii_metrics_write (out, "process_resident_memory_bytes", "Resident memory.",
                         g_ascii_strtod (strchr (pages, ' '), NULL) * getpagesize ());
}

static void
write_transport (ScoiiTransport *transport, GString *out)
{
  g_mutex_lock (&transport->lock);
  guint calls = transport->calls.length;
  g_mutex_unlock (&transport->lock);

  scoii_metrics_write_calls (transport->metrics, out);
  scoii_metrics_write (out, "scoii_open_calls", "Calls and streams under way.", calls);
  scoii_metrics_write (out, "scoii_request_bytes", "Memory set aside for requests under way.",
                       (double)scoii_budget_get_held (&transport->requests));
  scoii_metrics_write (out, "scoii_reply_bytes", "Large replies that callers have yet to read.",
                       (double)scoii_budget_get_held (&transport->replies));
}

static enum MHD_Result
respond (void *data, struct MHD_Connection *connection, const char *path, const char *method,
         G_GNUC_UNUSED const char *version, G_GNUC_UNUSED const char *upload,
         G_GNUC_UNUSED size_t *upload_size, G_GNUC_UNUSED void **state)
{
  ScoiiTransport *transport = data;
  gboolean found = g_str_equal (path, "/metrics") && g_str_equal (method, MHD_HTTP_METHOD_GET);
  g_autoptr (GString) out = g_string_new (found ? "" : "The metrics are at /metrics.\n");

  if (found)
    {
      write_process (out);
      write_transport (transport, out);
      scoii_service_write_metrics (transport->service, out);
    }

  struct MHD_Response *response
      = MHD_create_response_from_buffer (out->len, out->str, MHD_RESPMEM_MUST_COPY);
  MHD_add_response_header (response, MHD_HTTP_HEADER_CONTENT_TYPE,
                           "text/plain; version=0.0.4; charset=utf-8");
  enum MHD_Result result
      = MHD_queue_response (connection, found ? MHD_HTTP_OK : MHD_HTTP_NOT_FOUND, response);
  MHD_destroy_response (response);
  return result;
}

ScoiiExporter *
scoii_exporter_start (GInetSocketAddress *address, ScoiiTransport *transport, GError **error)
{
  guint16 port = g_inet_socket_address_get_port (address);
  struct sockaddr_storage native;

  if (!g_socket_address_to_native (G_SOCKET_ADDRESS (address), &native, sizeof native, error))
    return NULL;

  struct MHD_Daemon *daemon = MHD_start_daemon (
      MHD_USE_AUTO_INTERNAL_THREAD | (native.ss_family == AF_INET6 ? MHD_USE_IPv6 : 0U), port, NULL,
      NULL, respond, transport, MHD_OPTION_SOCK_ADDR, &native, MHD_OPTION_CONNECTION_LIMIT,
      MAX_CONNECTIONS, MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS, MHD_OPTION_END);
  int cause = errno;
  g_autofree char *text = scoii_address_format (
      address, daemon ? MHD_get_daemon_info (daemon, MHD_DAEMON_INFO_BIND_PORT)->port : port);

  if (daemon)
    g_message ("metrics at http://%s/metrics", text);
  else
    scoii_fail (error, SCOII_ERROR_PRECONDITION, "--metrics: cannot listen on %s: %s", text,
                g_strerror (cause));
  return (ScoiiExporter *)daemon;
}

void
scoii_exporter_free (ScoiiExporter *exporter)
{
  MHD_stop_daemon ((struct MHD_Daemon *)exporter);
}
