/* table.h: rows of results, as an aligned table, CSV or JSON, in bounded memory.
 *
 * Give the values in reading order: a row ends with its last column. */
#pragma once

#include <glib.h>
#include <stdio.h>

typedef enum
{
  SCOII_FORMAT_TABLE,
  SCOII_FORMAT_CSV,
  SCOII_FORMAT_JSON, /* an array of objects */
  SCOII_FORMAT_JSON_LINES,
} ScoiiFormat;

typedef struct ScoiiTable ScoiiTable;

/* @columns holds the names with a space between each. @file and @zone are borrowed. */
ScoiiTable *scoii_table_new (FILE *file, ScoiiFormat format, GTimeZone *zone, const char *columns);
void scoii_table_free (ScoiiTable *table);

/* On a terminal, ends each row of an aligned table with a bar as long as its value in @column. */
void scoii_table_show_bars (ScoiiTable *table, const char *column);

void scoii_table_text (ScoiiTable *table, const char *text);
/* An array in JSON, and otherwise the @n @texts with a ; between each. */
void scoii_table_list (ScoiiTable *table, char *const *texts, gsize n);
void scoii_table_count (ScoiiTable *table, guint64 count);
/* @value / 10^@decimals, such as millimetres as metres. */
void scoii_table_fixed (ScoiiTable *table, gint64 value, int decimals);
/* @value rounded to @decimals. Anything but a finite number is a blank. */
void scoii_table_rounded (ScoiiTable *table, double value, int decimals);
/* A ratio or a mean: in full for programs, and to three decimals for people. */
void scoii_table_real (ScoiiTable *table, double value);
void scoii_table_seconds (ScoiiTable *table, gint64 milliseconds);
void scoii_table_time (ScoiiTable *table, gint64 time);
/* No value: null in JSON. */
void scoii_table_blank (ScoiiTable *table);

guint64 scoii_table_get_n_rows (const ScoiiTable *table);

/* Writes the rows so far. An aligned table's columns can only widen afterwards.
 * Returns: FALSE if this or any earlier write failed. */
gboolean scoii_table_flush (ScoiiTable *table, GError **error);
/* Likewise, and ends the table. */
gboolean scoii_table_finish (ScoiiTable *table, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (ScoiiTable, scoii_table_free)
