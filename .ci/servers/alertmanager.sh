# shellcheck shell=bash
# Unpacks Debian's Prometheus Alertmanager, which the tests start themselves. Source it with TOOLS (a cache for installs)
# set.

export TEST_ALERTMANAGER="$TOOLS/alertmanager"

alertmanager_install() (
    set -e
    mkdir -p "$TEST_ALERTMANAGER"/{lists/partial,cache} && cd "$TEST_ALERTMANAGER"
    local apt=(apt-get -qq -o APT::Sandbox::User="$(id -un)" -o Dir::State::lists="$PWD/lists" -o Dir::Cache="$PWD/cache")
    "${apt[@]}" update && "${apt[@]}" download prometheus-alertmanager && dpkg -x prometheus-alertmanager_*.deb .
    # Debian's build reads its templates from /usr/share. A path of the same length makes that relative to this folder.
    LC_ALL=C sed -i 's|/usr/share/prometheus/|usr//share/prometheus/|g' usr/bin/prometheus-alertmanager
    rm -rf lists cache && touch installed
)
[ -e "$TEST_ALERTMANAGER/installed" ] || alertmanager_install || return 1
