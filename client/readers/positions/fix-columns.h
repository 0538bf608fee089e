/* fix-columns.h: which column of a reader holds each part of a fix. */
#pragma once

#include "readers/rows/row-reader.h"

typedef enum
{
  SCOII_ROLE_OBJECT,
  SCOII_ROLE_DATE,
  SCOII_ROLE_TIME,
  SCOII_ROLE_FLOOR,
  SCOII_ROLE_X,
  SCOII_ROLE_Y,
  SCOII_ROLE_CELL,
  SCOII_N_ROLES,
} ScoiiRole;

/* As --map spells them, and then NULL. */
extern const char *const scoii_role_names[SCOII_N_ROLES + 1];

/* What the user and the site say about the columns. */
typedef struct
{
  char *mapped[SCOII_N_ROLES]; /* a column's name, "" for none, or NULL to find it */
  gboolean lonlat;             /* the site is in degrees */
  gboolean needs_object;       /* the site has a plan, so that stops matter */
  gboolean needs_floor;        /* the plan has several floors */
} ScoiiColumnRules;

typedef struct
{
  int of[SCOII_N_ROLES]; /* -1 for none */
} ScoiiFixColumns;

/* Returns: (transfer container): every name that may be looked for, for scoii_row_reader_open(). */
const char **scoii_fix_columns_list_names (const ScoiiColumnRules *rules);

/* Where two columns could fit, or none, the error lists the header and the --map to give. */
gboolean scoii_fix_columns_find (ScoiiFixColumns *columns, const ScoiiRowReader *reader,
                                 const ScoiiColumnRules *rules, GError **error);

/* Whether @column (nullable) is a usual name for a longitude. */
gboolean scoii_is_longitude (const char *column);
