/* Values are gathered as text, each ending in a NUL, and laid out some hundreds of rows at a time.
 * An aligned table gathers many more, to learn how wide its columns are. */
#include <errno.h>
#include <math.h>
#include <unistd.h>

#include "text/append.h"
#include "text/say.h"
#include "text/table.h"

#define ROWS_AT_ONCE 512
#define ALIGNED_ROWS_AT_ONCE 20000
#define GUTTER 2
#define BAR_EIGHTHS (12 * 8)

typedef struct
{
  guint index;
  GString *lead; /* what CSV or JSON has before the value */
  gsize width;
} Shown;

struct ScoiiTable
{
  FILE *file;
  ScoiiFormat format;
  gboolean terminal;
  ScoiiClock clock;

  char **names;
  guint n_columns;
  gboolean *numeric;
  GArray *shown; /* of Shown */
  int bar_column;
  double longest_bar;

  GString *values;
  guint *starts; /* of each value, and of the one to come */
  guint n_values, max_values;
  guint column;

  GString *out;
  gboolean begun;
  guint64 n_rows, n_written;
  GError *failure;
};

static gboolean
is_json (const ScoiiTable *table)
{
  return table->format == SCOII_FORMAT_JSON || table->format == SCOII_FORMAT_JSON_LINES;
}

static int
find_column (const ScoiiTable *table, const char *name)
{
  for (guint i = 0; i < table->n_columns; i++)
    if (g_str_equal (table->names[i], name))
      return (int)i;
  return -1;
}

static void
shown_clear (gpointer shown)
{
  g_string_free (((Shown *)shown)->lead, TRUE);
}

static void
show (ScoiiTable *table, guint index)
{
  gboolean first = table->shown->len == 0;
  Shown shown = { index, g_string_new (first ? "" : ","), strlen (table->names[index]) };

  if (is_json (table))
    g_string_append_printf (shown.lead, "%s\"%s\":", first ? "{" : "", table->names[index]);
  g_array_append_val (table->shown, shown);
}

ScoiiTable *
scoii_table_new (FILE *file, ScoiiFormat format, GTimeZone *zone, const char *columns)
{
  ScoiiTable *table = g_new0 (ScoiiTable, 1);

  table->file = file;
  table->format = format;
  table->terminal = isatty (fileno (file));
  table->clock.zone = g_time_zone_ref (zone);
  table->names = g_strsplit (columns, " ", -1);
  table->n_columns = g_strv_length (table->names);
  table->numeric = g_new0 (gboolean, table->n_columns);
  table->shown = g_array_new (FALSE, FALSE, sizeof (Shown));
  g_array_set_clear_func (table->shown, shown_clear);
  table->bar_column = -1;
  table->values = g_string_new (NULL);
  table->max_values
      = table->n_columns * (format == SCOII_FORMAT_TABLE ? ALIGNED_ROWS_AT_ONCE : ROWS_AT_ONCE);
  table->starts = g_new0 (guint, table->max_values + 1);
  table->out = g_string_new (NULL);
  for (guint i = 0; i < table->n_columns; i++)
    show (table, i);
  return table;
}

void
scoii_table_free (ScoiiTable *table)
{
  g_time_zone_unref (table->clock.zone);
  g_strfreev (table->names);
  g_free (table->numeric);
  g_array_unref (table->shown);
  g_string_free (table->values, TRUE);
  g_free (table->starts);
  g_string_free (table->out, TRUE);
  g_clear_error (&table->failure);
  g_free (table);
}

void
scoii_table_set_zone (ScoiiTable *table, GTimeZone *zone)
{
  g_time_zone_unref (table->clock.zone);
  table->clock = (ScoiiClock){ .zone = g_time_zone_ref (zone) };
}

void
scoii_table_select (ScoiiTable *table, const char *columns)
{
  g_auto (GStrv) wanted = g_strsplit (*columns ? columns : " ", ",", -1);

  g_array_set_size (table->shown, 0);
  for (char **name = wanted; *name && !table->failure; name++)
    {
      int index = find_column (table, g_strstrip (*name));

      if (index >= 0)
        {
          show (table, (guint)index);
          continue;
        }

      g_autofree char *all = g_strjoinv (",", table->names);

      scoii_refuse (&table->failure, "there is no column \"%s\"; this answer has %s", *name, all);
    }
}

void
scoii_table_show_bars (ScoiiTable *table, const char *column)
{
  if (table->terminal)
    table->bar_column = find_column (table, column);
}

