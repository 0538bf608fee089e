#include "store/hbase/endpoint.h"

#include <gio/gio.h>

#define DEFAULT_PORT 9090
#define PROBE_TIME (3 * G_TIME_SPAN_SECOND)
#define DETECT_TIME G_TIME_SPAN_SECOND

static void
endpoint_clear (gpointer data)
{
  ScoiiEndpoint *endpoint = data;

  g_free (endpoint->name);
  g_free (endpoint->host);
  g_free (endpoint->authorities);
  g_strfreev (endpoint->headers);
}

/* Headers hold secrets, so an error gives only the number of the line. */
static GStrv
read_headers (const char *path, GError **error)
{
  g_autofree char *text = NULL;
  g_autoptr (GError) failure = NULL;
  gsize size;
  if (!g_file_get_contents (path, &text, &size, &failure) || strlen (text) < size)
    {
      scoii_fail (error, SCOII_ERROR_INVALID, "--hbase-headers: %s",
                  failure ? failure->message : "the file is not UTF-8 text");
      return NULL;
    }

  g_auto (GStrv) lines = g_strsplit (text + (g_str_has_prefix (text, "\uFEFF") ? 3 : 0), "\n", 0);
  g_autoptr (GStrvBuilder) headers = g_strv_builder_new ();
  for (guint i = 0; lines[i]; i++)
    {
      const char *line = g_strstrip (lines[i]);

      if (g_regex_match_simple ("^[[:alnum:]_.-]+:[ \t]*[[:print:]]+$", line, G_REGEX_RAW, 0))
        g_strv_builder_add (headers, line);
      else if (*line && *line != '#')
        {
          scoii_fail (error, SCOII_ERROR_INVALID,
                      "--hbase-headers: line %u of %s is not \"Name: value\"", i + 1, path);
          return NULL;
        }
    }
  return g_strv_builder_end (headers);
}

static gboolean
parse_address (ScoiiEndpoint *endpoint, GError **error)
{
  const char *name = endpoint->name;
  if (strchr (name, '@'))
    return scoii_fail (error, SCOII_ERROR_INVALID,
                       "--hbase takes no user or password: put them in --hbase-headers");

  const char *scheme = g_uri_peek_scheme (name);
  g_autoptr (GSocketConnectable) address = NULL;
  if (!strstr (name, "://"))
    address = g_network_address_parse (name, DEFAULT_PORT, NULL);
  else if (g_strcmp0 (scheme, "http") == 0 || g_strcmp0 (scheme, "https") == 0)
    {
      endpoint->scheme = scheme;
      address = g_network_address_parse_uri (name, g_str_equal (scheme, "http") ? 80 : 443, NULL);
    }

  if (address)
    {
      endpoint->host = g_strdup (g_network_address_get_hostname (G_NETWORK_ADDRESS (address)));
      endpoint->port = g_network_address_get_port (G_NETWORK_ADDRESS (address));
    }
  return (address && *endpoint->host && endpoint->port)
         || scoii_fail (error, SCOII_ERROR_INVALID,
                        "--hbase: \"%s\" is neither HOST:PORT nor an http:// or https:// URL",
                        name);
}

static gboolean
parse (ScoiiEndpoint *endpoint, const ScoiiStoreOptions *options, GError **error)
{
  if (!parse_address (endpoint, error))
    return FALSE;
  if (endpoint->scheme && (options->hbase_framed || options->hbase_compact))
    return scoii_fail (error, SCOII_ERROR_INVALID,
                       "an HTTP gateway takes neither --hbase-framed nor --hbase-compact");
  if (options->hbase_ca && g_strcmp0 (endpoint->scheme, "https") != 0)
    return scoii_fail (error, SCOII_ERROR_INVALID, "--hbase-ca needs https:// URLs in --hbase");
  if (options->hbase_headers && !endpoint->scheme)
    return scoii_fail (error, SCOII_ERROR_INVALID, "--hbase-headers needs URLs in --hbase");

  endpoint->framed = options->hbase_framed;
  endpoint->compact = options->hbase_compact;
  endpoint->authorities = g_strdup (options->hbase_ca);
  return !options->hbase_headers
         || (endpoint->headers = read_headers (options->hbase_headers, error));
}

GArray *
scoii_endpoints_parse (const ScoiiStoreOptions *options, GError **error)
{
  g_auto (GStrv) names = g_strsplit (options->hbase, ",", 0);
  g_autoptr (GArray) endpoints = g_array_new (FALSE, TRUE, sizeof (ScoiiEndpoint));

  g_array_set_clear_func (endpoints, endpoint_clear);
  g_array_set_size (endpoints, MAX (g_strv_length (names), 1));
  for (guint i = 0; i < endpoints->len; i++)
    {
      ScoiiEndpoint *endpoint = &g_array_index (endpoints, ScoiiEndpoint, i);

      endpoint->name = g_strstrip (g_strdup (names[i] ? names[i] : ""));
      if (!parse (endpoint, options, error))
        return NULL;
    }
  return g_steal_pointer (&endpoints);
}

