#include "store/hbase/link.h"

#include <gio/gio.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

#define POLL_INTERVAL (50 * G_TIME_SPAN_MILLISECOND) /* of the cancel flag */

typedef struct
{
  ScoiiLink link;
  GSocket *socket;
} SocketLink;

static gboolean
await (GSocket *socket, GIOCondition condition, const ScoiiDeadline *deadline, GError **error)
{
  while (scoii_deadline_check (deadline, error))
    {
      gint64 left = deadline->until - g_get_monotonic_time ();

      if (g_socket_condition_timed_wait (socket, condition, CLAMP (left, 0, POLL_INTERVAL), NULL,
                                         NULL))
        return TRUE;
    }
  return FALSE;
}

/* Takes @failure. Returns: TRUE if it only meant "wait", and the wait is over. */
static gboolean
resume (GSocket *socket, GError *failure, GIOCondition condition, const ScoiiDeadline *deadline,
        GError **error)
{
  g_autoptr (GError) taken = failure;

  if (g_error_matches (taken, G_IO_ERROR, G_IO_ERROR_WOULD_BLOCK)
      || g_error_matches (taken, G_IO_ERROR, G_IO_ERROR_PENDING))
    return await (socket, condition, deadline, error);
  return scoii_fail (error, SCOII_ERROR_UNAVAILABLE, "%s", taken->message);
}

static gboolean
socket_send (ScoiiLink *link, const guint8 *request, gsize size, const ScoiiDeadline *deadline,
             GError **error)
{
  GSocket *socket = ((SocketLink *)link)->socket;

  for (gsize done = 0; done < size;)
    {
      GError *failure = NULL;
      gssize sent
          = g_socket_send (socket, (const char *)request + done, size - done, NULL, &failure);

      if (sent >= 0)
        done += (gsize)sent;
      else if (!resume (socket, failure, G_IO_OUT, deadline, error))
        return FALSE;
    }
  return await (socket, G_IO_IN, deadline, error);
}

static gsize
socket_receive (ScoiiLink *link, guint8 *buffer, gsize size, const ScoiiDeadline *deadline,
                GError **error)
{
  GSocket *socket = ((SocketLink *)link)->socket;

  for (;;)
    {
      GError *failure = NULL;
      gssize got = g_socket_receive (socket, (char *)buffer, size, NULL, &failure);

      if (got == 0)
        scoii_fail (error, SCOII_ERROR_UNAVAILABLE, "the connection was closed");
      if (got >= 0)
        return (gsize)got;
      if (!resume (socket, failure, G_IO_IN, deadline, error))
        return 0;
    }
}

static void
socket_free (ScoiiLink *link)
{
  g_object_unref (((SocketLink *)link)->socket);
  g_free (link);
}

static GSocket *
connect_to (GSocketAddress *address, const ScoiiDeadline *deadline, GError **error)
{
  GError *failure = NULL;
  g_autoptr (GSocket) socket = g_socket_new (g_socket_address_get_family (address),
                                             G_SOCKET_TYPE_STREAM, G_SOCKET_PROTOCOL_TCP, &failure);
  if (socket)
    {
      g_socket_set_blocking (socket, FALSE);
      g_socket_set_option (socket, IPPROTO_TCP, TCP_NODELAY, 1, NULL);
      if (g_socket_connect (socket, address, NULL, &failure))
        return g_steal_pointer (&socket);
    }
  while (resume (socket, g_steal_pointer (&failure), G_IO_OUT, deadline, error))
    if (g_socket_check_connect_result (socket, &failure))
      return g_steal_pointer (&socket);
  return NULL;
}

ScoiiLink *
scoii_link_new_socket (const char *host, guint16 port, const ScoiiDeadline *deadline,
                       GError **error)
{
  g_autoptr (GSocketConnectable) name = g_network_address_new (host, port);
  g_autoptr (GSocketAddressEnumerator) addresses = g_socket_connectable_enumerate (name);
  g_autoptr (GError) failure = NULL;
  GSocket *socket = NULL;

  while (!socket)
    {
      g_autoptr (GError) unknown = NULL;
      g_autoptr (GSocketAddress) address
          = g_socket_address_enumerator_next (addresses, NULL, &unknown);

      if (!address)
        {
          if (failure)
            g_propagate_error (error, g_steal_pointer (&failure));
          else
            scoii_fail (error, SCOII_ERROR_UNAVAILABLE, "%s",
                        unknown ? unknown->message : "the name has no address");
          return NULL;
        }
      g_clear_error (&failure);
      socket = connect_to (address, deadline, &failure);
    }

  SocketLink *link = g_new (SocketLink, 1);
  *link = (SocketLink){ { socket_send, socket_receive, socket_free }, socket };
  return &link->link;
}
