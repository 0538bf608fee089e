/* link.h: one connection to a gateway, as bytes. Use a link from one thread at a time, and free it
 * after any failure. SCOII_ERROR_PRECONDITION means that the peer answered, and refused us. */
#pragma once

#include "model/cancel.h"

#define SCOII_LINK_MAX_REPLY (80 << 20)

/* How long to wait for the gateway. */
typedef struct
{
  const ScoiiCancel *cancel;
  gint64 until; /* on g_get_monotonic_time's clock */
} ScoiiDeadline;

static inline gboolean
scoii_deadline_check (const ScoiiDeadline *deadline, GError **error)
{
  return scoii_cancel_check (deadline->cancel, error)
         && (g_get_monotonic_time () < deadline->until
             || scoii_fail (error, SCOII_ERROR_UNAVAILABLE, "no answer in time"));
}

typedef struct ScoiiLink ScoiiLink;

struct ScoiiLink
{
  gboolean (*send) (ScoiiLink *link, const guint8 *request, gsize size,
                    const ScoiiDeadline *deadline, GError **error);
  /* Returns: how many bytes of the reply it gave, up to @size, or 0 with @error set. */
  gsize (*receive) (ScoiiLink *link, guint8 *buffer, gsize size, const ScoiiDeadline *deadline,
                    GError **error);
  void (*free) (ScoiiLink *link);
};

/* Returns: (transfer full): a TCP connection, or NULL with @error set. */
ScoiiLink *scoii_link_new_socket (const char *host, guint16 port, const ScoiiDeadline *deadline,
                                  GError **error);

/* Each request is a POST to @url. @authorities is a PEM file, and @headers a list of "Name: value";
 * either may be NULL. Returns: (transfer full): a link that connects when it first sends. */
ScoiiLink *scoii_link_new_http (const char *url, const char *authorities, GStrv headers);
