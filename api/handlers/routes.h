#pragma once

#include "api/http/route.h"

extern const HttpRoutes API_ROUTES;
