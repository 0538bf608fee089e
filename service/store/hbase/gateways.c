#include "store/hbase/gateways.h"

#include "store/hbase/endpoint.h"

#define DEFAULT_TIMEOUT_S 15
#define MAX_IDLE (30 * G_TIME_SPAN_SECOND)     /* a gateway hangs up after 60 s */
#define MARGIN (200 * G_TIME_SPAN_MILLISECOND) /* for a failure to reach the caller in time */

typedef struct
{
  ScoiiConnection *connection;
  gint64 since;
} Idle;

struct ScoiiGateways
{
  GArray *endpoints;
  gint64 timeout;

  GMutex lock;
  guint current;
  GArray *idle; /* to the current gateway, oldest first; at most one for each calling thread */
};

static void
idle_clear (gpointer idle)
{
  g_clear_pointer (&((Idle *)idle)->connection, scoii_connection_free);
}

static const ScoiiEndpoint *
endpoint_at (const ScoiiGateways *gateways, guint index)
{
  return &g_array_index (gateways->endpoints, ScoiiEndpoint, index);
}

static void
name_gateway (GError **error, GError *failure, const ScoiiEndpoint *endpoint)
{
  g_propagate_prefixed_error (error, failure, "HBase gateway %s: ", endpoint->name);
}

/* Returns: (transfer full) (nullable): an idle connection to the gateway put in *@index. */
static ScoiiConnection *
take (ScoiiGateways *gateways, guint *index)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&gateways->lock);
  GArray *idle = gateways->idle;

  *index = gateways->current;
  while (idle->len && g_get_monotonic_time () - g_array_index (idle, Idle, 0).since > MAX_IDLE)
    g_array_remove_index (idle, 0);
  if (!idle->len)
    return NULL;

  ScoiiConnection *connection
      = g_steal_pointer (&g_array_index (idle, Idle, idle->len - 1).connection);
  g_array_set_size (idle, idle->len - 1);
  return connection;
}

static void
give_back (ScoiiGateways *gateways, guint index, ScoiiConnection *connection)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&gateways->lock);
  Idle idle = { connection, g_get_monotonic_time () };

  if (index == gateways->current)
    g_array_append_val (gateways->idle, idle);
  else
    idle_clear (&idle);
}

static void
fail_over (ScoiiGateways *gateways, guint failed)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&gateways->lock);

  if (failed == gateways->current)
    {
      gateways->current = (failed + 1) % gateways->endpoints->len;
      g_array_set_size (gateways->idle, 0);
    }
}

gboolean
scoii_gateways_call (ScoiiGateways *gateways, ScoiiThriftCall call, const ScoiiCancel *cancel,
                     GError **error)
{
  if (!scoii_cancel_check (cancel, error))
    return FALSE;

  guint n_gateways = gateways->endpoints->len;
  gint64 now = g_get_monotonic_time (), until = now + gateways->timeout;
  if (cancel && cancel->deadline - now > 3 * MARGIN)
    until = MIN (until, cancel->deadline - MARGIN);

  /* Each gateway gets an equal share of the time, so one that hangs leaves time for the next. There
   * is one attempt more than gateways, since the first may be on a connection that has gone stale.
   */
  gint64 share = (until - now) / n_gateways;
  for (guint attempt = 0;; attempt++)
    {
      ScoiiDeadline deadline = { cancel, MIN (until, g_get_monotonic_time () + share) };
      GError *failure = NULL;
      guint index;
      g_autoptr (ScoiiConnection) connection = take (gateways, &index);

      if (!connection)
        connection = scoii_endpoint_connect (endpoint_at (gateways, index), deadline, &failure);
      if (connection && scoii_connection_call (connection, call, deadline, &failure))
        {
          give_back (gateways, index, g_steal_pointer (&connection));
          return TRUE;
        }

      if (failure->code != SCOII_ERROR_CANCELLED)
        fail_over (gateways, index);
      if (failure->code == SCOII_ERROR_CANCELLED || attempt == n_gateways
          || g_get_monotonic_time () >= until)
        {
          name_gateway (error, failure, endpoint_at (gateways, index));
          return FALSE;
        }
      g_error_free (failure);
    }
}

static gboolean
probe_all (ScoiiGateways *gateways, GError **error)
{
  g_autoptr (GError) unreachable = NULL;
  gboolean answered = FALSE;

  for (guint i = 0; i < gateways->endpoints->len; i++)
    {
      GError *failure = NULL;

      if (scoii_endpoint_probe (endpoint_at (gateways, i), &failure))
        {
          gateways->current = answered ? gateways->current : i;
          answered = TRUE;
        }
      else if (failure->code == SCOII_ERROR_UNAVAILABLE)
        name_gateway (unreachable ? NULL : &unreachable, failure, endpoint_at (gateways, i));
      else
        {
          name_gateway (error, failure, endpoint_at (gateways, i));
          return FALSE;
        }
    }
  if (!answered)
    g_propagate_error (error, g_steal_pointer (&unreachable));
  return answered;
}

ScoiiGateways *
scoii_gateways_open (const ScoiiStoreOptions *options, GError **error)
{
  GArray *endpoints = scoii_endpoints_parse (options, error);
  if (!endpoints)
    return NULL;

  g_autoptr (ScoiiGateways) gateways = g_new (ScoiiGateways, 1);
  *gateways = (ScoiiGateways){
    .endpoints = endpoints,
    .timeout
    = (options->hbase_timeout ? options->hbase_timeout : DEFAULT_TIMEOUT_S) * G_TIME_SPAN_SECOND,
    .idle = g_array_new (FALSE, FALSE, sizeof (Idle)),
  };
  g_mutex_init (&gateways->lock);
  g_array_set_clear_func (gateways->idle, idle_clear);
  return probe_all (gateways, error) ? g_steal_pointer (&gateways) : NULL;
}

void
scoii_gateways_free (ScoiiGateways *gateways)
{
  g_array_unref (gateways->idle);
  g_array_unref (gateways->endpoints);
  g_mutex_clear (&gateways->lock);
  g_free (gateways);
}
