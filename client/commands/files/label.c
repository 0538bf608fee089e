#include "commands/answer.h"
#include "readers/rows/row-reader.h"
#include "text/time-parse.h"

#define BATCH_BYTES (256 << 10)
#define ROWS_TO_NAME 20

static char *file;
static gboolean take_off;

/* A label, with its window and text in the same allocation. */
typedef struct
{
  Scoii__V1__Label label;
  Scoii__V1__Window window;
  Google__Protobuf__Timestamp begin, end;
  char text[];
} Label;

typedef struct
{
  const ScoiiContext *context;
  GPtrArray *labels; /* of Label, not yet sent */
  gsize bytes;
  guint64 n_sent;
} Batch;

static void
add_label (Batch *batch, const char *object, const char *key, const char *value,
           const Scoii__V1__Window *window)
{
  gsize size = sizeof (Label) + strlen (object) + strlen (key) + strlen (value) + 3;
  Label *entry = g_malloc (size);
  Scoii__V1__Label *label = &entry->label;

  scoii__v1__label__init (label);
  label->object = entry->text;
  label->key = g_stpcpy (label->object, object) + 1;
  label->value = g_stpcpy (label->key, key) + 1;
  g_stpcpy (label->value, value);

  scoii__v1__window__init (&entry->window);
  entry->begin = scoii_timestamp_of (scoii_timestamp_ms (window->begin));
  entry->end = scoii_timestamp_of (scoii_timestamp_ms (window->end));
  entry->window.begin = window->begin ? &entry->begin : NULL;
  entry->window.end = window->end ? &entry->end : NULL;
  label->window = &entry->window;

  g_ptr_array_add (batch->labels, entry);
  batch->bytes += size;
}

static gboolean
add_pair (Batch *batch, const char *object, const char *pair, const Scoii__V1__Window *window,
          GError **error)
{
  g_auto (GStrv) parts = g_strsplit (pair, "=", 2);

  if (!parts[0] || !*parts[0] || (!parts[1] && !take_off))
    return scoii_refuse (error, "a label must be KEY=VALUE, as in role=staff, not \"%s\"", pair);
  add_label (batch, object, parts[0], parts[1] ? parts[1] : "", window);
  return TRUE;
}

static gboolean
send_batch (Batch *batch, GError **error)
{
  Scoii__V1__SetLabelsRequest set = SCOII__V1__SET_LABELS_REQUEST__INIT;
  Scoii__V1__RemoveLabelsRequest unset = SCOII__V1__REMOVE_LABELS_REQUEST__INIT;
  ScoiiClient *client = batch->context->client;

  if (batch->labels->len == 0)
    return TRUE;
  set.site = unset.site = batch->context->site->name;
  set.labels = unset.labels = (Scoii__V1__Label **)batch->labels->pdata;
  set.n_labels = unset.n_labels = batch->labels->len;

  scoii_autoreply gpointer reply = take_off
                                       ? scoii_client_call (client, "RemoveLabels", &unset, error)
                                       : scoii_client_call (client, "SetLabels", &set, error);

  batch->n_sent += batch->labels->len;
  batch->bytes = 0;
  g_ptr_array_set_size (batch->labels, 0);
  return reply != NULL;
}

/* Where a file has each thing, or -1. With neither key nor pair, every other column is a key. */
typedef struct
{
  ScoiiRowReader *reader;
  int object, key, value, pair, begin, end;
} Layout;

static int
find_column (const ScoiiRowReader *reader, const char *names)
{
  g_auto (GStrv) choices = g_strsplit (names, " ", -1);
  int column = -1;

  for (char **name = choices; *name && column < 0; name++)
    column = scoii_row_reader_find_column (reader, *name, 0);
  return column;
}

