/* method.h: a method that the server answers, and who may call it. */
#pragma once

#include <protobuf-c/protobuf-c.h>

#include "rpc/access.h"

typedef struct ScoiiCall ScoiiCall;
typedef struct ScoiiReply ScoiiReply;
typedef struct ScoiiService ScoiiService;

/* What a method does. @request, @response and the call's arena last until the handler returns. */
typedef struct
{
  /* The only member that a plain unary method sets. It fills @response, which starts empty. After
   * SCOII_ERROR_MISSING it is run again. */
  gboolean (*answer) (ScoiiCall *call, gconstpointer request, gpointer response, GError **error);

  /* Takes each request. */
  gboolean (*receive) (ScoiiCall *call, gconstpointer request, GError **error);
  /* For a stream with one reply: the caller has sent everything. */
  gboolean (*end) (ScoiiCall *call, GError **error);
  /* For a stream of replies to one request. Runs once all the replies so far have left: after the
   * request, when the call is woken, and every second. */
  gboolean (*produce) (ScoiiCall *call, GError **error);

  gboolean endless; /* a server that is stopping ends it, rather than waits for it */
} ScoiiHandler;

typedef enum
{
  SCOII_UNARY = 0,
  SCOII_STREAM_IN = 1 << 0,
  SCOII_STREAM_OUT = 1 << 1,
  SCOII_STREAM_BOTH = SCOII_STREAM_IN | SCOII_STREAM_OUT,
} ScoiiStreams;

typedef struct
{
  const char *service, *name;
  ScoiiScope scopes; /* any one will do; with none, the method is open and must never block */
  ScoiiStreams streams;
  const ScoiiHandler *handler;
  const ProtobufCMessageDescriptor *request, *response;
} ScoiiMethod;

/* @methods ends with one that has no name. Returns: (nullable): the one at @path, "/SERVICE/NAME".
 */
const ScoiiMethod *scoii_method_find (const ScoiiMethod *methods, const char *path, gsize size);
