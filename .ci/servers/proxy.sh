# shellcheck shell=bash
# Unpacks Debian's tinyproxy, a real HTTP proxy, which the tests start themselves. Source it with TOOLS (a cache for
# installs) set.

proxy_home="$TOOLS/tinyproxy"
export TEST_TINYPROXY="$proxy_home/usr/bin/tinyproxy"

proxy_install() (
    set -e
    mkdir -p "$proxy_home"/{lists/partial,cache} && cd "$proxy_home"
    local apt=(apt-get -qq -o APT::Sandbox::User="$(id -un)" -o Dir::State::lists="$PWD/lists" -o Dir::Cache="$PWD/cache")
    "${apt[@]}" update && "${apt[@]}" download tinyproxy-bin && dpkg -x tinyproxy-bin_*.deb . && rm -rf lists cache
)
[ -x "$TEST_TINYPROXY" ] || proxy_install || return 1
