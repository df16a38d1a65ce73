#!/usr/bin/env bash
# Sourced by the benchmarks' launchers. Each install function does nothing the second time, and
# exports the folder for the Python modules.

scripts=$(CDPATH='' cd -P "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cache=$HOME/.cache/urutau

say() {
  echo "${0##*/}: $1" >&2
}

require() {
  command -v "$1" >/dev/null && return
  say "cannot install $2 without $1. Install it and put it on the PATH."
  exit 1
}

# Usage: from_conda_forge PREFIX FILE PACKAGE..., where FILE in PREFIX shows that they are there.
from_conda_forge() {
  [[ -e $1/$2 ]] && return
  require micromamba "$3"
  say "installing $3 in $1"
  micromamba create --yes --quiet --prefix "$1" --override-channels -c conda-forge "${@:3}" >&2
}

install_postgres() {
  export BENCH_POSTGRES=$cache/postgresql-17
  # For root, Postgres runs as nobody, who cannot read root's home.
  ((EUID != 0)) || BENCH_POSTGRES=/var/cache/urutau/postgresql-17
  from_conda_forge "$BENCH_POSTGRES" bin/postgres postgresql=17
}

install_mysql() {
  export BENCH_MYSQL=$cache/mysql-server-8.4
  from_conda_forge "$BENCH_MYSQL" bin/mysqld mysql-server=8.4
}

install_minio() {
  export BENCH_MINIO=$cache/minio-server-2025
  from_conda_forge "$BENCH_MINIO" bin/minio minio-server=2025
}

install_trino() {
  export BENCH_TRINO=$cache/trino-server-434
  from_conda_forge "$BENCH_TRINO" bin/trino-server trino-server=434
}

install_clickhouse() {
  export BENCH_CHDB=$cache/chdb-3.4.0
  [[ -d $BENCH_CHDB/node_modules/chdb ]] && return
  require npm chdb
  say "installing chdb in $BENCH_CHDB"
  npm install --prefix "$BENCH_CHDB" --ignore-scripts --no-audit --no-fund chdb@3.4.0 >&2
}

# A command that Python is started under.
wrapper=()

# Usage: run_module MODULE ARGUMENT...
run_module() {
  local python=$cache/benchmark-python-3.13
  from_conda_forge "$python" lib/python3.13/site-packages/pymysql \
    python=3.13 pyiceberg=0.11.1 pyarrow sqlalchemy psycopg2 pymysql
  export URUTAU_LAUNCHER=${URUTAU_LAUNCHER:-$scripts/urutau}
  export AWS_EC2_METADATA_DISABLED=true
  PYTHONPATH=$scripts exec "${wrapper[@]}" "$python/bin/python" -B -P -u -m "$@"
}
