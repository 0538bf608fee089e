#include "readers/fix-file.h"

#include <string.h>

#include "text/say.h"
#include "text/time-parse.h"

#define MAX_SHOWN 60
#define MAX_JOINED 128
#define ROWS_TO_SETTLE_MARK 10000

struct ScoiiFixFile
{
  char *path;
  const ScoiiFixOptions *options;
  ScoiiRowReader *reader;
  ScoiiFixColumns columns;
  guint n_columns; /* that the reader had when they were found */
  ScoiiTimeParser *times;
  char mark;     /* before a fraction; 0 until a number shows it */
  guint n_plain; /* rows in the last run of plain ones */
  guint64 n_at_origin;
  ScoiiField fixed[SCOII_N_ROLES]; /* the value of a role that has no column */
  GError *failure;                 /* what stops the whole file */

  ScoiiFixBatch batch;
  ScoiiBatchFunc take;
  GHookFunc quiet;
  gpointer user_data;
};

static ScoiiRowReader *
open_reader (const ScoiiFixFile *file, GError **error)
{
  g_autofree const char **names = scoii_fix_columns_list_names (&file->options->rules);

  return scoii_row_reader_open (file->path, file->options->encoding, names, error);
}

static const char *
get_name (const ScoiiFixFile *file)
{
  return scoii_input_get_name (scoii_row_reader_get_input (file->reader));
}

/* Returns: (transfer full) (nullable): the file again from its top, unless it is a pipe. */
static ScoiiRowReader *
reopen (const ScoiiFixFile *file)
{
  return g_file_test (file->path, G_FILE_TEST_IS_REGULAR) && !g_str_equal (file->path, "-")
                 && !g_str_has_prefix (file->path, "/dev/")
             ? open_reader (file, NULL)
             : NULL;
}

static inline ScoiiField
get_field (const ScoiiFixFile *file, const ScoiiRow *row, ScoiiRole role)
{
  guint column = (guint)file->columns.of[role];

  return column < row->n_fields ? row->fields[column] : file->fixed[role];
}

/* Times. */

static gboolean
is_time_of_day (ScoiiField field)
{
  gsize digits = 0;

  while (digits < field.length && g_ascii_isdigit (field.text[digits]))
    digits++;
  return digits == field.length ? digits <= 6 : digits <= 2 && field.text[digits] == ':';
}

static inline gboolean
parse_time (const ScoiiFixFile *file, const ScoiiRow *row, gint64 *time, GError **error)
{
  ScoiiField field = get_field (file, row, SCOII_ROLE_TIME);
  char joined[MAX_JOINED];

  if (file->columns.of[SCOII_ROLE_DATE] >= 0 && is_time_of_day (field))
    {
      ScoiiField date = get_field (file, row, SCOII_ROLE_DATE);
      gsize length = MIN (date.length, MAX_JOINED / 2 - 1);

      if (length == 0 || field.length == 0)
        return scoii_refuse (error, "or its date is missing");
      memcpy (joined, date.text, length);
      joined[length++] = ' ';
      memcpy (joined + length, field.text, MIN (field.length, MAX_JOINED / 2));
      field = (ScoiiField){ joined, length + MIN (field.length, MAX_JOINED / 2) };
    }
  if (field.length == 0)
    return scoii_refuse (error, "is missing");
  return scoii_time_parser_parse (file->times, field.text, field.length, time, error);
}

/* Looks through the file for a date that can be read only one way. */
static gboolean
settle_order (const ScoiiFixFile *file)
{
  g_autoptr (ScoiiRowReader) reader = reopen (file);
  const ScoiiRow *row;
  gint64 time;

  while (reader && !scoii_time_parser_knows_order (file->times)
         && (row = scoii_row_reader_next (reader, NULL)))
    if (!row->problem)
      parse_time (file, row, &time, NULL);
  return scoii_time_parser_knows_order (file->times);
}

/* Each read_ function returns why the row is refused, or NULL. */

static char *
read_odd_time (ScoiiFixFile *file, const ScoiiRow *row, gint64 *time)
{
  g_autoptr (GError) error = NULL;

  if (parse_time (file, row, time, &error))
    return NULL;
  if (g_error_matches (error, SCOII_TIME_ERROR, SCOII_TIME_ERROR_ORDER))
    {
      if (!settle_order (file))
        scoii_refuse (&file->failure,
                      "%s:%" G_GUINT64_FORMAT ": the time %s; give --time-format dmy, mdy or ymd",
                      get_name (file), row->line, error->message);
      else if (parse_time (file, row, time, NULL))
        return NULL;
    }
  return g_strconcat ("the time ", error->message, NULL);
}

