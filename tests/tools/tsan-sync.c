/* GLib and gRPC are not built with ThreadSanitizer and lock with futexes, so the sanitizer cannot
 * see their synchronisation. The linker sends our calls through these, which declare it. */
#include <glib.h>
#include <grpc/grpc.h>
#include <sanitizer/tsan_interface.h>

#define WRAP(Type, name, ...)                                                                      \
  Type __real_##name (__VA_ARGS__);                                                                \
  Type __wrap_##name (__VA_ARGS__)

WRAP (void, g_mutex_lock, GMutex *mutex)
{
  __real_g_mutex_lock (mutex);
  __tsan_acquire (mutex);
}

WRAP (void, g_mutex_unlock, GMutex *mutex)
{
  __tsan_release (mutex);
  __real_g_mutex_unlock (mutex);
}

WRAP (void, g_cond_wait, GCond *cond, GMutex *mutex)
{
  __tsan_release (mutex);
  __real_g_cond_wait (cond, mutex);
  __tsan_acquire (mutex);
}

WRAP (gboolean, g_cond_wait_until, GCond *cond, GMutex *mutex, gint64 end)
{
  __tsan_release (mutex);
  gboolean signalled = __real_g_cond_wait_until (cond, mutex, end);
  __tsan_acquire (mutex);
  return signalled;
}

WRAP (void, g_async_queue_push, GAsyncQueue *queue, gpointer data)
{
  __tsan_release (queue);
  __real_g_async_queue_push (queue, data);
}

WRAP (gpointer, g_async_queue_pop, GAsyncQueue *queue)
{
  gpointer data = __real_g_async_queue_pop (queue);

  __tsan_acquire (queue);
  return data;
}

static void
run_task (gpointer data, gpointer func)
{
  __tsan_acquire (data);
  ((GFunc)func) (data, NULL);
}

WRAP (GThreadPool *, g_thread_pool_new, GFunc func, gpointer user_data, gint n_threads,
      gboolean exclusive, GError **error)
{
  g_assert (!user_data);
  return __real_g_thread_pool_new (run_task, (gpointer)func, n_threads, exclusive, error);
}

WRAP (gboolean, g_thread_pool_push, GThreadPool *pool, gpointer data, GError **error)
{
  __tsan_release (data);
  return __real_g_thread_pool_push (pool, data, error);
}

WRAP (grpc_call_error, grpc_call_start_batch, grpc_call *call, const grpc_op *ops, size_t n_ops,
      void *tag, void *reserved)
{
  __tsan_release (tag);
  return __real_grpc_call_start_batch (call, ops, n_ops, tag, reserved);
}

WRAP (grpc_call_error, grpc_server_request_call, grpc_server *server, grpc_call **call,
      grpc_call_details *details, grpc_metadata_array *metadata, grpc_completion_queue *bound,
      grpc_completion_queue *notified, void *tag)
{
  __tsan_release (tag);
  return __real_grpc_server_request_call (server, call, details, metadata, bound, notified, tag);
}

WRAP (void, grpc_server_shutdown_and_notify, grpc_server *server, grpc_completion_queue *queue,
      void *tag)
{
  __tsan_release (tag);
  __real_grpc_server_shutdown_and_notify (server, queue, tag);
}

WRAP (grpc_event, grpc_completion_queue_next, grpc_completion_queue *queue, gpr_timespec deadline,
      void *reserved)
{
  grpc_event event = __real_grpc_completion_queue_next (queue, deadline, reserved);

  if (event.type == GRPC_OP_COMPLETE)
    __tsan_acquire (event.tag);
  return event;
}

/* Whoever drops the last reference comes after all who held one. The lock is of a kind that the
 * sanitizer cannot see, and keeps each declaration next to its count. */
static GMutex dropping;
static _Thread_local guint depth;

static void
begin_drop (gpointer object)
{
  if (depth++ == 0)
    __real_g_mutex_lock (&dropping);
  __tsan_acquire (object);
  __tsan_release (object);
}

static void
end_drop (void)
{
  if (--depth == 0)
    __real_g_mutex_unlock (&dropping);
}

WRAP (void, g_atomic_rc_box_release_full, gpointer box, GDestroyNotify clear)
{
  begin_drop (box);
  __real_g_atomic_rc_box_release_full (box, clear);
  end_drop ();
}

WRAP (void, g_hash_table_unref, GHashTable *table)
{
  begin_drop (table);
  __real_g_hash_table_unref (table);
  end_drop ();
}
