#!/usr/bin/env bash
# Usage: fuzz.sh ASSENT [EXAMPLES]. Runs schemathesis, from the venv TEST_SCHEMATHESIS, against that binary's API.
#
# Requests name providers and addresses, which the gateway then calls. So both run in a network namespace that holds
# only loopback, and without one this fails.
set -euo pipefail

if [ -z "${FUZZ_ISOLATED:-}" ]; then
    FUZZ_ISOLATED=1 exec unshare --map-root-user --net "$0" "$@"
fi
python="$TEST_SCHEMATHESIS/bin/python"
"$python" - <<'PYTHON'
import fcntl, socket, struct
assert [name for _, name in socket.if_nameindex()] == ["lo"], "there is a way out"
SIOCSIFFLAGS, IFF_UP = 0x8914, 1
fcntl.ioctl(socket.socket(), SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
PYTHON

assent="$(realpath "$1")" examples="${2:-10}" settings="$(realpath "$(dirname "$0")/schemathesis.toml")"
home="$(mktemp -d)"
trap 'jobs -p | xargs -r kill; wait; rm -rf "$home"' EXIT
cd "$home"
unset http_proxy https_proxy HTTP_PROXY HTTPS_PROXY
export ASSENT_DATA_DIR="$home/data" ASSENT_LIMITS__API_REQUESTS_PER_MINUTE=0
url=http://127.0.0.1:8080

{
    "$assent" org create acme
    "$assent" member add ana --role admin
    "$assent" member add bo
    "$assent" group set sre bo
    "$assent" channel add feed --name Feed
    "$assent" provider add openai-compatible --no-check --model m --set base_url=http://127.0.0.1:9/v1
} >/dev/null
"$assent" serve 2>serve.log &
curl --silent --fail --retry 30 --retry-all-errors --retry-delay 1 --output /dev/null "$url/readyz"

# A session that is both an admin's and the operator's reaches every operation.
link="$("$assent" login ana --operator | grep --only-matching '^http.*')"
curl --silent --fail --cookie-jar cookies --request POST "$link"
cookie="assent_session=$(awk '$6 == "assent_session" { print $7 }' cookies)"
csrf="$(curl --silent --fail --cookie "$cookie" "$url/agents" | sed -n 's/.*name="csrf" content="\([^"]*\)".*/\1/p')"

"$TEST_SCHEMATHESIS/bin/schemathesis" --config-file "$settings" run "$url/api/v1/openapi.json" \
    --max-examples "$examples" --header "Cookie: $cookie" --header "X-CSRF-Token: $csrf" ||
    { tail -n 40 serve.log && exit 1; }

# Had it removed or demoted its own member, all that followed would have been refused, and proved nothing.
curl --silent --fail --cookie "$cookie" --output /dev/null "$url/api/v1/members"
if grep panicked serve.log; then exit 1; fi
