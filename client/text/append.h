/* append.h: numbers, times and users' text, written quickly and safely. */
#pragma once

#include <glib.h>

/* A quicker g_string_append_len. @bytes is not part of @out. */
void scoii_append_bytes (GString *out, const char *bytes, gsize length);

/* Writes @value / 10^@decimals with that many decimals, from 0 to 18: 1500 and 3 give 1.500. */
void scoii_append_fixed (GString *out, gint64 value, int decimals);

/* Writes times in one zone. Set @zone, which is borrowed, and zero the rest. */
typedef struct
{
  GTimeZone *zone;
  gint64 from, to; /* the seconds over which @offset is known to hold */
  gint32 offset;
  gint64 day; /* the local day that @date spells */
  char date[sizeof "2025-03-01"];
} ScoiiClock;

/* RFC 3339: 2025-03-01T09:30:00.000+01:00. @time is Unix milliseconds, in the years 1 to 9999. */
void scoii_append_time (GString *out, ScoiiClock *clock, gint64 time);
/* For people: 2025-03-01 09:30:00, with milliseconds only if it has any. */
void scoii_append_local_time (GString *out, ScoiiClock *clock, gint64 time);

/* Writes @text with its control characters and invalid bytes spelt out, as in \x1b. */
void scoii_append_printable (GString *out, const char *text);
/* Writes a JSON string, with its quotes. @text is UTF-8. */
void scoii_append_json (GString *out, const char *text);
/* Writes a CSV field, quoted if need be, and behind a ' if a spreadsheet would run it. */
void scoii_append_csv (GString *out, const char *text);
/* Whether scoii_append_csv puts a ' before @text. */
gboolean scoii_csv_needs_guard (const char *text);

/* Returns: (transfer full): the @n @texts with @separator between each. */
char *scoii_join (char *const *texts, gsize n, const char *separator);

/* The columns that printable UTF-8 @text takes on a terminal. */
gsize scoii_text_width (const char *text);