static void
pad (GString *out, gsize n)
{
  gsize length = out->len;

  memset (g_string_set_size (out, length + n)->str + length, ' ', n);
}

static void
draw_bar (ScoiiTable *table, double value)
{
  int eighths = value > 0 ? (int)ceil (value / table->longest_bar * BAR_EIGHTHS) : 0;

  /* U+2588 is a full block, and the seven after it are each an eighth narrower. */
  for (; eighths > 0; eighths -= 8)
    g_string_append_unichar (table->out, 0x2588 + (gunichar)(8 - MIN (eighths, 8)));
}

/* @row holds the starts of a row's values, or is NULL for the header. */
static void
lay_out_aligned (ScoiiTable *table, const guint *row)
{
  gsize owed = 0; /* spaces are written late, so that no line ends in them */

  for (guint i = 0; i < table->shown->len; i++)
    {
      const Shown *shown = &g_array_index (table->shown, Shown, i);
      const char *text = row ? table->values->str + row[shown->index] : table->names[shown->index];
      gsize slack = shown->width - scoii_text_width (text);
      gboolean right = table->numeric[shown->index];

      owed += right ? slack : 0;
      if (*text)
        {
          pad (table->out, owed);
          scoii_append_bytes (table->out, text, strlen (text));
          owed = 0;
        }
      owed += GUTTER + (right ? 0 : slack);
    }

  double bar = row && table->bar_column >= 0
                   ? g_ascii_strtod (table->values->str + row[table->bar_column], NULL)
                   : 0;

  if (bar > 0)
    {
      pad (table->out, owed);
      draw_bar (table, bar);
    }
  g_string_append_c (table->out, '\n');
}

static void
measure (ScoiiTable *table, const guint *row)
{
  for (guint i = 0; i < table->shown->len; i++)
    {
      Shown *shown = &g_array_index (table->shown, Shown, i);
      gsize width = scoii_text_width (table->values->str + row[shown->index]);

      shown->width = MAX (shown->width, width);
    }
  if (table->bar_column >= 0)
    table->longest_bar = fmax (table->longest_bar,
                               g_ascii_strtod (table->values->str + row[table->bar_column], NULL));
}

static void
lay_out_delimited (ScoiiTable *table, const guint *row)
{
  GString *out = table->out;

  if (table->format == SCOII_FORMAT_JSON)
    g_string_append (out, table->n_written > 0 ? ",\n" : "\n");
  for (guint i = 0; i < table->shown->len; i++)
    {
      const Shown *shown = &g_array_index (table->shown, Shown, i);
      const guint *start = &row[shown->index];

      scoii_append_bytes (out, shown->lead->str, shown->lead->len);
      scoii_append_bytes (out, table->values->str + start[0], start[1] - start[0] - 1);
    }
  if (is_json (table))
    g_string_append_c (out, '}');
  if (table->format != SCOII_FORMAT_JSON)
    g_string_append_c (out, '\n');
}

static void
lay_out_header (ScoiiTable *table)
{
  if (table->format == SCOII_FORMAT_TABLE)
    lay_out_aligned (table, NULL);
  else if (table->format == SCOII_FORMAT_JSON)
    g_string_append_c (table->out, '[');
  else if (table->format == SCOII_FORMAT_CSV)
    for (guint i = 0; i < table->shown->len; i++)
      g_string_append_printf (table->out, "%s%c",
                              table->names[g_array_index (table->shown, Shown, i).index],
                              i + 1 < table->shown->len ? ',' : '\n');
}

static void
write_rows (ScoiiTable *table, const char *ending)
{
  const guint *end = table->starts + table->n_values;
  gboolean aligned = table->format == SCOII_FORMAT_TABLE;

  g_assert (table->column == 0);
  for (const guint *row = table->starts; aligned && row < end; row += table->n_columns)
    measure (table, row);
  if (!table->begun)
    lay_out_header (table);
  table->begun = TRUE;
  for (const guint *row = table->starts; row < end; row += table->n_columns, table->n_written++)
    (aligned ? lay_out_aligned : lay_out_delimited) (table, row);
  g_string_append (table->out, ending);

  if (!table->failure
      && (fwrite (table->out->str, 1, table->out->len, table->file) < table->out->len
          || fflush (table->file) != 0))
    scoii_refuse (&table->failure, "cannot write the results: %s", g_strerror (errno));
  g_string_truncate (table->out, 0);
  g_string_truncate (table->values, 0);
  table->n_values = 0;
}

