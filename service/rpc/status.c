#include "rpc/status.h"

grpc_status_code
scoii_status_from_error (const GError *error, const ScoiiCancel *cancel)
{
  static const grpc_status_code statuses[] = {
    [SCOII_ERROR_INVALID] = GRPC_STATUS_INVALID_ARGUMENT,
    [SCOII_ERROR_NOT_FOUND] = GRPC_STATUS_NOT_FOUND,
    [SCOII_ERROR_EXISTS] = GRPC_STATUS_ALREADY_EXISTS,
    [SCOII_ERROR_PRECONDITION] = GRPC_STATUS_FAILED_PRECONDITION,
    [SCOII_ERROR_EXHAUSTED] = GRPC_STATUS_RESOURCE_EXHAUSTED,
    [SCOII_ERROR_UNAVAILABLE] = GRPC_STATUS_UNAVAILABLE,
    [SCOII_ERROR_MISSING] = GRPC_STATUS_DATA_LOSS,
    [SCOII_ERROR_DAMAGED] = GRPC_STATUS_DATA_LOSS,
    [SCOII_ERROR_CANCELLED] = GRPC_STATUS_CANCELLED,
    [SCOII_ERROR_UNAUTHENTICATED] = GRPC_STATUS_UNAUTHENTICATED,
    [SCOII_ERROR_DENIED] = GRPC_STATUS_PERMISSION_DENIED,
  };

  if (error->domain != SCOII_ERROR || (guint)error->code >= G_N_ELEMENTS (statuses)
      || !statuses[error->code])
    return GRPC_STATUS_INTERNAL;
  if (error->code == SCOII_ERROR_CANCELLED && cancel->deadline
      && g_get_monotonic_time () >= cancel->deadline)
    return GRPC_STATUS_DEADLINE_EXCEEDED;
  return statuses[error->code];
}

const char *
scoii_status_get_name (grpc_status_code status)
{
#define NAME(code) [GRPC_STATUS_##code] = #code
  static const char *const names[SCOII_N_STATUSES] = {
    NAME (OK),
    NAME (CANCELLED),
    NAME (UNKNOWN),
    NAME (INVALID_ARGUMENT),
    NAME (DEADLINE_EXCEEDED),
    NAME (NOT_FOUND),
    NAME (ALREADY_EXISTS),
    NAME (PERMISSION_DENIED),
    NAME (RESOURCE_EXHAUSTED),
    NAME (FAILED_PRECONDITION),
    NAME (ABORTED),
    NAME (OUT_OF_RANGE),
    NAME (UNIMPLEMENTED),
    NAME (INTERNAL),
    NAME (UNAVAILABLE),
    NAME (DATA_LOSS),
    NAME (UNAUTHENTICATED),
  };
#undef NAME

  return names[status];
}
