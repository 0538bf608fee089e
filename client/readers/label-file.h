/* label-file.h: reads labels from any file of rows. It has the columns object, key and value; or
 * object and label, as KEY=VALUE; or object and a column for each key. From and to are optional. */
#pragma once

#include "readers/rows/row-reader.h"

/* It must outlive the file. */
typedef struct
{
  /* The values of the options with the same names, or NULL. */
  char **map, **layers;
  char *encoding, *time_format;

  GTimeZone *zone;
  gboolean zone_is_given; /* so that it comes before one in a column's name */
  gboolean keys_alone;    /* a label needs no value */
  gint64 bounds[2];       /* for a row that has none */
} ScoiiLabelOptions;

typedef struct
{
  const char *object, *key, *value;
  gint64 bounds[2]; /* Unix milliseconds; G_MININT64 and G_MAXINT64 for none */
} ScoiiReadLabel;

typedef struct ScoiiLabelFile ScoiiLabelFile;

ScoiiLabelFile *scoii_label_file_open (const char *path, const ScoiiLabelOptions *options,
                                       GError **error);
void scoii_label_file_free (ScoiiLabelFile *file);
ScoiiRowReader *scoii_label_file_get_reader (const ScoiiLabelFile *file);

/* Gives @take each label of @row, the reader's last. Fails, giving none, if the row is refused. */
gboolean scoii_label_file_read_row (ScoiiLabelFile *file, const ScoiiRow *row,
                                    void (*take) (const ScoiiReadLabel *label, gpointer user_data),
                                    gpointer user_data, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (ScoiiLabelFile, scoii_label_file_free)