/* Positions. */

/* Looks ahead for a number whose point or comma cannot be parting thousands. Returns: it, or 0. */
static char
look_for_mark (const ScoiiFixFile *file)
{
  g_autoptr (ScoiiRowReader) reader = reopen (file);
  const ScoiiRow *row;

  for (int i = 0; reader && i < ROWS_TO_SETTLE_MARK && (row = scoii_row_reader_next (reader, NULL));
       i++)
    for (ScoiiRole role = SCOII_ROLE_X; role <= SCOII_ROLE_Y && !row->problem; role++)
      {
        gboolean doubtful;
        char mark = scoii_number_find_mark (get_field (file, row, role), &doubtful);

        if (mark && !doubtful)
          return mark;
      }
  return 0;
}

/* Sets the file's decimal mark from @field, the first number to have one. */
static void
settle_mark (ScoiiFixFile *file, const ScoiiRow *row, ScoiiField field)
{
  char delimiter = scoii_row_reader_get_delimiter (file->reader);
  gboolean doubtful;
  char mark = scoii_number_find_mark (field, &doubtful);

  if (mark == ',' && delimiter == ',')
    doubtful = TRUE; /* one mistyped row must not decide for the whole file */

  gboolean settled = !mark || !doubtful || (mark == '.' && (delimiter == ',' || !delimiter));

  file->mark = (char)(settled ? mark : look_for_mark (file));
  if (settled || file->mark)
    return;
  if (mark == '.' || delimiter == ';')
    file->mark = mark;
  else
    scoii_refuse (&file->failure,
                  "%s:%" G_GUINT64_FORMAT ": the comma in \"%.*s\" could mark decimals or "
                  "thousands; give --decimal-comma, or save the file without thousands marks",
                  get_name (file), row->line, (int)field.length, field.text);
}

static char *
read_odd_number (ScoiiFixFile *file, const ScoiiRow *row, ScoiiRole role, gint32 *units)
{
  ScoiiField field = get_field (file, row, role);
  const char *name = scoii_role_names[role];
  gboolean doubtful;
  double value;

  if (field.length == 0)
    return g_strconcat (name, " is missing", NULL);
  if (!file->mark)
    settle_mark (file, row, field);
  if (scoii_number_to_units (field, file->mark, &file->options->scale, units))
    return NULL;

  const char *why = "is not a number";

  if (scoii_number_parse (field, file->mark, &value))
    why = file->options->rules.lonlat ? "is not a longitude or latitude"
                                      : "is more than 2,000 km from the origin";
  else if (scoii_number_find_mark (field, &doubtful))
    why = file->mark == ',' ? "has a point, but the file's decimals follow a comma"
                            : "has a comma, but the file's decimals follow a point";
  return g_strdup_printf ("%s \"%.*s\" %s", name, (int)MIN (field.length, MAX_SHOWN), field.text,
                          why);
}

static inline char *
read_number (ScoiiFixFile *file, const ScoiiRow *row, ScoiiRole role, gint32 *units)
{
  if (scoii_number_to_units (get_field (file, row, role), file->mark, &file->options->scale, units))
    return NULL;
  return read_odd_number (file, row, role, units);
}

static inline char *
read_position (ScoiiFixFile *file, const ScoiiRow *row, ScoiiReadFix *fix)
{
  if (file->columns.of[SCOII_ROLE_CELL] >= 0 && get_field (file, row, SCOII_ROLE_X).length == 0
      && get_field (file, row, SCOII_ROLE_Y).length == 0)
    {
      fix->cell = get_field (file, row, SCOII_ROLE_CELL);
      return fix->cell.length > 0 ? NULL : g_strdup ("it has neither x and y nor a cell");
    }

  char *reason = read_number (file, row, SCOII_ROLE_X, &fix->x);

  if (!reason)
    reason = read_number (file, row, SCOII_ROLE_Y, &fix->y);
  return reason;
}

/* A row of JSON has brought new keys, which may give a role its first column. */
static void
find_more_columns (ScoiiFixFile *file, const ScoiiRow *row)
{
  ScoiiColumnRules rules = file->options->rules;

  for (ScoiiRole role = 0; role < SCOII_N_ROLES; role++)
    if (file->columns.of[role] >= 0)
      rules.mapped[role] = (char *)scoii_fix_file_get_column (file, role);
  rules.needs_object = rules.needs_floor = FALSE;
  file->n_columns = row->n_fields;
  if (!scoii_fix_columns_find (&file->columns, file->reader, &rules, &file->failure))
    g_prefix_error (&file->failure, "%s:%" G_GUINT64_FORMAT ": ", get_name (file), row->line);
}

