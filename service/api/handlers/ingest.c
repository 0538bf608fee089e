/* Ingest and IngestBatch. The site reads a batch's columns where protobuf-c left them. */
#include "api/handlers/handlers.h"
#include "api/request.h"
#include "ingest/intake.h"
#include "model/names.h"

/* The two methods' messages have the same fields, so one type stands for both. */
typedef Scoii__V1__IngestRequest IngestRequest;
G_STATIC_ASSERT (sizeof (IngestRequest) == sizeof (Scoii__V1__IngestBatchRequest));
G_STATIC_ASSERT (sizeof (Scoii__V1__IngestResponse) == sizeof (Scoii__V1__IngestBatchResponse));

/* The site of a stream's last batch. */
typedef struct
{
  char *name;
  ScoiiSite *site;
} Target;

typedef struct
{
  ScoiiService *service; /* NULL in a dry run, which counts for nothing */
  ScoiiReply *reply;
  guint64 batch_id;
} Pending;

static void
target_free (gpointer data)
{
  Target *target = data;

  g_clear_pointer (&target->site, scoii_site_unref);
  g_free (target->name);
  g_free (target);
}

static ScoiiSite *
find_site (ScoiiCall *call, const char *name, GError **error)
{
  Target *target = scoii_call_get_state (call);

  if (!target)
    scoii_call_set_state (call, target = g_new0 (Target, 1), target_free);
  if (g_strcmp0 (target->name, name) != 0)
    {
      g_clear_pointer (&target->site, scoii_site_unref);
      g_free (target->name);
      target->name = g_strdup (name);
      target->site = scoii_catalog_find (scoii_request_get_catalog (call), name,
                                         scoii_call_get_cancel (call), error);
    }
  return target->site;
}

static gboolean
check_length (const char *column, gsize length, gsize n_fixes, gboolean optional, GError **error)
{
  return length == n_fixes || (!length && optional)
         || scoii_fail (error, SCOII_ERROR_INVALID,
                        "columns: %s has %zu entries, but time_delta_ms has %zu", column, length,
                        n_fixes);
}

static gboolean
read_columns (const Scoii__V1__FixColumns *message, ScoiiColumns *columns, GError **error)
{
  gsize n = message->n_time_delta_ms;
  gboolean all_in_cells = message->n_cell_index > 0;

  for (gsize i = 0; i < message->n_cell_index && all_in_cells; i++)
    all_in_cells = message->cell_index[i] > 0;

#define COLUMN(name) (message->n_##name ? message->name : NULL)
#define CHECK(name, optional) check_length (#name, message->n_##name, n, optional, error)
  *columns = (ScoiiColumns){
    .n_fixes = n,
    .objects = (const char *const *)message->objects,
    .floors = (const char *const *)message->floors,
    .cells = (const char *const *)message->cells,
    .n_objects = message->n_objects,
    .n_floors = message->n_floors,
    .n_cells = message->n_cells,
    .object_index = COLUMN (object_index),
    .floor_index = COLUMN (floor_index),
    .cell_index = COLUMN (cell_index),
    .time_deltas = n ? message->time_delta_ms : columns->time_deltas,
    .x = COLUMN (x),
    .y = COLUMN (y),
    .accuracies = COLUMN (accuracy_cm),
  };
  columns->states_coordinates
      = scoii_read_coordinates (message->coordinates, &columns->coordinates);
  return CHECK (object_index, message->n_objects <= 1) && CHECK (cell_index, TRUE)
         && CHECK (accuracy_cm, TRUE) && CHECK (floor_index, message->n_floors <= 1 || all_in_cells)
         && CHECK (x, all_in_cells && !message->n_y) && CHECK (y, all_in_cells && !message->n_x);
#undef CHECK
#undef COLUMN
}

/* Numbers the distinct texts at @offset in the fixes, into @index. Returns: those texts. */
static const char *const *
number_texts (ScoiiArena *arena, const IngestRequest *request, glong offset, guint32 *index,
              gsize *n_texts)
{
  g_autoptr (ScoiiNames) names = scoii_names_new ();
  const char **texts = scoii_arena_array (arena, const char *, request->n_fixes);

  for (gsize i = 0; i < request->n_fixes; i++)
    {
      const char *text = G_STRUCT_MEMBER (const char *, request->fixes[i], offset);

      index[i] = i && g_str_equal (text, texts[index[i - 1]]) ? index[i - 1]
                                                              : scoii_names_add (names, text);
      texts[index[i]] = text;
    }
  *n_texts = scoii_names_count (names);
  return texts;
}

