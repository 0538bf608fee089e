/* layers.h: writes the layers of a plan, as convert.h describes them. */
#pragma once

#include <jansson.h>

#include "convert/convert.h"

/* @members: (transfer full): those of the layer but for its features. */
void scoii_layers_begin (json_t *members);
/* @geometry: (nullable). @properties: (transfer full). */
void scoii_layers_add (OGRGeometryH geometry, json_t *properties);
void scoii_layers_finish (void);
