/* A command makes each site's request only when it comes to that site. So the later ones are
 * guessed: they differ in the name, and in the zone that the window is read in. A reply is used
 * only if the real request turns out to have the very bytes of the guess. */
#include "commands/ahead.h"

#include "lib/client-private.h"
#include "lib/message-private.h"
#include "zone.h"

#define AT_ONCE 8

typedef struct
{
  ScoiiPending *call; /* NULL if there is no guess */
  const char *method;
  grpc_slice request;
} EarlyCall;

struct ScoiiAhead
{
  const GPtrArray *sites;
  EarlyCall *calls; /* by site */
  guint at, next;   /* the site that is answering, and the first that has not been guessed at */
};

ScoiiAhead *
scoii_ahead_new (const GPtrArray *sites)
{
  ScoiiAhead *ahead = g_new (ScoiiAhead, 1);

  *ahead = (ScoiiAhead){ sites, .calls = g_new0 (EarlyCall, sites->len) };
  return ahead;
}

static void
clear_call (EarlyCall *early)
{
  g_clear_pointer (&early->call, scoii_pending_free);
  grpc_slice_unref (early->request);
  early->request = grpc_empty_slice ();
}

void
scoii_ahead_free (ScoiiAhead *ahead)
{
  for (guint i = ahead->at; i < ahead->next; i++)
    clear_call (&ahead->calls[i]);
  g_free (ahead->calls);
  g_free (ahead);
}

/* Takes @request. */
static EarlyCall
start (const ScoiiContext *context, const char *method, grpc_slice request)
{
  return (EarlyCall){ scoii_client_start_packed (context->client, method, request), method,
                      request };
}

static EarlyCall
guess (const ScoiiContext *context, const Scoii__V1__Site *site, const char *method,
       gpointer request)
{
  g_autoptr (GTimeZone) zone = g_str_equal (site->config->zone, context->site->config->zone)
                                   ? g_time_zone_ref (context->zone)
                                   : scoii_zone_find (site->config->zone);
  const ScoiiContext there = { .now = context->now, .zone = zone };
  Scoii__V1__Window **field = scoii_find_field (request, "window"), window = *context->window;
  char **name = scoii_find_field (request, "site");
  Google__Protobuf__Timestamp from, to;

  if (!zone || !scoii_option_time (&there, "", scoii_shared.from, &from, &window.begin, NULL)
      || !scoii_option_time (&there, "", scoii_shared.to, &to, &window.end, NULL))
    return (EarlyCall){ 0 };
  *name = site->name;
  if (field)
    *field = &window;

  const grpc_slice bytes = scoii_message_pack (request);
  *name = context->site->name;
  if (field)
    *field = context->window;
  return start (context, method, bytes);
}

gpointer
scoii_ahead_call (ScoiiAhead *ahead, const ScoiiContext *context, const char *method,
                  gpointer request, GError **error)
{
  const grpc_slice bytes = scoii_message_pack (request);

  while (ahead->sites->pdata[ahead->at] != context->site)
    clear_call (&ahead->calls[ahead->at++]);

  EarlyCall *own = &ahead->calls[ahead->at];
  if (own->call && g_str_equal (own->method, method) && grpc_slice_eq (own->request, bytes))
    grpc_slice_unref (bytes);
  else
    {
      clear_call (own);
      *own = start (context, method, bytes);
    }
  for (ahead->next = MAX (ahead->next, ahead->at + 1);
       ahead->next < MIN (ahead->at + AT_ONCE, ahead->sites->len); ahead->next++)
    ahead->calls[ahead->next] = guess (context, ahead->sites->pdata[ahead->next], method, request);
  return scoii_pending_finish (g_steal_pointer (&own->call), error);
}
