#include "index/format/segment.h"

#define ID_OFFSET 6
#define KEY_SIZE 19
#define IDS_A_SCAN (1 << 22)

void
scoii_segment_info_encode (const ScoiiSegmentInfo *info, GByteArray *out)
{
  const guint64 counts[]
      = { info->id,        info->basis, info->newest,    info->revision,       info->n_fixes,
          info->n_outside, info->bytes, info->n_objects, info->n_manifest_rows };
  const gint64 numbers[] = { info->settings.max_gap,
                             info->settings.jitter,
                             info->first,
                             info->last,
                             info->box.x0,
                             info->box.y0,
                             info->box.x1,
                             info->box.y1,
                             info->interval,
                             info->stop_rule,
                             info->settings.accuracy,
                             info->settings.delay,
                             info->settings.inside_bias,
                             info->has_accuracy,
                             (gint64)info->base,
                             info->base_cells };

  for (gsize i = 0; i < G_N_ELEMENTS (counts); i++)
    scoii_put_unsigned (out, counts[i]);
  for (gsize i = 0; i < G_N_ELEMENTS (numbers); i++)
    scoii_put_signed (out, numbers[i]);
}

void
scoii_segment_info_decode (ScoiiReader *reader, ScoiiSegmentInfo *info)
{
  info->id = scoii_get_unsigned (reader);
  info->basis = scoii_get_unsigned (reader);
  info->newest = scoii_get_unsigned (reader);
  info->revision = scoii_get_unsigned (reader);
  info->n_fixes = scoii_get_unsigned (reader);
  info->n_outside = scoii_get_unsigned (reader);
  info->bytes = scoii_get_unsigned (reader);
  info->n_objects = scoii_get_count (reader, SCOII_SEGMENT_MAX_FIXES);
  info->n_manifest_rows = scoii_get_count (reader, G_MAXUINT16);
  info->settings.max_gap = scoii_get_signed (reader);
  info->settings.jitter = scoii_get_signed (reader);
  info->first = scoii_get_signed (reader);
  info->last = scoii_get_signed (reader);
  info->box.x0 = (gint32)scoii_get_signed (reader);
  info->box.y0 = (gint32)scoii_get_signed (reader);
  info->box.x1 = (gint32)scoii_get_signed (reader);
  info->box.y1 = (gint32)scoii_get_signed (reader);
  info->interval = scoii_get_signed (reader);
  info->stop_rule = 1;
  if (reader->format > 1)
    {
      info->stop_rule = (guint32)scoii_get_signed (reader);
      info->settings.accuracy = scoii_get_signed (reader);
      info->settings.delay = scoii_get_signed (reader);
      info->settings.inside_bias = scoii_get_signed (reader);
      info->has_accuracy = scoii_get_signed (reader) != 0;
      info->base = (guint64)scoii_get_signed (reader);
      info->base_cells = (guint32)scoii_get_signed (reader);
    }
  scoii_reader_require (reader, MIN (info->first, info->last) >= SCOII_TIME_MIN
                                    && MAX (info->first, info->last) <= SCOII_TIME_MAX);
}

void
scoii_segments_set_reach (ScoiiSegmentInfo *infos, gsize n, gsize start)
{
  for (gsize i = start; i < n; i++)
    infos[i].reach = i ? MAX (infos[i - 1].reach, infos[i].last) : infos[i].last;
}

ScoiiKey
scoii_segment_key (guint32 site, guint64 id, ScoiiKind kind, guint32 number)
{
  ScoiiKey key = scoii_key_start (id ^ (guint64)site << 40, SCOII_CLASS_SEGMENT);

  scoii_key_add (&key, site, 4);
  scoii_key_add (&key, id, 8);
  scoii_key_add (&key, kind, 1);
  scoii_key_add (&key, number, 4);
  return key;
}

const char *
scoii_kind_get_name (ScoiiKind kind)
{
  static const char *const names[SCOII_N_KINDS]
      = { "object",   "space",  "cell",  "cell stops", "object stops", "roster",
          "manifest", "digest", "tally", "heads",      "placed" };

  return names[kind];
}

static gboolean
take_key (const ScoiiRow *row, gpointer key)
{
  *(ScoiiKey *)key = row->key;
  return TRUE;
}

/* Returns: a key before all of the segment's rows, under the hash byte @hash. */
static ScoiiKey
key_before (guint hash, guint32 site, guint64 id)
{
  ScoiiKey key = scoii_segment_key (site, id, 0, 0);

  key.bytes[0] = (guint8)hash;
  return key;
}

gboolean
scoii_segment_list (ScoiiStore *store, guint32 site, guint64 start, guint64 dense, GArray *ids,
                    const ScoiiCancel *cancel, GError **error)
{
  for (guint hash = 0; hash < SCOII_KEY_HASHES; hash++)
    for (guint64 id = start; id < G_MAXUINT64; id++)
      {
        const guint64 limit = id < dense && dense - id > IDS_A_SCAN ? id + IDS_A_SCAN : G_MAXUINT64;
        ScoiiKey from = key_before (hash, site, id), end = key_before (hash, site, limit);
        ScoiiKey next = { 0 };

        if (!store->ops->scan (store, &from, &end, 1, TRUE, take_key, &next, cancel, error))
          return FALSE;
        id = next.size == KEY_SIZE ? scoii_key_read (&next, ID_OFFSET, 8) : limit - 1;
        if (next.size == KEY_SIZE)
          g_array_append_val (ids, id);
        if (id == G_MAXUINT64)
          break;
      }
  return TRUE;
}

gboolean
scoii_segment_remove (ScoiiStore *store, guint32 site, guint64 id, gsize *n_removed,
                      const ScoiiCancel *cancel, GError **error)
{
  return scoii_rows_remove (store, scoii_segment_key (site, id, 0, 0),
                            scoii_segment_key (site, id, SCOII_N_KINDS, 0), NULL, NULL, n_removed,
                            cancel, error);
}
