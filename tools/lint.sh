#!/usr/bin/env bash
# "lint [FILES]" checks the given files, or all; "format" rewrites. Call it through ./run.
set -euo pipefail
task=$1
shift

sources() {
  git ls-files --cached --others --exclude-standard -- "$@" | while read -r file; do
    if [[ -f $file ]]; then echo "$file"; fi
  done
}

if ! cmp -s web/package-lock.json web/node_modules/installed.json; then
  (cd web && npm ci --silent --no-audit --no-fund && cp package-lock.json node_modules/installed.json)
fi
npm run --silent --prefix web "$task"

if [[ $task == format ]]; then
  sources '*.cpp' '*.h' | xargs clang-format-22 -i
  python tools/python_commands.py build
  ruff check --quiet --select I --fix
  ruff format --quiet
  exit
fi

sources '*.cpp' '*.h' | xargs clang-format-22 --dry-run --Werror
ruff format --quiet --check
ruff check --quiet
mypy
cmake --build build --target build.ninja >/dev/null
sources "${@:-*.cpp}" | { grep '\.cpp$' || true; } |
  xargs -r -P "${JOBS:-$(nproc)}" -n 1 clang-tidy-22 -p build --quiet
