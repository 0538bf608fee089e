/* The standard health service. The server is healthy while its store answers. */
#include "api/handlers/handlers.h"
#include "api/service.h"
#include "grpc/health/v1/health.pb-c.h"

typedef Grpc__Health__V1__HealthCheckRequest HealthRequest;
typedef Grpc__Health__V1__HealthCheckResponse HealthResponse;

#define STATUS(name) GRPC__HEALTH__V1__HEALTH_CHECK_RESPONSE__SERVING_STATUS__##name

static gboolean
is_known (const HealthRequest *request)
{
  return !*request->service || g_str_equal (request->service, SCOII_SERVICE_NAME);
}

static Grpc__Health__V1__HealthCheckResponse__ServingStatus
get_status (ScoiiCall *call)
{
  return scoii_scheduler_is_healthy (scoii_call_get_service (call)->scheduler)
             ? STATUS (SERVING)
             : STATUS (NOT_SERVING);
}

static gboolean
check (ScoiiCall *call, gconstpointer request, gpointer response, GError **error)
{
  ((HealthResponse *)response)->status = get_status (call);
  return is_known (request) || scoii_fail (error, SCOII_ERROR_NOT_FOUND, "no such service");
}

/* The call's state is the last reply. */
static gboolean
begin_watch (ScoiiCall *call, gconstpointer request, G_GNUC_UNUSED GError **error)
{
  HealthResponse *told = g_new (HealthResponse, 1);

  grpc__health__v1__health_check_response__init (told);
  told->status = is_known (request) ? get_status (call) : STATUS (SERVICE_UNKNOWN);
  scoii_call_set_state (call, told, g_free);
  scoii_call_send (call, told);
  return TRUE;
}

static gboolean
tell_change (ScoiiCall *call, G_GNUC_UNUSED GError **error)
{
  HealthResponse *told = scoii_call_get_state (call);

  if (told->status != STATUS (SERVICE_UNKNOWN) && told->status != get_status (call))
    {
      told->status = get_status (call);
      scoii_call_send (call, told);
    }
  return TRUE;
}

const ScoiiHandler scoii_handler_health_check = { .answer = check };
const ScoiiHandler scoii_handler_health_watch
    = { .receive = begin_watch, .produce = tell_change, .endless = TRUE };
