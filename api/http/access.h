/* Who may call: bearer tokens, the Host and Origin checks that stand in for them, and CORS. */
#pragma once

#include "api/http/request.h"

bool access_has_tokens(const Settings *settings);

/* An IPv4 or IPv6 address in digits, without brackets. */
bool is_loopback_address(const char *address);

/* With no tokens set, keeps web pages out: those of other sites, and those whose name was pointed at us. */
MUST_USE bool access_check_site(const Request *request, Error *error);

/* Also sets the request's `access`, which is full when no tokens are set. */
MUST_USE bool access_check_token(Request *request, AccessLevel needed, Error *error);

bool access_is_preflight(const Request *request, const char *method);

/* The handler for a preflight, on any path. */
Handler handle_preflight;

/* For every reply, problems included. */
void access_add_cors_headers(Request *request);
