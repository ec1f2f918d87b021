# What the scripts share. Sourced from the repository's root.
# shellcheck shell=bash disable=SC2034

BUILD_PACKAGES=(gcc libc6-dev cmake ninja-build pkgconf libcurl4-openssl-dev libexpat1-dev libjansson-dev
    libmicrohttpd-dev libpcre2-dev libpq-dev libsodium-dev libssl-dev libutf8proc-dev
    libxxhash-dev libzip-dev zlib1g-dev)
RUN_PACKAGES=(postgresql curl)
TEST_PACKAGES=(chromium firefox-esr libcriterion-dev nginx-light openssl pgbouncer procps python3
    python3-jsonschema python3-openpyxl python3-psycopg2 python3-pytest python3-pytest-xdist python3-yaml)

# Debian's Python, which sees Debian's modules whatever else is on PATH.
PYTHON=/usr/bin/python3

install_packages() {
    local missing=() package as_root=()
    for package in "$@"; do
        [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    [ "$(id -u)" -eq 0 ] || as_root=(sudo)
    echo "Installing ${missing[*]}" >&2
    "${as_root[@]}" apt-get update -qq >&2
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends \
        "${missing[@]}" >&2
}

# configure FOLDER [CMAKE OPTION...]
configure() {
    cmake -S . -B "$1" -G Ninja --log-level=WARNING "${@:2}" >/dev/null
}

configure_tests() {
    configure build/test -DCMAKE_BUILD_TYPE=Debug -DESPALIER_TESTS=ON -DESPALIER_SANITIZE=address,undefined
}

install_node_modules() {
    command -v npm >/dev/null || install_packages nodejs npm
    [ node_modules/.package-lock.json -nt package-lock.json ] || npm ci --ignore-scripts --no-audit --no-fund --silent
}
