#include "daemon/config.h"

#define DEFAULT_LISTEN "127.0.0.1:7411"
#define DEFAULT_MEMORY "1G"
#define LEAST_MEMORY ((guint64)256 << 20)
#define SECTION "scoiid"

static const char summary[]
    = "Serves scoii, a database for indoor movement, over gRPC. It keeps its data in a folder,\n"
      "or in HBase.";
static const char examples[]
    = "Examples:\n"
      "  scoiid --data /var/lib/scoii\n"
      "  scoiid --hbase gateway1:9090,gateway2:9090 --table venues:scoii\n"
      "  scoiid --listen 0.0.0.0:7411 --tls-cert cert.pem --tls-key key.pem --tokens tokens.conf\n";

/* Every value is taken as bytes, as a file name is, so that the locale plays no part. */
#define TEXT(name, member, value, help)                                                            \
  ((GOptionEntry){ name, 0, 0, G_OPTION_ARG_FILENAME, &config->member, help, value })
#define FLAG(name, member, help)                                                                   \
  ((GOptionEntry){ name, 0, 0, G_OPTION_ARG_NONE, &config->member, help, NULL })

/* Returns: (transfer full) (element-type GOptionEntry): the options that a file may hold too. */
static GArray *
list_settings (ScoiiConfig *config)
{
  const GOptionEntry own[] = {
    TEXT ("listen", listen, "HOST:PORT", "Serve here (default " DEFAULT_LISTEN ")"),
    TEXT ("tls-cert", tls_cert, "FILE", "Serve TLS with this PEM certificate chain"),
    TEXT ("tls-key", tls_key, "FILE", "The certificate's PEM key"),
    TEXT ("tls-client-ca", tls_client_ca, "FILE", "Require client certificates signed by this CA"),
    TEXT ("tokens", tokens, "FILE", "Require one of the bearer tokens in this file"),
    FLAG ("insecure", insecure, "Serve beyond loopback without TLS or authentication"),
    TEXT ("pseudonym-key", pseudonym_key, "FILE", "The key for sites that store pseudonyms"),
    TEXT ("memory", memory, "SIZE", "The memory budget, as in 512M (default " DEFAULT_MEMORY ")"),
    TEXT ("metrics", metrics, "HOST:PORT", "Serve Prometheus metrics here, at /metrics"),
    FLAG ("insecure-metrics", insecure_metrics, "Serve the metrics beyond loopback"),
    TEXT ("log-level", log_level, "LEVEL", "debug, info (default), warning or error"),
    TEXT ("log-format", log_format, "FORMAT", "text (default) or json"),
  };
  g_autofree GOptionEntry *of_store = scoii_store_options_entries (&config->store);
  GArray *entries = g_array_new (TRUE, TRUE, sizeof (GOptionEntry));

  for (const GOptionEntry *entry = of_store; entry->long_name; entry++)
    g_array_append_vals (entries, entry, 1);
  return g_array_append_vals (entries, own, G_N_ELEMENTS (own));
}

static gboolean
read_arguments (ScoiiConfig *config, const GArray *settings, char **argv, GError **error)
{
  const GOptionEntry actions[] = {
    TEXT ("config", config, "FILE", "Read options from this file; the command line comes first"),
    FLAG ("print-schema", print_schema, "Print the HBase shell commands that make the table"),
    FLAG ("version", version, "Print the version"),
    G_OPTION_ENTRY_NULL,
  };
  g_autoptr (GOptionContext) context = g_option_context_new (NULL);
  g_auto (GStrv) arguments = g_strdupv (argv);

  g_option_context_set_summary (context, summary);
  g_option_context_set_description (context, examples);
  g_option_context_add_main_entries (context, (GOptionEntry *)settings->data, NULL);
  g_option_context_add_main_entries (context, actions, NULL);
  if (!g_option_context_parse_strv (context, &arguments, error))
    return FALSE;
  return !arguments[1]
         || scoii_fail (error, SCOII_ERROR_INVALID, "\"%s\" is not an option: see scoiid --help",
                        arguments[1]);
}

/* Sets an option that the command line left alone. */
static gboolean
read_setting (const GOptionEntry *entry, const char *value, GError **error)
{
  gint *number = entry->arg_data;
  char **text = entry->arg_data;
  gint64 parsed;

  if (entry->arg == G_OPTION_ARG_NONE)
    {
      if (!g_str_equal (value, "true") && !g_str_equal (value, "false"))
        return scoii_fail (error, SCOII_ERROR_INVALID, "\"%s\" is not true or false", value);
      *number |= g_str_equal (value, "true");
    }
  else if (entry->arg == G_OPTION_ARG_INT)
    {
      if (!g_ascii_string_to_signed (value, 10, 0, G_MAXINT, &parsed, error))
        return FALSE;
      *number = *number ? *number : (gint)parsed;
    }
  else if (!*text && *value)
    *text = g_strdup (value);
  return TRUE;
}

