/* libmicrohttpd's callbacks for a request, with the Site as their context. */
#pragma once

#include <microhttpd.h>

enum MHD_Result exchange_advance(void *site, struct MHD_Connection *connection, const char *target,
                                 const char *method, const char *version, const char *bytes, size_t *length,
                                 void **state);
void exchange_end(void *site, struct MHD_Connection *connection, void **state,
                  enum MHD_RequestTerminationCode reason);
