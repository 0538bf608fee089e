/* filter.h: turns a question's labels into the times at which each object's fixes count. */
#pragma once

#include "journal/snapshot.h"
#include "model/names.h"

typedef struct ScoiiLabelFilter ScoiiLabelFilter;

/* Fails with SCOII_ERROR_INVALID. */
ScoiiLabelFilter *scoii_label_filter_new (const ScoiiSnapshot *snapshot, ScoiiTexts only,
                                          ScoiiTexts without, GError **error);
void scoii_label_filter_free (ScoiiLabelFilter *filter);

/* A ScoiiAllowFunc, whose @data is the filter. */
void scoii_label_filter_allow (const char *object, GArray *windows, gpointer data);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (ScoiiLabelFilter, scoii_label_filter_free)