static gboolean
read_file (const char *path, const GArray *settings, GError **error)
{
  g_autoptr (GKeyFile) file = g_key_file_new ();
  gsize n_sections;

  if (!g_key_file_load_from_file (file, path, G_KEY_FILE_NONE, error))
    return FALSE;
  g_strfreev (g_key_file_get_groups (file, &n_sections));
  if (n_sections != 1 || !g_key_file_has_group (file, SECTION))
    return scoii_fail (error, SCOII_ERROR_INVALID, "expected the one section [" SECTION "]");

  g_auto (GStrv) keys = g_key_file_get_keys (file, SECTION, NULL, NULL);
  for (GStrv key = keys; *key; key++)
    {
      g_autofree char *value = g_key_file_get_value (file, SECTION, *key, NULL);
      const GOptionEntry *entry = (GOptionEntry *)settings->data;

      while (entry->long_name && !g_str_equal (entry->long_name, *key))
        entry++;
      if (!entry->long_name)
        return scoii_fail (error, SCOII_ERROR_INVALID, "\"%s\" is not an option", *key);
      if (!read_setting (entry, g_strstrip (value), error))
        {
          g_prefix_error (error, "%s: ", *key);
          return FALSE;
        }
    }
  return TRUE;
}

static gboolean
read_memory (ScoiiConfig *config, GError **error)
{
  const char *text = config->memory ? config->memory : DEFAULT_MEMORY;
  double size = g_ascii_strtod (text, NULL) * (strpbrk (text, "Gg") ? 1 << 30 : 1 << 20);

  if (!g_regex_match_simple ("^\\d{1,7}(\\.\\d+)? ?[MG](i?B)?$", text, G_REGEX_CASELESS, 0)
      || size < LEAST_MEMORY)
    return scoii_fail (error, SCOII_ERROR_INVALID,
                       "--memory: \"%s\" is not a size of at least 256M, such as 512M or 4G", text);
  config->memory_bytes = (gsize)size;
  return TRUE;
}

static gboolean
read_addresses (ScoiiConfig *config, GError **error)
{
  config->listen_address
      = scoii_address_parse (config->listen ? config->listen : DEFAULT_LISTEN, error);
  if (!config->listen_address)
    {
      g_prefix_error (error, "--listen: ");
      return FALSE;
    }
  if (config->metrics && !(config->metrics_address = scoii_address_parse (config->metrics, error)))
    {
      g_prefix_error (error, "--metrics: ");
      return FALSE;
    }
  return TRUE;
}

static gboolean
check_safety (const ScoiiConfig *config, GError **error)
{
  gboolean locked = config->tls_cert && (config->tokens || config->tls_client_ca);

  if (!config->tls_cert != !config->tls_key || (config->tls_client_ca && !config->tls_cert))
    return scoii_fail (error, SCOII_ERROR_INVALID, "TLS needs both --tls-cert and --tls-key");
  if (config->insecure)
    return TRUE;
  if (!locked && !scoii_address_is_loopback (config->listen_address))
    return scoii_fail (error, SCOII_ERROR_PRECONDITION,
                       "%s is not a loopback address, so it needs TLS (--tls-cert and --tls-key) "
                       "and authentication (--tokens or --tls-client-ca), or else --insecure",
                       config->listen);
  if (config->metrics && !config->insecure_metrics
      && !scoii_address_is_loopback (config->metrics_address))
    return scoii_fail (error, SCOII_ERROR_PRECONDITION,
                       "the metrics are plain HTTP and %s is not a loopback address, so it needs "
                       "--insecure-metrics",
                       config->metrics);
  return TRUE;
}

gboolean
scoii_config_read (ScoiiConfig *config, char **argv, GError **error)
{
  g_autoptr (GArray) settings = list_settings (config);

  if (!read_arguments (config, settings, argv, error))
    return FALSE;
  if (config->config && !read_file (config->config, settings, error))
    {
      g_prefix_error (error, "%s: ", config->config);
      return FALSE;
    }
  return read_memory (config, error) && read_addresses (config, error)
         && check_safety (config, error);
}

void
scoii_config_clear (ScoiiConfig *config)
{
  char *texts[]
      = { config->config,        config->listen,    config->metrics,   config->memory,
          config->tls_cert,      config->tls_key,   config->tokens,    config->tls_client_ca,
          config->pseudonym_key, config->log_level, config->log_format };

  for (gsize i = 0; i < G_N_ELEMENTS (texts); i++)
    g_free (texts[i]);
  g_clear_object (&config->listen_address);
  g_clear_object (&config->metrics_address);
  scoii_store_options_clear (&config->store);
}
