#!/usr/bin/env bash
# Runs every test against throwaway PostgreSQL and MariaDB servers on loopback.
set -euo pipefail
cd "$(dirname "$0")/.."

usage() {
    cat <<'END'
Usage: tests/run.sh [--newest] [--packages | ARGUMENTS FOR cargo test]

  --newest   Use MySQL and the newest PostgreSQL from conda-forge (needs micromamba).
  --packages Test only the Python and npm packages. With other arguments, they are left out.

To use servers of your own, set SEEDBED_TEST_POSTGRES and SEEDBED_TEST_MYSQL to administrators' URLs,
and SEEDBED_TEST_ROOT_CERT to the root certificate of both, if they have TLS.
END
}

newest=false
case ${1:-} in
    -h | --help) usage && exit ;;
    --newest) newest=true && shift ;;
esac

# shellcheck source=tests/servers.sh
source tests/servers.sh
# shellcheck source=tests/packages.sh
source tests/packages.sh

packages=(pgbouncer openssl chromium sqlite3 mariadb-client postgresql-client)
if ! $newest; then
    [[ -n ${SEEDBED_TEST_POSTGRES:-} ]] || packages+=(postgresql)
    [[ -n ${SEEDBED_TEST_MYSQL:-} ]] || packages+=(mariadb-server)
fi
install_missing "${packages[@]}"
if $newest; then
    use_conda_servers
fi

skipped=()
if [[ -z ${SEEDBED_TEST_POSTGRES:-}${SEEDBED_TEST_MYSQL:-} ]]; then
    export SEEDBED_TEST_ROOT_CERT=$scratch/root.crt
elif [[ -z ${SEEDBED_TEST_ROOT_CERT:-} ]]; then
    echo "Not running the TLS test: SEEDBED_TEST_ROOT_CERT is not set." >&2
    skipped+=(--skip private_root_certificate)
fi
make_certificates
if [[ -z ${SEEDBED_TEST_POSTGRES:-} ]]; then
    start_postgres
    start_standby
elif [[ -z ${SEEDBED_TEST_PRIMARY:-} || -z ${SEEDBED_TEST_STANDBY:-} ]]; then
    echo "Not running the standby tests: SEEDBED_TEST_PRIMARY or SEEDBED_TEST_STANDBY is not set." >&2
    skipped+=(--skip hot_standby)
fi
[[ -n ${SEEDBED_TEST_MYSQL:-} ]] || start_mysql

[[ $* == --packages ]] || cargo test --locked "$@" ${skipped[@]+-- "${skipped[@]}"}
[[ -n $* && $* != --packages ]] || test_packages
