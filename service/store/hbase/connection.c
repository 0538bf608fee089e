#include "store/hbase/connection.h"

#include "store/hbase/protocol.h"

#include <thrift/c_glib/thrift_application_exception.h>

#define MAX_QUOTE 400

struct ScoiiConnection
{
  ScoiiThriftTransport *transport;
  ThriftProtocol *protocol;
  HbGatewayIf *client;
};

#define N_STRUCTS 13

static struct
{
  GType type;
  GObjectFinalizeFunc finalize;
} structs[N_STRUCTS];

/* Thrift's finalizers do not call GObject's own, which would leak memory with every object. */
static void
finalize_struct (GObject *object)
{
  for (guint i = 0; i < N_STRUCTS; i++)
    if (structs[i].type == G_OBJECT_TYPE (object))
      structs[i].finalize (object);
  G_OBJECT_CLASS (g_type_class_peek_static (G_TYPE_OBJECT))->finalize (object);
}

/* Thrift's types register themselves without a lock, so the first connection does it. */
static gpointer
prepare_structs (G_GNUC_UNUSED gpointer data)
{
  const GType types[N_STRUCTS] = { HB_TYPE_CELL,
                                   HB_TYPE_RESULT,
                                   HB_TYPE_GET,
                                   HB_TYPE_PUT,
                                   HB_TYPE_DELETE,
                                   HB_TYPE_SCAN,
                                   HB_TYPE_FAILURE,
                                   HB_TYPE_TABLE_NAME,
                                   HB_TYPE_FAMILY,
                                   HB_TYPE_TABLE,
                                   HB_TYPE_NAMESPACE,
                                   HB_TYPE_COLUMN,
                                   THRIFT_TYPE_APPLICATION_EXCEPTION };

  for (guint i = 0; i < N_STRUCTS; i++)
    {
      GObjectClass *class = g_type_class_ref (types[i]);

      structs[i].type = types[i];
      structs[i].finalize = class->finalize;
      class->finalize = finalize_struct;
    }
  return NULL;
}

ScoiiConnection *
scoii_connection_new (ScoiiLink *link, gboolean framed, gboolean compact)
{
  static GOnce prepared = G_ONCE_INIT;

  g_once (&prepared, prepare_structs, NULL);

  ScoiiConnection *connection = g_new (ScoiiConnection, 1);
  connection->transport = scoii_thrift_transport_new (link, framed);
  connection->protocol = scoii_protocol_new (connection->transport, compact);
  connection->client = g_object_new (HB_TYPE_GATEWAY_CLIENT, "input_protocol", connection->protocol,
                                     "output_protocol", connection->protocol, NULL);
  return connection;
}

void
scoii_connection_free (ScoiiConnection *connection)
{
  g_object_unref (connection->client);
  g_object_unref (connection->protocol);
  g_object_unref (connection->transport);
  g_free (connection);
}

/* Fails with the first line of what the gateway said, as plain text. */
static gboolean
quote (GError **error, ScoiiError code, const char *said)
{
  g_autofree char *line = g_strndup (said, MIN (strcspn (said, "\n"), MAX_QUOTE));

  for (char *c = line; *c; c++)
    if (!g_ascii_isprint (*c))
      *c = '?';
  return scoii_fail (error, code, "%s", line);
}

/* Whether trying again is useless. The gateway says so only from HBase 2.4.5 on, and even then not
 * for a call with a list of rows. But the first line of its message names the Java exception. */
static gboolean
is_refusal (const HbFailure *failure)
{
  return (failure->__isset_canRetry && !failure->canRetry)
         || (failure->message
             && g_regex_match_simple ("^.*\\b(AccessDenied|Constraint|DoNotRetryIO|NamespaceExist|"
                                      "NamespaceNotFound|NoSuchColumnFamily|QuotaExceeded|"
                                      "TableExists)Exception",
                                      failure->message, G_REGEX_RAW, 0));
}

gboolean
scoii_connection_call (ScoiiConnection *connection, ScoiiThriftCall call, ScoiiDeadline deadline,
                       GError **error)
{
  g_autoptr (HbFailure) failure = NULL;
  g_autoptr (GError) fault = NULL;

  scoii_thrift_transport_set_deadline (connection->transport, deadline);
  if (call.func (connection->client, call.user_data, &failure, &fault))
    return scoii_protocol_get_result_type (connection->protocol) == call.result
           || scoii_fail (error, SCOII_ERROR_UNAVAILABLE, "the reply lacks its result");

  if (failure)
    return quote (error, is_refusal (failure) ? SCOII_ERROR_PRECONDITION : SCOII_ERROR_UNAVAILABLE,
                  failure->message ? failure->message : "HBase failed, and gave no reason");
  if (!fault)
    return scoii_fail (error, SCOII_ERROR_UNAVAILABLE, "the reply makes no sense");
  if (g_error_matches (fault, THRIFT_APPLICATION_EXCEPTION_ERROR,
                       THRIFT_APPLICATION_EXCEPTION_ERROR_UNKNOWN_METHOD))
    return quote (error, SCOII_ERROR_NOT_FOUND, fault->message);
  return quote (error,
                fault->domain == SCOII_ERROR ? (ScoiiError)fault->code : SCOII_ERROR_UNAVAILABLE,
                fault->message);
}
