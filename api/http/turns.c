#include "api/http/turns.h"

#include "api/http/reply.h"
#include "api/http/site.h"

#include <math.h>

bool request_take_turn(Request *request, TurnKind kind, Error *error) {
    if (request->has_turn[TURN_HEAVY] || request->has_turn[TURN_LONG_READ])
        return true;
    request_release_database(request);
    bool has_begun = request->reply->status != 0;
    double seconds = has_begun ? INFINITY : service_settings(request->service)->query_timeout_seconds;
    request->has_turn[kind] = gate_enter(&request->site->gates[kind], &request->task, seconds, error);
    return request->has_turn[kind];
}

void request_end_turn(Request *request, TurnKind kind) {
    if (request->has_turn[kind])
        gate_leave(&request->site->gates[kind]);
    request->has_turn[kind] = false;
}
