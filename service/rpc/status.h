/* status.h: errors as gRPC statuses. */
#pragma once

#include <grpc/status.h>

#include "model/cancel.h"

#define SCOII_N_STATUSES (GRPC_STATUS_UNAUTHENTICATED + 1)

/* @cancel tells a deadline from a cancellation. */
grpc_status_code scoii_status_from_error (const GError *error, const ScoiiCancel *cancel);

/* Returns: such as "NOT_FOUND". */
const char *scoii_status_get_name (grpc_status_code status);