static gboolean
find_columns (Layout *layout, GError **error)
{
  layout->object = find_column (layout->reader, "object mac id");
  layout->key = find_column (layout->reader, "key");
  layout->value = find_column (layout->reader, "value");
  layout->pair = find_column (layout->reader, "label");
  layout->begin = find_column (layout->reader, "from begin");
  layout->end = find_column (layout->reader, "to end");

  char **names = (char **)scoii_row_reader_get_columns (layout->reader);
  int n_others = (int)g_strv_length (names) - 1 - (layout->begin >= 0) - (layout->end >= 0);
  g_autofree char *header = g_strjoinv (", ", names);

  if (layout->object < 0 || n_others < 1 || (layout->key < 0) != (layout->value < 0))
    return scoii_refuse (error,
                         "%s needs the columns object, key and value, or object and a column for "
                         "each key; it has: %s",
                         file, *header ? header : "none");
  return TRUE;
}

static char *
dup_field (const Layout *layout, const ScoiiRow *row, int column)
{
  return column >= 0 && (guint)column < row->n_fields && row->fields[column].text
             ? scoii_row_reader_dup_text (layout->reader, row->fields[column])
             : g_strdup ("");
}

static gboolean
read_time (const Batch *batch, const char *column, const char *text,
           Google__Protobuf__Timestamp *storage, Google__Protobuf__Timestamp **time, GError **error)
{
  if (strlen (text) == 5 && strspn (text, "0123456789") == 5)
    return scoii_refuse (error, "%s may be a spreadsheet's count of days: save it as a date", text);
  return scoii_option_time (batch->context, column, *text ? text : NULL, storage, time, error);
}

static gboolean
read_row (Batch *batch, const Layout *layout, const ScoiiRow *row, GError **error)
{
  if (row->problem)
    return scoii_refuse (error, "%s", row->problem);

  Scoii__V1__Window window = *batch->context->window;
  Google__Protobuf__Timestamp begin, end;
  g_autofree char *object = dup_field (layout, row, layout->object);
  g_autofree char *from = dup_field (layout, row, layout->begin);
  g_autofree char *to = dup_field (layout, row, layout->end);
  g_autofree char *key = dup_field (layout, row, layout->key >= 0 ? layout->key : layout->pair);

  if (!*object)
    return scoii_refuse (error, "the object is missing");
  if (!read_time (batch, "from", from, &begin, &window.begin, error)
      || !read_time (batch, "to", to, &end, &window.end, error))
    return FALSE;
  if (window.begin && window.end
      && scoii_timestamp_ms (window.begin) >= scoii_timestamp_ms (window.end))
    return scoii_refuse (error, "the label ends before it begins");

  if (layout->key >= 0)
    {
      g_autofree char *value = dup_field (layout, row, layout->value);

      if (!*key || strchr (key, '='))
        return scoii_refuse (error, "a key must be a word without =, not \"%s\"", key);
      add_label (batch, object, key, value, &window);
      return TRUE;
    }
  if (layout->pair >= 0)
    return add_pair (batch, object, key, &window, error);

  for (int i = 0; i < (int)row->n_fields; i++)
    {
      g_autofree char *value = dup_field (layout, row, i);

      if (*value && i != layout->object && i != layout->begin && i != layout->end)
        add_label (batch, object, scoii_row_reader_get_columns (layout->reader)[i], value, &window);
    }
  return TRUE;
}

static gboolean
read_file (Batch *batch, guint64 *n_refused, GError **error)
{
  static const char *const expected[]
      = { "object", "mac", "id", "key", "value", "label", "from", "to", NULL };
  g_autoptr (ScoiiRowReader) reader = scoii_row_reader_open (file, NULL, expected, error);
  Layout layout = { .reader = reader };
  const ScoiiRow *row;

  if (!reader || !find_columns (&layout, error))
    return FALSE;
  while ((row = scoii_row_reader_next (reader, error)))
    {
      g_autoptr (GError) problem = NULL;

      if (!read_row (batch, &layout, row, &problem) && ++*n_refused <= ROWS_TO_NAME)
        scoii_say ("%s:%" PRIu64 ": %s", file, row->line, problem->message);
      if (batch->bytes >= BATCH_BYTES && !send_batch (batch, error))
        return FALSE;
    }
  return !*error;
}

