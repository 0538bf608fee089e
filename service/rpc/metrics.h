/* metrics.h: counts the calls, and writes figures in Prometheus's text format. Any thread may call
 * any function. */
#pragma once

#include <grpc/status.h>

#include "rpc/methods.h"

typedef struct ScoiiMetrics ScoiiMetrics;

/* Returns: (transfer full): free it with g_free. */
ScoiiMetrics *scoii_metrics_new (void);

/* @method is NULL for one that is not known. */
void scoii_metrics_add_call (ScoiiMetrics *metrics, const ScoiiMethod *method,
                             grpc_status_code status, gint64 micros);

void scoii_metrics_write_calls (const ScoiiMetrics *metrics, GString *out);

/* Begins a family. It is a counter if @name ends in "_total", and otherwise a gauge. */
void scoii_metrics_write_family (GString *out, const char *name, const char *help);

/* Writes one sample. @label is NULL, or has the value @text. */
void scoii_metrics_write_sample (GString *out, const char *name, const char *label,
                                 const char *text, double value);

/* Writes a family of one sample. */
void scoii_metrics_write (GString *out, const char *name, const char *help, double value);
