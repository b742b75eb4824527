# shellcheck shell=bash
# Building and installing the wheel and the npm package, and testing them with real drivers. Sourced by run.sh.

test_packages() {
    local built=${scratch:?}/dist tools=target/driver-tools
    packaging/build "$built" --profile=dev --compression-method=stored

    [[ -d $tools ]] || python3 -m venv $tools
    $tools/bin/pip install --quiet --disable-pip-version-check pytest 'psycopg[binary]' 'pymysql[rsa]' sqlalchemy django pillow
    $tools/bin/pip install --quiet --disable-pip-version-check --force-reinstall "$built"/*.whl
    $tools/bin/pytest --quiet -p no:cacheprovider python/tests
    (cd examples && "../$tools/bin/pytest" --quiet -p no:cacheprovider)

    npm install --no-save --ignore-scripts --no-audit --no-fund "$built"/*.tgz
    # better-sqlite3 is compiled against the headers that came with Node.js, unless its binary can be downloaded.
    node -e 'require("better-sqlite3")(":memory:")' 2>/dev/null ||
        npm_config_nodedir=$(node -p 'path.resolve(process.execPath, "../..")') JOBS=max npm rebuild better-sqlite3
    npx vitest run --dir node/test
    (cd examples && npx vitest run)
}
