# shellcheck shell=bash
# Starts Gitea, a real forge, on loopback with one admin, `ana`, and her token. Its webhooks may call loopback. Source
# it with TOOLS (a cache for installs) and RUN (a fresh folder) set.

gitea_version=1.25.5
gitea_env="$TOOLS/gitea-$gitea_version"
gitea_run="$RUN/gitea"
export TEST_GITEA_URL="http://127.0.0.1:${GITEA_PORT:=13000}"

if [ ! -e "$gitea_env/installed" ]; then
    rm -rf "$gitea_env"
    micromamba create --yes --quiet --prefix "$gitea_env" --channel conda-forge "gitea=$gitea_version" &&
        touch "$gitea_env/installed" || return 1
fi

mkdir -p "$gitea_run"
cat >"$gitea_run/app.ini" <<INI
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = $GITEA_PORT
ROOT_URL = $TEST_GITEA_URL/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
[webhook]
ALLOWED_HOST_LIST = loopback
INI

# Gitea refuses to run as root.
gitea=(env -i -C "$gitea_run" HOME="$gitea_run" PATH="$gitea_env/bin:/usr/bin:/bin")
if [ "$(id -u)" = 0 ]; then
    chmod o+x "$RUN"
    chown -R nobody "$gitea_run"
    gitea+=(USER=nobody setpriv --reuid=nobody --regid=nogroup --clear-groups)
else
    gitea+=(USER="$(id -un)")
fi
gitea+=(gitea --work-path "$gitea_run" --config "$gitea_run/app.ini")

{
    "${gitea[@]}" migrate &&
        "${gitea[@]}" admin user create --admin --username ana --email ana@example.org --random-password \
            --must-change-password=false
} >"$RUN/gitea.log" 2>&1 || { tail -n 20 "$RUN/gitea.log" >&2 && return 1; }
TEST_GITEA_TOKEN=$("${gitea[@]}" admin user generate-access-token --username ana --scopes all --raw) || return 1
export TEST_GITEA_TOKEN

"${gitea[@]}" web >>"$RUN/gitea.log" 2>&1 &
curl --silent --fail --noproxy '*' --retry 120 --retry-delay 1 --retry-connrefused --output /dev/null \
    "$TEST_GITEA_URL/api/healthz" || { tail -n 20 "$RUN/gitea.log" >&2 && return 1; }
