/* scoiid: the server. */
#include <locale.h>
#include <malloc.h>
#include <openssl/crypto.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "daemon/log.h"
#include "server/server.h"

#define EXIT_USAGE 2

static sigset_t awaited;

/* Runs before there are other threads, which inherit all this. */
static void
prepare_process (void)
{
  struct rlimit files;

  umask (S_IRWXG | S_IRWXO);
  (void)signal (SIGPIPE, SIG_IGN);
  (void)signal (SIGXFSZ, SIG_IGN);
  sigemptyset (&awaited);
  sigaddset (&awaited, SIGTERM);
  sigaddset (&awaited, SIGINT);
  sigaddset (&awaited, SIGHUP);
  pthread_sigmask (SIG_BLOCK, &awaited, NULL);

  /* GLib's pooled threads are not joined, so OpenSSL's clean-up at exit would race with theirs. */
  OPENSSL_init_crypto (OPENSSL_INIT_NO_ATEXIT, NULL);

  /* GLib keeps this from the first call, in a way that the thread sanitizer takes for a race. */
  (void)g_get_tmp_dir ();

  /* Each connection takes a descriptor. */
  if (getrlimit (RLIMIT_NOFILE, &files) == 0)
    setrlimit (RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });

  /* Memory freed in one of malloc's arenas is of no use to the others, so there are few. Large
   * blocks are reused, since mapping each afresh costs page faults. */
  mallopt (M_ARENA_MAX, (int)g_get_num_processors ());
  mallopt (M_MMAP_THRESHOLD, 8 << 20);
  mallopt (M_TRIM_THRESHOLD, 32 << 20);
}

/* Waits for a second, or for SIGHUP. Returns: FALSE if the server must stop. */
static gboolean
pause_briefly (void)
{
  int number = sigtimedwait (&awaited, NULL, &(struct timespec){ .tv_sec = 1 });

  return number != SIGTERM && number != SIGINT;
}

/* Waits for a store that is not up yet. Returns: (nullable): no error means "told to stop". */
static ScoiiService *
open_service (const ScoiiConfig *config, GError **error)
{
  do
    {
      g_autoptr (GError) failure = NULL;
      ScoiiService *service = scoii_service_open (config, &failure);

      if (service)
        return service;
      if (!g_error_matches (failure, SCOII_ERROR, SCOII_ERROR_UNAVAILABLE))
        {
          g_propagate_error (error, g_steal_pointer (&failure));
          return NULL;
        }
      g_warning ("waiting for the store: %s", failure->message);
    }
  while (pause_briefly ());
  return NULL;
}

static void
serve (const ScoiiConfig *config, GError **error)
{
  prepare_process ();

  g_autoptr (ScoiiService) service = open_service (config, error);
  g_autoptr (ScoiiServer) server = service ? scoii_server_start (config, service, error) : NULL;
  if (!server)
    return;
  while (pause_briefly ())
    scoii_server_tick (server);
  g_message ("stopping");
}

static void
print_schema (const ScoiiConfig *config, GError **error)
{
  g_autofree char *schema = scoii_store_schema (&config->store, error);

  if (schema)
    g_print ("%s\n", g_strchomp (schema));
}

int
main (G_GNUC_UNUSED int argc, char **argv)
{
  g_auto (ScoiiConfig) config = { 0 };
  g_autoptr (GError) error = NULL;

  (void)setlocale (LC_CTYPE, "");
  if (!scoii_config_read (&config, argv, &error)
      || !scoii_log_init (config.log_level, config.log_format, &error))
    {
      g_printerr ("scoiid: %s\n", error->message);
      return EXIT_USAGE;
    }

  if (config.version)
    g_print ("scoiid " SCOII_VERSION "\n");
  else if (config.print_schema)
    print_schema (&config, &error);
  else
    serve (&config, &error);

  if (error)
    scoii_log_fatal (error->message);
  return error ? EXIT_FAILURE : EXIT_SUCCESS;
}
