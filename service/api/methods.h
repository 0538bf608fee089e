/* methods.h: every method that the server answers, and who may call it. */
#pragma once

#include "rpc/method.h"

/* It ends with a method that has no name. */
extern const ScoiiMethod scoii_methods[];
