#include "api/http/listener.h"

#include "api/http/access.h"

#include <errno.h>
#include <netdb.h>
#include <stdlib.h>
#include <unistd.h>

static bool check_exposure(const Settings *settings, const struct addrinfo *address, Error *error) {
    char host[NI_MAXHOST] = "";
    getnameinfo(address->ai_addr, address->ai_addrlen, host, sizeof host, NULL, 0, NI_NUMERICHOST);
    if (access_has_tokens(settings) || settings->is_insecure || is_loopback_address(host))
        return true;
    error_set(error, ERROR_FORBIDDEN, "cannot listen on \"%s\" without a token", settings->listen);
    error_hint(error, "Set ESPALIER_TOKENS, or pass --insecure to let anyone who can connect use the API.");
    return false;
}

static bool bind_address(Listener *listener, const Settings *settings, struct addrinfo *address,
                         Error *error) {
    int descriptor = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0), on = 1;
    if (descriptor < 0 || setsockopt(descriptor, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
        bind(descriptor, address->ai_addr, address->ai_addrlen) != 0 || listen(descriptor, SOMAXCONN) != 0 ||
        getsockname(descriptor, address->ai_addr, &address->ai_addrlen) != 0) {
        error_set(error, ERROR_INTERNAL, "could not listen on \"%s\": %s", settings->listen, strerror(errno));
        error_hint(error, "Choose another address or port with --listen.");
        if (descriptor >= 0)
            close(descriptor);
        return false;
    }
    char port[NI_MAXSERV] = "";
    getnameinfo(address->ai_addr, address->ai_addrlen, NULL, 0, port, sizeof port, NI_NUMERICSERV);
    *listener = (Listener){descriptor, (unsigned)strtoul(port, NULL, 10)};
    return true;
}

bool listener_open(Listener *listener, const Settings *settings, Error *error) {
    char port[NI_MAXSERV];
    snprintf(port, sizeof port, "%u", settings->listen_port);
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_PASSIVE | AI_NUMERICSERV}, *found;
    int failure = getaddrinfo(settings->listen_host, port, &hints, &found);
    if (failure)
        return FAIL(error, ERROR_INTERNAL, "could not listen on \"%s\": %s", settings->listen,
                    gai_strerror(failure));
    bool is_open = check_exposure(settings, found, error) && bind_address(listener, settings, found, error);
    freeaddrinfo(found);
    return is_open;
}
