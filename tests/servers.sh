# shellcheck shell=bash
# Installing, starting and stopping the test servers. Sourced by run.sh and by the benchmarks.

scratch=$(mktemp -d)
chmod 755 "$scratch"
servers=()

stop_servers() {
    for pid in ${servers[@]+"${servers[@]}"}; do
        kill -QUIT "$pid" 2>/dev/null || true
    done
    wait
    rm -rf "$scratch"
}
trap stop_servers EXIT

# Debian keeps the servers' programs off the usual path.
find_programs() {
    local newest_postgres
    newest_postgres=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1)
    PATH=$newest_postgres:$PATH:/usr/sbin
}

install_missing() {
    local package program missing=() sudo=()
    find_programs
    for package in "$@"; do
        case $package in
            postgresql) program=initdb ;;
            mariadb-server) program=mariadbd ;;
            mariadb-client) program=mysql ;;
            postgresql-client) program=psql ;;
            *) program=$package ;;
        esac
        type -P "$program" >/dev/null || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    if ! command -v apt-get >/dev/null; then
        echo "Install these and put them on PATH: ${missing[*]}. See tests/run.sh --help for using other servers." >&2
        exit 1
    fi
    ((EUID == 0)) || sudo=(sudo)
    "${sudo[@]}" apt-get update -qq
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
    find_programs
}

use_conda_servers() {
    local prefix=${TMPDIR:-/tmp}/seedbed-servers-$EUID
    if ! command -v micromamba >/dev/null; then
        echo "--newest needs micromamba: https://mamba.readthedocs.io" >&2
        exit 1
    fi
    [[ -x $prefix/mysql/bin/mysqld ]] || micromamba create -qy -p "$prefix/mysql" --override-channels -c conda-forge mysql-server
    [[ -x $prefix/postgres/bin/initdb ]] ||
        micromamba create -qy -p "$prefix/postgres" --override-channels -c conda-forge postgresql postgis pgvector
    PATH=$prefix/postgres/bin:$PATH
    mysqld=$prefix/mysql/bin/mysqld
    export SEEDBED_TEST_EXTENSIONS=postgis,vector
}

make_certificates() {
    local new_key=(-newkey rsa:2048 -nodes -days 2 -x509)
    openssl req "${new_key[@]}" -subj '/CN=seedbed test root' -keyout "$scratch/root.key" -out "$scratch/root.crt" 2>/dev/null
    openssl req "${new_key[@]}" -subj /CN=localhost -CA "$scratch/root.crt" -CAkey "$scratch/root.key" \
        -addext 'subjectAltName=DNS:localhost,IP:127.0.0.1' -addext 'basicConstraints=CA:FALSE' \
        -keyout "$scratch/server.key" -out "$scratch/server.crt" 2>/dev/null
}

is_listening() {
    (: <"/dev/tcp/127.0.0.1/$1") 2>/dev/null
}

# Below the range that the system hands to clients.
free_port() {
    local port
    while port=$((20000 + RANDOM % 10000)) && is_listening "$port"; do :; done
    echo "$port"
}

# Waits for a line in a server's log.
await() {
    for _ in {1..600}; do
        grep -qs "$2" "$1" && return
        sleep 0.1
    done
    cat "$1" >&2
    exit 1
}

# Makes a cluster in a new folder. PostgreSQL refuses to run as root.
init_postgres() {
    local home=$1
    mkdir "$home"
    cp "$scratch"/server.{key,crt} "$home"
    chmod 600 "$home/server.key"
    owner=()
    if ((EUID == 0)); then
        chown -R nobody "$home"
        owner=(setpriv --reuid nobody --regid "$(id -g nobody)" --clear-groups)
    fi
    (cd "$home" && ${owner[@]+"${owner[@]}"} initdb -D data -U postgres -A trust -E UTF8 --locale C.UTF-8 --no-sync >/dev/null)
    printf 'host all %s 127.0.0.1/32 %s\n' postgres trust all scram-sha-256 >"$home/data/pg_hba.conf"
}

# Starts the cluster in a folder with any further options, and sets `url`.
serve_postgres() {
    local home=$1 port
    port=$(free_port)
    (cd "$home" && exec ${owner[@]+"${owner[@]}"} postgres -D data -p "$port" -h 127.0.0.1 -k "$home" "${@:2}") \
        >"$home.log" 2>&1 &
    servers+=($!)
    await "$home.log" 'ready to accept .*connections'
    url=postgres://postgres@127.0.0.1:$port/postgres
}

start_postgres() {
    local home=$scratch/postgres
    init_postgres "$home"
    serve_postgres "$home" -F -l -c ssl_cert_file="$home/server.crt" -c ssl_key_file="$home/server.key"
    postgres --version
    export SEEDBED_TEST_POSTGRES=$url
}

# A standby of a small primary of its own. It cancels at once any query that is in the way of recovery.
start_standby() {
    local primary=$scratch/primary home=$scratch/standby
    init_postgres "$primary"
    echo 'host replication postgres 127.0.0.1/32 trust' >>"$primary/data/pg_hba.conf"
    serve_postgres "$primary" -F
    export SEEDBED_TEST_PRIMARY=$url
    psql -Xqc 'CREATE TABLE readings AS SELECT n AS id, n % 90 AS degrees FROM generate_series(1, 2000) n' "$url"
    mkdir "$home"
    ((EUID != 0)) || chown nobody "$home"
    (cd "$home" && ${owner[@]+"${owner[@]}"} pg_basebackup -d "$url" -D data --write-recovery-conf --checkpoint=fast --no-sync)
    serve_postgres "$home" -F -c max_standby_streaming_delay=0
    export SEEDBED_TEST_STANDBY=$url
}

# Any arguments go to the server.
# shellcheck disable=SC2120
start_mysql() {
    local port options=(--no-defaults "--datadir=$scratch/mysql" "--user=$(id -un)")
    port=$(free_port)
    if [[ -n ${mysqld:-} ]]; then
        "$mysqld" "${options[@]}" --initialize-insecure >"$scratch/install.log" 2>&1
        options+=(--mysqlx=OFF --skip-log-bin)
    else
        mysqld=mariadbd
        mariadb-install-db "${options[@]}" --auth-root-authentication-method=normal --skip-test-db >"$scratch/install.log" 2>&1
        options+=(--debug-no-sync)
    fi
    "$mysqld" "${options[@]}" --port="$port" --bind-address=127.0.0.1 --socket="$scratch/mysql.sock" \
        --innodb-flush-log-at-trx-commit=0 --character-set-server=utf8mb4 \
        --ssl-cert="$scratch/server.crt" --ssl-key="$scratch/server.key" "$@" >"$scratch/mysql.log" 2>&1 &
    servers+=($!)
    await "$scratch/mysql.log" 'ready for connections'
    "$mysqld" --version
    export SEEDBED_TEST_MYSQL=mysql://root@127.0.0.1:$port/mysql
}
