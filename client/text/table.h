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

#define SCOII_FORMAT_NAMES "table|csv|json|jsonl"

typedef struct ScoiiTable ScoiiTable;

/* @columns holds the names with a space between each. @file is borrowed. */
ScoiiTable *scoii_table_new (FILE *file, ScoiiFormat format, GTimeZone *zone, const char *columns);
void scoii_table_free (ScoiiTable *table);

/* Changes the zone for the times that follow. */
void scoii_table_set_zone (ScoiiTable *table, GTimeZone *zone);

/* Writes only the @columns named, with a comma between each, in that order. Call it before the
 * first value. With an unknown name the table writes nothing, and flushing it fails. */
void scoii_table_select (ScoiiTable *table, const char *columns);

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
/* Leaves blank the rest of a row that has been begun. */
void scoii_table_end_row (ScoiiTable *table);

guint64 scoii_table_get_n_rows (const ScoiiTable *table);

/* Returns: FALSE if a write has failed, so that there is no use in giving more rows. */
gboolean scoii_table_check (const ScoiiTable *table, GError **error);
/* Writes the rows so far, and checks. An aligned table's columns can only widen afterwards. */
gboolean scoii_table_flush (ScoiiTable *table, GError **error);
/* Likewise, and ends the table. */
gboolean scoii_table_finish (ScoiiTable *table, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (ScoiiTable, scoii_table_free)