static gboolean
change (const ScoiiContext *context, GError **error)
{
  g_autoptr (GPtrArray) labels = g_ptr_array_new_with_free_func (g_free);
  Batch batch = { .context = context, .labels = labels };
  guint64 n_refused = 0;

  for (int i = 2; i < context->n_arguments; i++)
    if (!add_pair (&batch, context->arguments[1], context->arguments[i], context->window, error))
      return FALSE;
  if ((file && !read_file (&batch, &n_refused, error)) || !send_batch (&batch, error))
    return FALSE;
  scoii_say ("%s %" PRIu64 " label%s.", take_off ? "Removed" : "Set", batch.n_sent,
             scoii_plural (batch.n_sent));
  return n_refused == 0
         || scoii_refuse (error, "%" PRIu64 " row%s could not be read", n_refused,
                          scoii_plural (n_refused));
}

static void
add_page (ScoiiAnswer *answer, gconstpointer page)
{
  const Scoii__V1__ListLabelsResponse *reply = page;

  for (gsize i = 0; i < reply->n_labels; i++)
    {
      const Scoii__V1__Label *label = reply->labels[i];

      scoii_table_text (answer->table, label->object);
      scoii_table_text (answer->table, label->key);
      scoii_table_text (answer->table, label->value);
      scoii_table_timestamp (answer->table, label->window ? label->window->begin : NULL);
      scoii_table_timestamp (answer->table, label->window ? label->window->end : NULL);
    }
}

static gboolean
run (ScoiiContext *context, GError **error)
{
  Scoii__V1__ListLabelsRequest request = SCOII__V1__LIST_LABELS_REQUEST__INIT;
  char *object = context->arguments[1];

  if (file && object)
    return scoii_refuse (error, "give either --file or an object");
  if (context->n_arguments == 2 && g_str_has_suffix (object, ".csv"))
    file = object;
  if (!scoii_context_load_site (context, error))
    return FALSE;
  if (file || context->n_arguments > 2)
    return change (context, error);
  if (take_off || context->window->begin || context->window->end
      || (object && strchr (object, '=')))
    return scoii_refuse (error,
                         "name an object and then a label, as in `scoii label %s badge-17 "
                         "role=staff`",
                         context->site->name);

  request.object = object;
  return scoii_answer (context, "ListLabels", &request,
                       scoii_context_table (context, "object key value begin end"), add_page,
                       error);
}

static const GOptionEntry options[] = {
  { "file", 0, 0, G_OPTION_ARG_FILENAME, &file, "Read the labels from CSV; - is standard input",
    "FILE" },
  { "remove", 0, 0, G_OPTION_ARG_NONE, &take_off, "Take the keys off, whatever their values",
    NULL },
  G_OPTION_ENTRY_NULL,
};

const ScoiiCommand scoii_command_label = {
  .name = "label",
  .usage = "SITE [OBJECT] [KEY=VALUE...]",
  .summary = "Label objects, such as staff, or list their labels",
  .description
  = "Every question takes --only and --without KEY=VALUE. Labels apply when reading, so they "
    "correct "
    "answers about the past too. A label holds always, or over --from and --to, and there replaces "
    "other values of its key. With no label given, the command lists them.\n\n"
    "A file has the columns object, key and value, or object and a column for each key. The "
    "columns "
    "from and to are optional.",
  .examples = "scoii label mall 3c:22:fb:10:aa:07 role=staff\n"
              "scoii label mall badge-17 role=cleaner --from 2025-03-01 --to 2025-04-01\n"
              "scoii label mall --file staff.csv\n"
              "scoii label mall badge-17 role --remove\n"
              "scoii label mall",
  .options = options,
  .takes = SCOII_TAKES_WINDOW,
  .run = run,
};
