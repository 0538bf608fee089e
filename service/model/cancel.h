/* cancel.h: how long work learns that its caller has left. Any thread may set the flag. */
#pragma once

#include "model/error.h"

typedef struct
{
  gint cancelled;  /* atomic */
  gint64 deadline; /* on g_get_monotonic_time's clock; 0 for none */
} ScoiiCancel;

/* Returns: TRUE to go on, or FALSE with SCOII_ERROR_CANCELLED. A NULL @cancel never stops. */
static inline gboolean
scoii_cancel_check (const ScoiiCancel *cancel, GError **error)
{
  if (cancel && g_atomic_int_get (&cancel->cancelled))
    return scoii_fail (error, SCOII_ERROR_CANCELLED, "the call was cancelled");
  if (cancel && cancel->deadline && g_get_monotonic_time () >= cancel->deadline)
    return scoii_fail (error, SCOII_ERROR_CANCELLED, "the deadline passed");
  return TRUE;
}
