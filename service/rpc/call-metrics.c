#include "rpc/call-metrics.h"

#include <stdatomic.h>

#include "daemon/metrics.h"
#include "rpc/status.h"

static const gint64 bounds[] = { 100,   250,   500,    1000,   2500,    5000,    10000,
                                 25000, 50000, 100000, 250000, 1000000, 10000000 }; /* µs */

typedef struct
{
  _Atomic guint64 by_status[SCOII_N_STATUSES];
  _Atomic guint64 by_bound[G_N_ELEMENTS (bounds) + 1];
  _Atomic guint64 micros;
} MethodCounts;

struct ScoiiMetrics
{
  const ScoiiMethod *methods;
  MethodCounts unknown;
  MethodCounts by_method[]; /* by method */
};

ScoiiMetrics *
scoii_metrics_new (const ScoiiMethod *methods)
{
  gsize n = 0;

  while (methods[n].name)
    n++;

  ScoiiMetrics *metrics = g_malloc0 (sizeof *metrics + n * sizeof (MethodCounts));
  metrics->methods = methods;
  return metrics;
}

void
scoii_metrics_add_call (ScoiiMetrics *metrics, const ScoiiMethod *method, grpc_status_code status,
                        gint64 micros)
{
  MethodCounts *counts
      = method ? &metrics->by_method[method - metrics->methods] : &metrics->unknown;
  gsize bound = 0;

  counts->by_status[status]++;
  if (!method || method->streams != SCOII_UNARY)
    return;
  while (bound < G_N_ELEMENTS (bounds) && micros > bounds[bound])
    bound++;
  counts->by_bound[bound]++;
  counts->micros += (guint64)micros;
}

/* A series that begins with its first count shows no increase, so those for alerts begin at 0. */
static void
write_statuses (const MethodCounts *counts, const char *labels, GString *out)
{
  for (grpc_status_code status = 0; status < SCOII_N_STATUSES; status++)
    if (counts->by_status[status] || status == GRPC_STATUS_OK || status == GRPC_STATUS_DATA_LOSS)
      g_string_append_printf (out, "scoii_calls_total{%s,code=\"%s\"} %" G_GUINT64_FORMAT "\n",
                              labels, scoii_status_get_name (status), counts->by_status[status]);
}

static void
write_durations (const MethodCounts *counts, const char *labels, GString *out)
{
  guint64 count = 0;

  for (gsize i = 0; i <= G_N_ELEMENTS (bounds); i++)
    {
      char bound[16] = "+Inf";

      if (i < G_N_ELEMENTS (bounds))
        g_snprintf (bound, sizeof bound, "%g", (double)bounds[i] / G_USEC_PER_SEC);
      count += counts->by_bound[i];
      g_string_append_printf (out,
                              "scoii_call_seconds_bucket{%s,le=\"%s\"} %" G_GUINT64_FORMAT "\n",
                              labels, bound, count);
    }
  g_string_append_printf (out,
                          "scoii_call_seconds_sum{%s} %.6f\n"
                          "scoii_call_seconds_count{%s} %" G_GUINT64_FORMAT "\n",
                          labels, (double)counts->micros / G_USEC_PER_SEC, labels, count);
}

void
scoii_metrics_write_calls (const ScoiiMetrics *metrics, GString *out)
{
  g_autoptr (GString) durations = g_string_new ("# HELP scoii_call_seconds How long unary calls "
                                                "took.\n# TYPE scoii_call_seconds histogram\n");

  scoii_metrics_write_family (out, "scoii_calls_total", "Calls that have ended.");
  write_statuses (&metrics->unknown, "service=\"unknown\",method=\"unknown\"", out);
  for (gsize i = 0; metrics->methods[i].name; i++)
    {
      const ScoiiMethod *method = &metrics->methods[i];
      g_autofree char *labels
          = g_strdup_printf ("service=\"%s\",method=\"%s\"", method->service, method->name);

      write_statuses (&metrics->by_method[i], labels, out);
      if (method->streams == SCOII_UNARY)
        write_durations (&metrics->by_method[i], labels, durations);
    }
  g_string_append (out, durations->str);
}
