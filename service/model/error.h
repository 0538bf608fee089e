/* error.h: the one error domain of the server. rpc/status.c turns each code into a gRPC status. */
#pragma once

#include <glib.h>

#define SCOII_ERROR (scoii_error_quark ())

typedef enum
{
  SCOII_ERROR_INVALID,      /* the request is wrong, or past a stated limit */
  SCOII_ERROR_NOT_FOUND,    /* no such site or cell */
  SCOII_ERROR_EXISTS,       /* the name is taken */
  SCOII_ERROR_PRECONDITION, /* the state or the configuration forbids it */
  SCOII_ERROR_EXHAUSTED,    /* out of memory budget or disk */
  SCOII_ERROR_UNAVAILABLE,  /* the store did not answer; a write may still land */
  SCOII_ERROR_MISSING,      /* a promised row is gone: start again on a new snapshot */
  SCOII_ERROR_DAMAGED,      /* stored bytes fail their checksum or make no sense */
  SCOII_ERROR_CANCELLED,    /* the caller left, or its deadline passed */
  SCOII_ERROR_UNAUTHENTICATED,
  SCOII_ERROR_DENIED,
} ScoiiError;

GQuark scoii_error_quark (void);

/* Sets @error. Returns: FALSE, so that a caller can return it. */
gboolean scoii_fail (GError **error, ScoiiError code, const char *format, ...) G_GNUC_PRINTF (3, 4);

static inline gboolean
scoii_error_is (const GError *error, ScoiiError code)
{
  return g_error_matches (error, SCOII_ERROR, (gint)code);
}

/* Moves *@failure into @error. Returns: FALSE. */
static inline gboolean
scoii_pass_on (GError **error, GError **failure)
{
  g_propagate_error (error, g_steal_pointer (failure));
  return FALSE;
}
