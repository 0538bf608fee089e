/* call-metrics.h: counts and times the calls. Any thread may call any function. */
#pragma once

#include <grpc/status.h>

#include "rpc/method.h"

typedef struct ScoiiMetrics ScoiiMetrics;

/* Returns: (transfer full): free it with g_free. */
ScoiiMetrics *scoii_metrics_new (const ScoiiMethod *methods);

/* @method is NULL for one that is not known. */
void scoii_metrics_add_call (ScoiiMetrics *metrics, const ScoiiMethod *method,
                             grpc_status_code status, gint64 micros);

void scoii_metrics_write_calls (const ScoiiMetrics *metrics, GString *out);
