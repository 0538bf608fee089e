/* command.h: what a command is, and what it runs with. A command is a file that defines
 * scoii_command_NAME, and a word in list.c. Its help, manual page and shell completion all come
 * from its ScoiiCommand. The commands are in four folders:
 *
 *   files/      read plans, fixes and labels from files, or write them to files
 *   questions/  ask the server and print a table
 *   pictures/   draw a map or a report
 *   admin/      look after a site */
#pragma once

#include <inttypes.h>

#include "lib/client.h"
#include "readers/site-units.h"
#include "text/say.h"
#include "text/table.h"

/* The shared options that a command takes, besides those of the connection. */
typedef enum
{
  SCOII_TAKES_WINDOW = 1 << 0,   /* --from, --to */
  SCOII_TAKES_SETTINGS = 1 << 1, /* the stop rule: --max-gap, --accuracy and so on */
  SCOII_TAKES_CELLS = 1 << 2,    /* --cell */
  SCOII_TAKES_LABELS = 1 << 3,   /* --only, --without */
  SCOII_TAKES_GROUPS = 1 << 4,   /* --layer, --group-by */
  SCOII_TAKES_EXPLAIN = 1 << 5,  /* --explain */
  SCOII_TAKES_YES = 1 << 6,      /* --yes */
  SCOII_OWN_FORMAT = 1 << 7,     /* the command has a --format of its own */
  SCOII_ANY_ZONE = 1 << 8,       /* it works in UTC on a site whose zone this machine lacks */
  SCOII_TAKES_SITES = 1 << 9,    /* SITE may be a pattern, and it is run for each: see sites.h */

  /* What every question about a span of time takes. */
  SCOII_TAKES_QUERY = SCOII_TAKES_WINDOW | SCOII_TAKES_SETTINGS | SCOII_TAKES_LABELS
                      | SCOII_TAKES_GROUPS | SCOII_TAKES_EXPLAIN | SCOII_TAKES_SITES,
} ScoiiTakes;

/* The shared options as they were given, or NULL. */
typedef struct
{
  char *from, *to;
  char *max_gap, *jitter, *min_dwell, *accuracy, *delay, *inside_bias;
  char **cells, **only, **without;
  char *layer, *group_by;
  gboolean explain, yes;
  char *format, *columns, *sort, *top;
  char *server, *token_file, *ca_file, *certificate_file, *key_file, *timeout;
  gboolean tls, help;
} ScoiiSharedOptions;

extern ScoiiSharedOptions scoii_shared;

typedef struct ScoiiAhead ScoiiAhead;

typedef struct
{
  char **arguments; /* as many as the command allows, then NULL */
  int n_arguments;
  ScoiiFormat format;
  ScoiiClient *client; /* connects on the first call */
  gint64 timeout;      /* --timeout in milliseconds, or 0 */

  guint64 top;         /* --top, or 0 */
  gint64 now;          /* when the command began, in Unix milliseconds */
  ScoiiTable **shared; /* while it runs for each of many sites, their one table; or else NULL */
  ScoiiAhead *ahead;   /* likewise; and it is then given its site, which it need not ask for */

  /* The shared options, ready to be put in a request. */
  Scoii__V1__QueryOptions *options; /* neither it nor its settings is NULL */
  char **cells;
  gsize n_cells;

  /* After scoii_context_load_site: the site that the first argument names, and its zone. */
  const Scoii__V1__Site *site;
  gboolean any_zone; /* SCOII_ANY_ZONE, and no --from or --to to read */
  gboolean zone_lacking;
  GTimeZone *zone; /* UTC until then */
  ScoiiSiteUnits units;
  Scoii__V1__Window *window; /* --from and --to, read in that zone; a missing bound is NULL */
} ScoiiContext;

typedef struct
{
  const char *name;
  /* The arguments, which also say how many there may be: "SITE OBJECT", "[SITE]", "SITE FILE...".
   */
  const char *usage;
  const char *summary;     /* one line, with no full stop */
  const char *description; /* paragraphs with a blank line between, to be wrapped */
  const char *examples;    /* whole command lines */
  /* Its own options, or NULL. Text is G_OPTION_ARG_STRING, and a path G_OPTION_ARG_FILENAME.
   * A value described as "a|b|c" is completed by the shell. */
  const GOptionEntry *options;
  ScoiiTakes takes;
  /* After FALSE, main prints @error if it is set, and exits with 1. */
  gboolean (*run) (ScoiiContext *context, GError **error);
} ScoiiCommand;