static inline char *
read_row (ScoiiFixFile *file, const ScoiiRow *row, ScoiiReadFix *fix)
{
  char *reason;

  if (row->problem)
    return g_strdup (row->problem);
  if (row->n_fields != file->n_columns)
    find_more_columns (file, row);
  if (file->failure)
    return NULL;

  fix->object = get_field (file, row, SCOII_ROLE_OBJECT);
  fix->floor = get_field (file, row, SCOII_ROLE_FLOOR);
  if (!fix->floor.text)
    fix->floor = file->fixed[SCOII_ROLE_FLOOR];
  if (!parse_time (file, row, &fix->time, NULL) && (reason = read_odd_time (file, row, &fix->time)))
    return reason;
  if (!fix->object.text)
    return g_strdup_printf ("it has no key \"%s\"",
                            scoii_fix_file_get_column (file, SCOII_ROLE_OBJECT));
  return read_position (file, row, fix);
}

/* Plain rows are read a column at a time, since short loops let the processor work on many rows at
 * once. Each of these reads @count rows, and returns how many it got through. */

static guint
read_numbers (const ScoiiFixFile *file, ScoiiRows rows, ScoiiRole role, guint count, gint32 *units)
{
  const ScoiiField *field = rows.fields + file->columns.of[role];
  const ScoiiScale scale = file->options->scale;
  char mark = file->mark;

  for (guint i = 0; i < count; i++, field += rows.n_columns)
    if (!scoii_number_to_units (*field, mark, &scale, &units[i]))
      return i;
  return count;
}

static guint
read_times (const ScoiiFixFile *file, ScoiiRows rows, guint count, gint64 *times)
{
  ScoiiRow row = { .fields = rows.fields, .n_fields = rows.n_columns };

  for (guint i = 0; i < count; i++, row.fields += rows.n_columns)
    if (!parse_time (file, &row, &times[i], NULL))
      return i;
  return count;
}

static void
read_names (const ScoiiFixFile *file, ScoiiRows rows, ScoiiRole role, guint count,
            ScoiiDictionary *dictionary, guint32 *indices)
{
  int column = file->columns.of[role];
  const ScoiiField *field = column < 0 ? &file->fixed[role] : rows.fields + column;
  guint stride = column < 0 ? 0 : rows.n_columns;

  for (guint i = 0; i < count; i++, field += stride)
    indices[i] = scoii_dictionary_add (dictionary, *field);
}

/* Stops at the first row that needs more care, and then looks less far ahead the next time. */
static void
read_plain_rows (ScoiiFixFile *file)
{
  ScoiiFixBatch *batch = &file->batch;

  if (batch->keep_sources || file->columns.of[SCOII_ROLE_X] < 0)
    return;

  guint at = batch->size, most = MIN (2 * file->n_plain + 1, batch->capacity - at);
  ScoiiRows rows = scoii_row_reader_peek (file->reader, most);
  guint count = rows.n_rows;

  count = read_numbers (file, rows, SCOII_ROLE_X, count, batch->x + at);
  count = read_numbers (file, rows, SCOII_ROLE_Y, count, batch->y + at);
  file->n_plain = count = read_times (file, rows, count, batch->time + at);
  if (count == 0)
    return;
  read_names (file, rows, SCOII_ROLE_OBJECT, count, &batch->objects, batch->object_index + at);
  read_names (file, rows, SCOII_ROLE_FLOOR, count, &batch->floors, batch->floor_index + at);
  scoii_fix_batch_extend (batch, rows.line, count);
  scoii_row_reader_skip (file->reader, count);
}

/* Returns: FALSE at the end, or on a failure. */
static gboolean
read_any_row (ScoiiFixFile *file)
{
  const ScoiiRow *row = scoii_row_reader_next (file->reader, &file->failure);
  ScoiiReadFix fix = { 0 };
  g_autofree char *reason = row ? read_row (file, row, &fix) : NULL;

  if (!row || file->failure)
    return FALSE;
  if (reason)
    scoii_fix_batch_refuse (&file->batch, row, g_steal_pointer (&reason));
  else
    scoii_fix_batch_add (&file->batch, row, &fix);
  return TRUE;
}

static gboolean
pass_batch (ScoiiFixFile *file, GError **error)
{
  const ScoiiFixBatch *batch = &file->batch;

  for (guint i = 0; file->options->rules.lonlat && i < batch->size; i++)
    file->n_at_origin += (batch->x[i] | batch->y[i]) == 0 && batch->cell_index[i] == 0;
  return scoii_fix_batch_pass (&file->batch, file->reader, file->take, file->user_data, error);
}

