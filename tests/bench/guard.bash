#!/usr/bin/env bash
# usage: run guard [SEED [JOBS]]
exec "$MINOS_BUILD/bench-guard" "$@"
