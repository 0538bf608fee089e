/* header.h: the names of a row's columns, what each name says, and which column plays a role. */
#pragma once

#include <glib.h>

typedef struct
{
  char *name; /* as in the file; the keys of JSON are joined by dots */
  int level;  /* how many lists of rows it is inside */
  int part;   /* the number that ends a name such as coordinates.1, or -1 */

  /* Forms to compare, in lower case and with no spaces or punctuation. For "at.Pos X (ft)": */
  char *whole; /* "atposxft" */
  char *stem;  /* "atposx" */
  char *leaf;  /* "posx", or NULL if the key is not inside another */

  char *unit; /* "ft", or NULL */
  char *zone; /* "UTC" for time_utc, "+02:00" for "Time (GMT+2)", "EST" for time_est; or NULL */
} ScoiiHeading;

/* @key is the end of @name: the part within the row's own item of a list. */
void scoii_heading_init (ScoiiHeading *column, const char *name, const char *key, int level);
void scoii_heading_clear (ScoiiHeading *column);

/* Whether a form of the name is among @words, which have a space between each. */
gboolean scoii_heading_is_among (const ScoiiHeading *column, const char *words);
/* Whether --map means the column by @name, which may leave out the numbers of lists. */
gboolean scoii_heading_is_called (const ScoiiHeading *column, const char *name);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (ScoiiHeading, scoii_heading_clear)

typedef struct
{
  ScoiiHeading *columns;
  int n_columns;
  gboolean per_row; /* other rows of the file may have other columns, as in JSON */
  char delimiter;   /* between fields, unless @per_row */
  char *line;       /* what must stand above a row that is saved, with its line end; may be "" */

  /* For whoever reads the rows: what it has worked out about these columns. */
  gpointer layout;
  GDestroyNotify free_layout;
} ScoiiHeader;

/* The caller initialises the columns. */
ScoiiHeader *scoii_header_new (int n_columns);
void scoii_header_free (ScoiiHeader *header);

/* Whether two names of columns or properties differ only in letter case, spaces and punctuation. */
gboolean scoii_same_name (const char *a, const char *b);

/* Gives columns their roles. A column has one role at most. */
typedef struct
{
  const ScoiiHeader *header;
  const char *const *roles; /* as --map spells them, and then NULL */
  int *of;                  /* each role's column, or -1 */
} ScoiiRoleSearch;

/* Finds the column that --map names, or numbers from 1. A header that is @per_row may lack it. */
gboolean scoii_role_find_mapped (const ScoiiRoleSearch *search, int role, const char *name,
                                 GError **error);
/* Finds the column with the role's own name, unless not @own, or else one of @usual. Fails where
 * two fit equally well. Does nothing if the role has its column. */
gboolean scoii_role_find_usual (const ScoiiRoleSearch *search, int role, gboolean own,
                                const char *usual, GError **error);
gboolean scoii_role_is_free (const ScoiiRoleSearch *search, int column);
/* Asks which of two columns has the role. Returns: FALSE. */
gboolean scoii_role_ask (const ScoiiRoleSearch *search, int role, int first, int second,
                         GError **error);

/* Sets @error, and lists the columns in it. Returns: FALSE. */
gboolean scoii_header_refuse (const ScoiiHeader *header, GError **error, const char *format, ...)
    G_GNUC_PRINTF (3, 4);