ScoiiConnection *
scoii_endpoint_connect (const ScoiiEndpoint *endpoint, ScoiiDeadline deadline, GError **error)
{
  ScoiiLink *link
      = endpoint->scheme
            ? scoii_link_new_http (endpoint->name, endpoint->authorities, endpoint->headers)
            : scoii_link_new_socket (endpoint->host, endpoint->port, &deadline, error);

  return link ? scoii_connection_new (link, endpoint->framed, endpoint->compact) : NULL;
}

static gboolean
call_server_type (HbGatewayIf *client, gpointer type, G_GNUC_UNUSED HbFailure **failure,
                  GError **error)
{
  return hb_gateway_if_get_thrift_server_type (client, type, error);
}

/* A gateway that is too old to say its type passes: it has at least understood the question. */
static gboolean
handshake (const ScoiiEndpoint *endpoint, gint64 time, GError **error)
{
  ScoiiDeadline deadline = { .until = g_get_monotonic_time () + time };
  g_autoptr (ScoiiConnection) connection = scoii_endpoint_connect (endpoint, deadline, error);
  g_autoptr (GError) failure = NULL;
  gint32 type = 0;

  if (!connection)
    return FALSE;
  if (scoii_connection_call (connection, (ScoiiThriftCall){ call_server_type, &type, T_I32 },
                             deadline, &failure))
    return type != 1
           || scoii_fail (error, SCOII_ERROR_PRECONDITION,
                          "this is a Thrift1 gateway; start one with \"hbase thrift2 start\", and "
                          "give its port in --hbase");
  if (failure->code == SCOII_ERROR_NOT_FOUND)
    return TRUE;
  g_propagate_error (error, g_steal_pointer (&failure));
  return FALSE;
}

/* Thrift negotiates nothing: with the wrong framing or protocol a gateway hangs or disconnects. So
 * try the others. Returns: (transfer full): the options for the one that it answers, or NULL. */
static char *
detect_options (const ScoiiEndpoint *endpoint)
{
  /* Those that fail at once come first. */
  static const ScoiiEndpoint variants[] = {
    { .compact = FALSE }, { .compact = TRUE },  { .framed = TRUE, .compact = TRUE },
    { .framed = TRUE },   { .scheme = "http" }, { .scheme = "https" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (variants); i++)
    {
      ScoiiEndpoint other = variants[i];
      if (g_strcmp0 (other.scheme, endpoint->scheme) == 0 && other.framed == endpoint->framed
          && other.compact == endpoint->compact)
        continue;

      g_autofree char *url = g_uri_join (G_URI_FLAGS_NONE, other.scheme, NULL, endpoint->host,
                                         endpoint->port, "", NULL, NULL);
      g_autoptr (GError) failure = NULL;
      other.name = url + (other.scheme ? 0 : strlen ("//"));
      other.host = endpoint->host;
      other.port = endpoint->port;
      if (handshake (&other, DETECT_TIME, &failure) || failure->code == SCOII_ERROR_PRECONDITION)
        return g_strdup_printf ("use --hbase %s, %s --hbase-framed and %s --hbase-compact",
                                other.name, other.framed ? "with" : "without",
                                other.compact ? "with" : "without");
    }
  return NULL;
}

gboolean
scoii_endpoint_probe (const ScoiiEndpoint *endpoint, GError **error)
{
  g_autoptr (GError) failure = NULL;
  if (handshake (endpoint, PROBE_TIME, &failure))
    return TRUE;
  if (failure->code != SCOII_ERROR_UNAVAILABLE)
    return scoii_fail (error, SCOII_ERROR_PRECONDITION, "%s", failure->message);

  ScoiiDeadline deadline = { .until = g_get_monotonic_time () + DETECT_TIME };
  ScoiiLink *link = scoii_link_new_socket (endpoint->host, endpoint->port, &deadline, NULL);
  if (!link)
    return scoii_fail (error, SCOII_ERROR_UNAVAILABLE, "%s", failure->message);
  link->free (link);

  g_autofree char *advice = detect_options (endpoint);
  if (advice)
    return scoii_fail (error, SCOII_ERROR_PRECONDITION, "the gateway speaks otherwise: %s", advice);
  return scoii_fail (error, SCOII_ERROR_UNAVAILABLE,
                     "%s; is the port in --hbase that of a Thrift2 gateway without Kerberos?",
                     failure->message);
}
