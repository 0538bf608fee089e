/* methods.h: every method that the server answers, and who may call it. */
#pragma once

#include "rpc/call.h"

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

extern const ScoiiMethod scoii_methods[];
extern const gsize scoii_n_methods;

/* Returns: (nullable): the method at @path, which is "/SERVICE/NAME". */
const ScoiiMethod *scoii_method_find (const char *path, gsize size);