static void
end_value (ScoiiTable *table)
{
  g_string_append_c (table->values, '\0');
  table->starts[++table->n_values] = (guint)table->values->len;
  if (++table->column < table->n_columns)
    return;
  table->column = 0;
  table->n_rows++;
  if (table->n_values == table->max_values)
    write_rows (table, "");
}

static void
end_number (ScoiiTable *table)
{
  table->numeric[table->column] = TRUE;
  end_value (table);
}

void
scoii_table_text (ScoiiTable *table, const char *text)
{
  if (is_json (table))
    scoii_append_json (table->values, text);
  else if (table->format == SCOII_FORMAT_TABLE)
    scoii_append_printable (table->values, text);
  else if (!table->terminal)
    scoii_append_csv (table->values, text);
  else
    {
      g_autoptr (GString) printable = g_string_new (NULL);

      scoii_append_printable (printable, text);
      scoii_append_csv (table->values, printable->str);
    }
  end_value (table);
}

void
scoii_table_list (ScoiiTable *table, char *const *texts, gsize n)
{
  if (!is_json (table))
    {
      g_autofree char *joined = n > 1 ? scoii_join (texts, n, ";") : NULL;

      scoii_table_text (table, joined ? joined : n == 1 ? texts[0] : "");
      return;
    }
  g_string_append_c (table->values, '[');
  for (gsize i = 0; i < n; i++)
    scoii_append_json (g_string_append (table->values, i > 0 ? "," : ""), texts[i]);
  g_string_append_c (table->values, ']');
  end_value (table);
}

void
scoii_table_count (ScoiiTable *table, guint64 count)
{
  scoii_table_fixed (table, (gint64)count, 0);
}

void
scoii_table_fixed (ScoiiTable *table, gint64 value, int decimals)
{
  scoii_append_fixed (table->values, value, decimals);
  end_number (table);
}

void
scoii_table_rounded (ScoiiTable *table, double value, int decimals)
{
  double scaled = value * exp10 (decimals);
  char text[DBL_MAX_10_EXP + 32];

  if (!isfinite (value))
    scoii_table_blank (table);
  else if (fabs (scaled) < 1e18)
    scoii_table_fixed (table, llrint (scaled), decimals);
  else
    {
      g_string_append (table->values, g_ascii_formatd (text, sizeof text, "%.0f", value));
      end_number (table);
    }
}

void
scoii_table_real (ScoiiTable *table, double value)
{
  char text[G_ASCII_DTOSTR_BUF_SIZE];

  if (table->format == SCOII_FORMAT_TABLE || !isfinite (value))
    {
      scoii_table_rounded (table, value, 3);
      return;
    }
  g_string_append (table->values, g_ascii_formatd (text, sizeof text, "%.15g", value));
  end_number (table);
}

void
scoii_table_seconds (ScoiiTable *table, gint64 milliseconds)
{
  scoii_table_fixed (table, milliseconds, 3);
}

void
scoii_table_time (ScoiiTable *table, gint64 time)
{
  if (is_json (table))
    g_string_append_c (table->values, '"');
  if (table->format == SCOII_FORMAT_TABLE)
    scoii_append_local_time (table->values, &table->clock, time);
  else
    scoii_append_time (table->values, &table->clock, time);
  if (is_json (table))
    g_string_append_c (table->values, '"');
  end_value (table);
}

void
scoii_table_blank (ScoiiTable *table)
{
  if (is_json (table))
    g_string_append (table->values, "null");
  end_value (table);
}

void
scoii_table_end_row (ScoiiTable *table)
{
  while (table->column > 0)
    scoii_table_blank (table);
}

guint64
scoii_table_get_n_rows (const ScoiiTable *table)
{
  return table->n_rows;
}

gboolean
scoii_table_check (const ScoiiTable *table, GError **error)
{
  if (table->failure)
    g_propagate_error (error, g_error_copy (table->failure));
  return !table->failure;
}

gboolean
scoii_table_flush (ScoiiTable *table, GError **error)
{
  write_rows (table, "");
  return scoii_table_check (table, error);
}

gboolean
scoii_table_finish (ScoiiTable *table, GError **error)
{
  const char *bracket = table->n_rows > 0 ? "\n]\n" : "]\n";

  write_rows (table, table->format == SCOII_FORMAT_JSON ? bracket : "");
  return scoii_table_check (table, error);
}
