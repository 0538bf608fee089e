#include "rpc/metrics.h"

#include <stdatomic.h>

#include "rpc/status.h"

static const gint64 bounds[] = { 100,   250,   500,    1000,   2500,    5000,    10000,
                                 25000, 50000, 100000, 250000, 1000000, 10000000 }; /* µs */

typedef struct
{
  _Atomic guint64 by_status[SCOII_N_STATUSES];
  _Atomic guint64 by_bound[G_N_ELEMENTS (bounds) + 1];
  _Atomic guint64 micros;
} Tally;

struct ScoiiMetrics
{
  Tally unknown;
  Tally methods[];
};

ScoiiMetrics *
scoii_metrics_new (void)
{
  return g_malloc0 (sizeof (ScoiiMetrics) + scoii_n_methods * sizeof (Tally));
}

void
scoii_metrics_add_call (ScoiiMetrics *metrics, const ScoiiMethod *method, grpc_status_code status,
                        gint64 micros)
{
  Tally *tally = method ? &metrics->methods[method - scoii_methods] : &metrics->unknown;
  gsize bound = 0;

  tally->by_status[status]++;
  if (!method || method->streams != SCOII_UNARY)
    return;
  while (bound < G_N_ELEMENTS (bounds) && micros > bounds[bound])
    bound++;
  tally->by_bound[bound]++;
  tally->micros += (guint64)micros;
}

void
scoii_metrics_write_family (GString *out, const char *name, const char *help)
{
  g_string_append_printf (out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name,
                          g_str_has_suffix (name, "_total") ? "counter" : "gauge");
}

/* The program never sets LC_NUMERIC, so printf writes numbers as Prometheus reads them. */
void
scoii_metrics_write_sample (GString *out, const char *name, const char *label, const char *text,
                            double value)
{
  g_string_append (out, name);
  if (label)
    {
      g_autoptr (GString) escaped = g_string_new (text);

      g_string_replace (escaped, "\\", "\\\\", 0);
      g_string_replace (escaped, "\"", "\\\"", 0);
      g_string_replace (escaped, "\n", "\\n", 0);
      g_string_append_printf (out, "{%s=\"%s\"}", label, escaped->str);
    }
  g_string_append_printf (out, " %.15g\n", value);
}

void
scoii_metrics_write (GString *out, const char *name, const char *help, double value)
{
  scoii_metrics_write_family (out, name, help);
  scoii_metrics_write_sample (out, name, NULL, NULL, value);
}

static void
write_statuses (const Tally *tally, const char *labels, GString *out)
{
  for (grpc_status_code status = 0; status < SCOII_N_STATUSES; status++)
    if (tally->by_status[status] || status == GRPC_STATUS_OK)
      g_string_append_printf (out, "scoii_calls_total{%s,code=\"%s\"} %" G_GUINT64_FORMAT "\n",
                              labels, scoii_status_get_name (status), tally->by_status[status]);
}

static void
write_durations (const Tally *tally, const char *labels, GString *out)
{
  guint64 count = 0;

  for (gsize i = 0; i <= G_N_ELEMENTS (bounds); i++)
    {
      char bound[16] = "+Inf";

      if (i < G_N_ELEMENTS (bounds))
        g_snprintf (bound, sizeof bound, "%g", (double)bounds[i] / G_USEC_PER_SEC);
      count += tally->by_bound[i];
      g_string_append_printf (out,
                              "scoii_call_seconds_bucket{%s,le=\"%s\"} %" G_GUINT64_FORMAT "\n",
                              labels, bound, count);
    }
  g_string_append_printf (out,
                          "scoii_call_seconds_sum{%s} %.6f\n"
                          "scoii_call_seconds_count{%s} %" G_GUINT64_FORMAT "\n",
                          labels, (double)tally->micros / G_USEC_PER_SEC, labels, count);
}

void
scoii_metrics_write_calls (const ScoiiMetrics *metrics, GString *out)
{
  g_autoptr (GString) durations = g_string_new ("# HELP scoii_call_seconds How long unary calls "
                                                "took.\n# TYPE scoii_call_seconds histogram\n");

  scoii_metrics_write_family (out, "scoii_calls_total", "Calls that have ended.");
  write_statuses (&metrics->unknown, "service=\"unknown\",method=\"unknown\"", out);
  for (gsize i = 0; i < scoii_n_methods; i++)
    {
      const ScoiiMethod *method = &scoii_methods[i];
      g_autofree char *labels
          = g_strdup_printf ("service=\"%s\",method=\"%s\"", method->service, method->name);

      write_statuses (&metrics->methods[i], labels, out);
      if (method->streams == SCOII_UNARY)
        write_durations (&metrics->methods[i], labels, durations);
    }
  g_string_append (out, durations->str);
}
