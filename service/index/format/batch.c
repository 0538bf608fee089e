#include "index/format/batch.h"

#include <string.h>

#include "index/format/column.h"
#include "model/limits.h"

/* Upper bounds on the bytes of a fix's six columns, and of everything that comes once. */
#define FIX_BYTES 27
#define HEAD_BYTES 192

/* Numbers from 0 the names that a part of a batch uses. */
typedef struct
{
  const char **names;
  guint32 *numbers; /* plus one, by the batch's number */
  guint32 count;
  GByteArray *text;
} Used;

static inline gsize
cost_of (const Used *used, guint32 name)
{
  return used->numbers[name] ? 0 : strlen (used->names[name]) + 1;
}

static inline void
use (Used *used, guint32 name)
{
  if (used->numbers[name])
    return;
  used->numbers[name] = ++used->count;
  scoii_put_text (used->text, used->names[name]);
}

static void
put_used (Used *used, const ScoiiFix *fixes, gsize n, gboolean floors, GByteArray *out)
{
  scoii_put_unsigned (out, used->count);
  g_byte_array_append (out, used->text->data, used->text->len);
  SCOII_PUT_COLUMN (out, n, PLAIN, used->numbers[floors ? fixes[i].floor : fixes[i].object] - 1);
  g_byte_array_unref (used->text);
  g_free (used->numbers);
}

gsize
scoii_batch_encode (const ScoiiBatch *batch, gsize start, gsize room, GByteArray *out)
{
  Used objects = { batch->objects, g_new0 (guint32, batch->n_objects), 0, g_byte_array_new () };
  Used floors = { batch->floors, g_new0 (guint32, batch->n_floors), 0, g_byte_array_new () };
  const ScoiiFix *fixes = batch->fixes + start;
  gsize n = 0, size = HEAD_BYTES;
  guint32 accuracies = 0;

  for (; start + n < batch->n_fixes; n++)
    {
      size += FIX_BYTES + cost_of (&objects, fixes[n].object) + cost_of (&floors, fixes[n].floor);
      if (size > room && n > 0)
        break;
      use (&objects, fixes[n].object);
      use (&floors, fixes[n].floor);
      accuracies |= fixes[n].accuracy;
    }

  scoii_put_unsigned (out, n);
  put_used (&objects, fixes, n, FALSE, out);
  put_used (&floors, fixes, n, TRUE, out);
  SCOII_PUT_COLUMN (out, n, AROUND, fixes[i].time - (i ? fixes[i - 1].time : 0));
  SCOII_PUT_COLUMN (out, n, PLAIN, fixes[i].x);
  SCOII_PUT_COLUMN (out, n, PLAIN, fixes[i].y);
  scoii_put_unsigned (out, accuracies != 0);
  if (accuracies)
    SCOII_PUT_COLUMN (out, n, PLAIN, fixes[i].accuracy);
  return n;
}

static const char **
get_names (ScoiiReader *reader, guint32 *count)
{
  const char **names;

  *count = scoii_get_count (reader, scoii_reader_left (reader));
  names = g_new (const char *, *count + 1);
  for (guint32 i = 0; i < *count; i++)
    {
      names[i] = scoii_get_text (reader);
      scoii_reader_require (reader, strlen (names[i]) <= SCOII_MAX_NAME_BYTES);
    }
  return names;
}

gboolean
scoii_batch_decode (ScoiiReader *reader, ScoiiBatch *batch)
{
  gsize n = scoii_get_count (reader, MIN (SCOII_MAX_BATCH_FIXES, scoii_reader_left (reader) * 8));
  ScoiiFix *fixes = g_new0 (ScoiiFix, n);
  gboolean sound = TRUE;
  gint64 time = 0;

  *batch = (ScoiiBatch){ .fixes = fixes, .n_fixes = n };
  batch->objects = get_names (reader, &batch->n_objects);
  SCOII_GET_COLUMN (reader, n, sound &= (fixes[i].object = (guint32)value) < batch->n_objects);
  batch->floors = get_names (reader, &batch->n_floors);
  SCOII_GET_COLUMN (reader, n, sound &= (fixes[i].floor = (guint32)value) < batch->n_floors);
  SCOII_GET_COLUMN (reader, n, {
    fixes[i].time = time = scoii_wrapping_add (time, value);
    sound &= scoii_window_holds (SCOII_ALL_TIME, time);
  });
  SCOII_GET_COLUMN (reader, n, fixes[i].x = (gint32)value);
  SCOII_GET_COLUMN (reader, n, fixes[i].y = (gint32)value);
  if (reader->format > 1 && scoii_get_count (reader, 1))
    SCOII_GET_COLUMN (reader, n,
                      sound &= (fixes[i].accuracy = (guint32)value) <= SCOII_MAX_ACCURACY);
  return scoii_reader_require (reader, sound);
}

void
scoii_batch_clear (ScoiiBatch *batch)
{
  g_free (batch->objects);
  g_free (batch->floors);
  g_free (batch->fixes);
  *batch = (ScoiiBatch){ 0 };
}