static void
read_fixes (ScoiiArena *arena, const IngestRequest *request, ScoiiColumns *columns)
{
  gsize n = request->n_fixes;
  guint32 *objects = scoii_arena_array (arena, guint32, 4 * n), *floors = objects + n,
          *cells = floors + n, *accuracies = cells + n;
  double *x = scoii_arena_array (arena, double, 2 * n), *y = x + n;
  gint64 *deltas = scoii_arena_array (arena, gint64, n), time = 0;
  guint8 *rejects = scoii_arena_array (arena, guint8, n);

  *columns = (ScoiiColumns){ .n_fixes = n,
                             .object_index = objects,
                             .floor_index = floors,
                             .cell_index = cells,
                             .time_deltas = deltas,
                             .real_x = x,
                             .real_y = y,
                             .accuracies = accuracies,
                             .rejects = rejects };
  columns->objects = number_texts (arena, request, offsetof (Scoii__V1__Fix, object), objects,
                                   &columns->n_objects);
  columns->floors
      = number_texts (arena, request, offsetof (Scoii__V1__Fix, floor), floors, &columns->n_floors);
  columns->cells
      = number_texts (arena, request, offsetof (Scoii__V1__Fix, cell), cells, &columns->n_cells);

  for (gsize i = 0; i < n; i++)
    {
      const Scoii__V1__Fix *fix = request->fixes[i];
      gint64 before = time;

      rejects[i] = fix->time && scoii_timestamp_to_ms (fix->time, &time) ? SCOII_ACCEPTED
                                                                         : SCOII_REJECT_NO_TIME;
      if (!rejects[i] && !(fix->accuracy_m >= 0))
        rejects[i] = SCOII_REJECT_BAD_ACCURACY;
      accuracies[i] = scoii_centimetres (fix->accuracy_m);
      deltas[i] = time - before;
      x[i] = fix->x_given_case ? fix->x : NAN;
      y[i] = fix->y_given_case ? fix->y : NAN;
      cells[i] = *fix->cell ? cells[i] + 1 : 0;
    }
}

static void
acknowledge (const ScoiiReceipt *receipt, const GError *error, gpointer user_data)
{
  const Pending *pending = user_data;
  Scoii__V1__Receipt message = SCOII__V1__RECEIPT__INIT;
  Scoii__V1__IngestResponse response = SCOII__V1__INGEST_RESPONSE__INIT;

  if (error)
    {
      scoii_reply_complete (pending->reply, NULL, error);
      return;
    }

  g_autofree Scoii__V1__RejectReason *reasons
      = g_new (Scoii__V1__RejectReason, receipt->n_rejected);
  for (guint32 i = 0; i < receipt->n_rejected; i++)
    reasons[i] = (Scoii__V1__RejectReason)receipt->rejected_reason[i];
  if (pending->service)
    {
      for (guint32 i = 0; i < receipt->n_rejected; i++)
        pending->service->fixes[reasons[i]]++;
      pending->service->fixes[SCOII_ACCEPTED] += receipt->accepted;
      pending->service->outside += receipt->outside;
    }

  message.accepted = receipt->accepted;
  message.outside = receipt->outside;
  message.unknown_floor = receipt->unknown_floor;
  message.n_rejected_index = message.n_rejected_reason = receipt->n_rejected;
  message.rejected_index = (guint32 *)receipt->rejected_index;
  message.rejected_reason = reasons;
  response.batch_id = pending->batch_id;
  response.receipt = &message;
  scoii_reply_complete (pending->reply, &response, NULL);
}

/* Returns: (transfer full): the site's snapshot or, if there is no such site, that of a new one. */
static ScoiiSnapshot *
read_for_trial (ScoiiCall *call, const char *name, const ScoiiColumns *columns, GError **error)
{
  ScoiiCatalog *catalog = scoii_request_get_catalog (call);
  g_autoptr (GError) failure = NULL;
  ScoiiSnapshot *snapshot
      = scoii_catalog_read (catalog, name, scoii_call_get_cancel (call), &failure);
  ScoiiSiteChange change = SCOII_NO_CHANGE;

  change.sets_coordinates = columns->states_coordinates;
  change.to.coordinates = columns->coordinates;
  if (scoii_error_is (failure, SCOII_ERROR_NOT_FOUND))
    return scoii_catalog_imagine (catalog, &change, error);
  if (failure)
    scoii_pass_on (error, &failure);
  return snapshot;
}

static gboolean
receive (ScoiiCall *call, gconstpointer message, GError **error)
{
  static const gint64 no_times[1];
  const IngestRequest *request = message;
  ScoiiArena *arena = scoii_call_get_arena (call);
  ScoiiColumns columns = { .time_deltas = no_times };

  if (request->columns && request->n_fixes)
    return scoii_fail (error, SCOII_ERROR_INVALID, "columns: a batch has these or fixes, not both");
  if (!request->columns)
    read_fixes (arena, request, &columns);
  else if (!read_columns (request->columns, &columns, error))
    return FALSE;

  ScoiiSite *site = request->dry_run ? NULL : find_site (call, request->site, error);
  g_autoptr (ScoiiSnapshot) trial
      = request->dry_run ? read_for_trial (call, request->site, &columns, error) : NULL;
  if (!site && !trial)
    return FALSE;

  Pending *pending = scoii_arena_array (arena, Pending, 1);
  if (site)
    scoii_arena_keep (arena, scoii_site_ref (site), (GDestroyNotify)scoii_site_unref);
  *pending = (Pending){ trial ? NULL : scoii_call_get_service (call), scoii_call_defer (call),
                        request->batch_id };
  if (trial)
    scoii_intake_try (&columns, trial, acknowledge, pending);
  else
    scoii_site_ingest (site, &columns, scoii_call_get_cancel (call), acknowledge, pending);
  return TRUE;
}

const ScoiiHandler scoii_handler_ingest = { .receive = receive, .endless = TRUE };
const ScoiiHandler scoii_handler_ingest_batch = { .receive = receive };
