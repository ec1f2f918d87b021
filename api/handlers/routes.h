#pragma once

#include "api/http/route.h"

extern const Routes API_ROUTES;
