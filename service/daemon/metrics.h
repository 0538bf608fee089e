/* metrics.h: writes figures in Prometheus's text format. */
#pragma once

#include <glib.h>

/* Begins a family. It is a counter if @name ends in "_total", and otherwise a gauge. */
void scoii_metrics_write_family (GString *out, const char *name, const char *help);

/* Writes one sample. @label is NULL, or has the value @text, which needs no escaping. */
void scoii_metrics_write_sample (GString *out, const char *name, const char *label,
                                 const char *text, double value);

/* Writes a family of one sample. */
void scoii_metrics_write (GString *out, const char *name, const char *help, double value);
