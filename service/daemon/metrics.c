#include "daemon/metrics.h"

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
    g_string_append_printf (out, "{%s=\"%s\"}", label, text);
  g_string_append_printf (out, " %.15g\n", value);
}

void
scoii_metrics_write (GString *out, const char *name, const char *help, double value)
{
  scoii_metrics_write_family (out, name, help);
  scoii_metrics_write_sample (out, name, NULL, NULL, value);
}
