#include "rpc/status.h"

grpc_status_code
scoii_status_from_error (const GError *error, const ScoiiCancel *cancel)
{
  if (error->domain != SCOII_ERROR)
    return GRPC_STATUS_INTERNAL;
  switch ((ScoiiError)error->code)
    {
    case SCOII_ERROR_INVALID:
      return GRPC_STATUS_INVALID_ARGUMENT;
    case SCOII_ERROR_NOT_FOUND:
      return GRPC_STATUS_NOT_FOUND;
    case SCOII_ERROR_EXISTS:
      return GRPC_STATUS_ALREADY_EXISTS;
    case SCOII_ERROR_PRECONDITION:
      return GRPC_STATUS_FAILED_PRECONDITION;
    case SCOII_ERROR_EXHAUSTED:
      return GRPC_STATUS_RESOURCE_EXHAUSTED;
    case SCOII_ERROR_UNAVAILABLE:
      return GRPC_STATUS_UNAVAILABLE;
    case SCOII_ERROR_MISSING:
    case SCOII_ERROR_DAMAGED:
      return GRPC_STATUS_DATA_LOSS;
    case SCOII_ERROR_CANCELLED:
      return cancel->deadline && g_get_monotonic_time () >= cancel->deadline
                 ? GRPC_STATUS_DEADLINE_EXCEEDED
                 : GRPC_STATUS_CANCELLED;
    case SCOII_ERROR_UNAUTHENTICATED:
      return GRPC_STATUS_UNAUTHENTICATED;
    case SCOII_ERROR_DENIED:
      return GRPC_STATUS_PERMISSION_DENIED;
    }
  return GRPC_STATUS_INTERNAL;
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