static gboolean
on_pause (gboolean quiet, gpointer user_data, GError **error)
{
  ScoiiFixFile *file = user_data;

  if (!pass_batch (file, error))
    return FALSE;
  if (quiet && file->quiet)
    file->quiet (file->user_data);
  return TRUE;
}

gboolean
scoii_fix_file_read (ScoiiFixFile *file, ScoiiBatchFunc take, GHookFunc quiet, gpointer user_data,
                     GError **error)
{
  file->take = take;
  file->quiet = quiet;
  file->user_data = user_data;
  scoii_input_on_pause (scoii_row_reader_get_input (file->reader), on_pause, file);
  while (read_any_row (file))
    {
      read_plain_rows (file);
      if (scoii_fix_batch_is_full (&file->batch) && !pass_batch (file, error))
        return FALSE;
    }
  if (!pass_batch (file, error))
    return FALSE;
  if (!file->failure)
    return TRUE;
  g_propagate_error (error, g_steal_pointer (&file->failure));
  return FALSE;
}

static ScoiiField
make_field (const char *text)
{
  gsize length = text ? strlen (text) : 0;
  char *padded = g_malloc0 (length + SCOII_FIELD_PADDING);

  g_strlcpy (padded, text ? text : "", length + 1);
  return (ScoiiField){ padded, length };
}

static gboolean
find_columns (ScoiiFixFile *file, GError **error)
{

  file->n_columns = g_strv_length ((char **)scoii_row_reader_get_columns (file->reader));
  if (file->n_columns == 0
      || scoii_fix_columns_find (&file->columns, file->reader, &file->options->rules, error))
    return TRUE;
  g_prefix_error (error, "%s: ", get_name (file));
  return FALSE;
}

ScoiiFixFile *
scoii_fix_file_open (const char *path, const ScoiiFixOptions *options, GError **error)
{
  g_autoptr (ScoiiFixFile) file = g_new0 (ScoiiFixFile, 1);

  file->path = g_strdup (path);
  file->options = options;
  file->mark = options->decimal_comma ? ',' : 0;
  memset (file->columns.of, -1, sizeof file->columns.of);
  file->fixed[SCOII_ROLE_OBJECT] = make_field (options->object);
  file->fixed[SCOII_ROLE_FLOOR] = make_field (options->floor);
  scoii_fix_batch_init (&file->batch, options->batch_size, options->keep_sources);
  file->times = scoii_time_parser_new (options->zone, options->time_format, error);
  if (!file->times)
    return NULL;
  file->reader = open_reader (file, error);
  return file->reader && find_columns (file, error) ? g_steal_pointer (&file) : NULL;
}

void
scoii_fix_file_free (ScoiiFixFile *file)
{
  g_clear_pointer (&file->reader, scoii_row_reader_free);
  g_clear_pointer (&file->times, scoii_time_parser_free);
  g_clear_error (&file->failure);
  scoii_fix_batch_clear (&file->batch);
  for (ScoiiRole role = 0; role < SCOII_N_ROLES; role++)
    g_free ((char *)file->fixed[role].text);
  g_free (file->path);
  g_free (file);
}

ScoiiRowReader *
scoii_fix_file_get_reader (ScoiiFixFile *file)
{
  return file->reader;
}

const char *
scoii_fix_file_get_column (const ScoiiFixFile *file, ScoiiRole role)
{
  int column = file->columns.of[role];

  return column < 0 ? NULL : scoii_row_reader_get_columns (file->reader)[column];
}

static void
add_doubt (GPtrArray *doubts, guint64 count, const char *noun, const char *rest)
{
  if (count > 0)
    g_ptr_array_add (doubts, g_strdup_printf ("%" G_GUINT64_FORMAT " %s%s %s", count, noun,
                                              scoii_plural (count), rest));
}

GStrv
scoii_fix_file_list_doubts (const ScoiiFixFile *file)
{
  GPtrArray *doubts = g_ptr_array_new_null_terminated (1, NULL, TRUE);
  ScoiiTimeDoubts times = scoii_time_parser_get_doubts (file->times);

  add_doubt (doubts, times.repeated, "time",
             "fell in the hour that the clocks repeat, and got its first pass; times with an "
             "offset leave no doubt");
  add_doubt (doubts, times.early, "time",
             "came to before 1980 as Unix time; --time-format reads others, such as %Y%m%d");
  add_doubt (doubts, times.rounded, "time",
             "had six digits or fewer and an exponent, as when a spreadsheet has rounded them");
  add_doubt (doubts, file->n_at_origin, "row",
             "had longitude and latitude 0, which receivers send when they have no position");
  return (GStrv)g_ptr_array_free (doubts, FALSE);
}
