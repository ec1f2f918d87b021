/* Costly requests take turns, so that cheap ones always find a core and a connection. */
#pragma once

#include "api/http/request.h"

/* Gives back the request's connection and waits its turn. After the query timeout that fails with `busy`,
 * unless the reply has begun. A request that has one turn needs no other. Ending one that it lacks is safe.
 */
MUST_USE bool request_take_turn(Request *request, TurnKind kind, Error *error);
void request_end_turn(Request *request, TurnKind kind);