/* In the order of the help, then NULL. */
extern const ScoiiCommand *const scoii_commands[];
/* Those that only read, and whose first argument is a site. The gateway gives each a URL. */
extern const ScoiiCommand *const scoii_questions[];

/* Fills @context from the options that were parsed. Clear it afterwards, even if this fails. */
gboolean scoii_context_init (ScoiiContext *context, const ScoiiCommand *command, char **arguments,
                             GError **error);
/* Completes the output of a command that has succeeded. */
gboolean scoii_context_finish (GError **error);
void scoii_context_clear (ScoiiContext *context);

/* Fetches the site. If there is none, the error is GRPC_STATUS_NOT_FOUND in SCOII_RPC_ERROR. */
gboolean scoii_context_load_site (ScoiiContext *context, GError **error);
/* Likewise, with the site's status. */
gboolean scoii_context_load_status (ScoiiContext *context, GError **error);

/* Returns: "metres", "lonlat", a code such as "EPSG:2263", or "projected" if that has no code. */
const char *scoii_site_coordinates (const Scoii__V1__Site *site);

/* Returns: (transfer full): a table on standard output, in the format and zone of @context. */
ScoiiTable *scoii_context_table (const ScoiiContext *context, const char *columns);
/* Likewise, but for a screen's sake an aligned table has only the @brief columns, which have a
 * comma between each, unless the user chose others. */
ScoiiTable *scoii_context_brief_table (const ScoiiContext *context, const char *columns,
                                       const char *brief);
/* Sorts @table by @columns, if it is for people or has a top, unless the user chose an order. */
void scoii_context_rank (const ScoiiContext *context, ScoiiTable *table, const char *columns);
/* Gives @table a time, or a blank for NULL. */
void scoii_table_timestamp (ScoiiTable *table, const Google__Protobuf__Timestamp *time);

/* Whether the positions of the loaded site are in degrees, and the decimals of a whole unit. */
gboolean scoii_context_is_lonlat (const ScoiiContext *context);
int scoii_context_decimals (const ScoiiContext *context);

/* Reads the @text of @option into @storage, and points @field at that. Does nothing if @text is
 * NULL. */
gboolean scoii_option_time (const ScoiiContext *context, const char *option, const char *text,
                            Google__Protobuf__Timestamp *storage,
                            Google__Protobuf__Timestamp **field, GError **error);
gboolean scoii_option_duration (const char *option, const char *text,
                                Google__Protobuf__Duration *storage,
                                Google__Protobuf__Duration **field, GError **error);
/* Likewise for --every, which sets the field every or the field calendar of @request. */
gboolean scoii_option_every (const char *text, Google__Protobuf__Duration *storage,
                             gpointer request, GError **error);
/* Reads @n finite numbers with a comma between each. @form, such as "X,Y", is for the error. */
gboolean scoii_option_numbers (const char *option, const char *text, const char *form,
                               double *numbers, guint n, GError **error);

/* Says what is about to be destroyed, and succeeds if the user agrees or gave --yes. */
gboolean scoii_confirm (GError **error, const char *format, ...) G_GNUC_PRINTF (2, 3);

/* Returns: where @message keeps the field @name, or NULL if it has none. */
gpointer scoii_find_field (gconstpointer message, const char *name);

/* How many values a repeated option was given. @values may be NULL. */
gsize scoii_count_values (char **values);

/* Finds @value among @choices, as in "a|b|c". The error names @option. Returns: the index, or -1.
 */
int scoii_choose (const char *option, const char *value, const char *choices, GError **error);

/* Sends standard output to the file @path, unless that is NULL or "-". It is written as
 * text/output.h says, compressed if its name ends in .gz, and gets its name when the command
 * succeeds. */
gboolean scoii_redirect_output (const char *path, GError **error);
