#!/usr/bin/env bash
# The one step of the GitHub Action. It exits as `depthscore audit` does.
set -euo pipefail

refuse() {
  echo "::error title=depthscore::$1"
  exit 2
}

summary=${INPUT_SUMMARY:-levels}
[[ $summary =~ ^(levels|full|none)$ ]] || refuse "The input summary must be levels, full or none."
command -v jq >/dev/null || refuse "This runner has no jq. Install it in an earlier step."
[[ -d ${INPUT_PATH:-.} ]] || refuse "The input path is no folder. Check the repository out first."
# An absolute path cannot be taken for a flag, or for owner/name on GitHub.
target=$(cd -- "${INPUT_PATH:-.}" && pwd)
work=$(mktemp -d "$RUNNER_TEMP/depthscore.XXXXXX")
audit=$work/private
reports=$work/reports

depthscore=${INPUT_BINARY:-$RUNNER_TEMP/depthscore/bin/depthscore}
if [[ -z ${INPUT_BINARY:-} ]]; then
  command -v cargo >/dev/null || refuse "This runner has no cargo. Install Rust, or set the input binary."
  # Away from the checkout, whose cargo configuration must not apply, and without the key.
  (cd "$GITHUB_ACTION_PATH" && env -u INPUT_API_KEY -u OPENAI_API_KEY \
    cargo install --locked --path . --root "$RUNNER_TEMP/depthscore")
fi

flags=(--out "$audit")
pass() {
  if [[ -n $2 ]]; then flags+=("--$1=$2"); fi
}
pass subpath "${INPUT_SUBPATH:-}"
pass configuration "${INPUT_CONFIGURATION:-}"
pass fail-under "${INPUT_FAIL_UNDER:-}"
pass max-tokens "${INPUT_MAX_TOKENS:-}"
pass max-time "${INPUT_MAX_TIME:-}"
if [[ -n ${INPUT_MODEL:-} ]]; then
  pass model "$INPUT_MODEL"
  pass base-url "${INPUT_BASE_URL:-}"
  if [[ -n ${INPUT_API_KEY:-} ]]; then export OPENAI_API_KEY=$INPUT_API_KEY; fi
else
  flags+=(--offline)
fi

# Warnings can name the repository's files, which the runner must not take for its own commands.
pause=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
echo "::stop-commands::$pause"
resume() {
  echo "::$pause::"
}
trap resume EXIT

# The audit's report holds words that nobody has reviewed, and a log may be public.
status=0
{ "$depthscore" audit "$target" "${flags[@]}" >/dev/null; } 2>&1 || status=$?
card=$audit/scorecard.json
[[ -f $card ]] || exit $((status == 0 ? 2 : status))

mkdir "$reports"
cp "$card" "$audit/scorecard.md" "$reports"
"$depthscore" render "$audit" --format html >"$reports/scorecard.html"
"$depthscore" render "$audit" --format badge >"$reports/badge.svg"
# Code scanning closes each alert that an upload lacks, so an incomplete audit hands on none.
sarif=
if jq -e '.total != null' "$card" >/dev/null; then
  sarif=$reports/depthscore.sarif
  "$depthscore" render "$audit" --format sarif >"$sarif"
fi

{
  jq -r '"total=\(.total // "" | tostring | sub("^(?<n>[0-9]+)$"; "\(.n).0"))",
    "band=\(.band // "")", "state=\(.state)"' "$card"
  echo "sarif=$sarif"
  echo "reports=$reports"
} >>"$GITHUB_OUTPUT"

# The score's heading and table hold figures and fixed words, and nothing that a rater wrote.
levels() {
  echo "# depthscore"
  echo
  jq -r '"This is \(if .total == null then "an incomplete draft" else "a draft" end) by \(
    if .card.provenance.rater.type == "offline_rules" then "offline rules" else "a model" end
    ). Nobody has reviewed it."' "$card"
  echo
  awk '/^## Score: / { print; print ""; found = 1; next }
    found && /^\|/ { print; rows = 1; next }
    rows { exit }' "$audit/scorecard.md"
}
case $summary in
  levels) levels >>"$GITHUB_STEP_SUMMARY" ;;
  full) cat "$audit/scorecard.md" >>"$GITHUB_STEP_SUMMARY" ;;
esac

trap - EXIT
resume
case $status in
  1) echo "::error title=depthscore::The total is below fail-under." ;;
  3) echo "::error title=depthscore::The audit is incomplete, so there is no total and no SARIF." ;;
esac
exit "$status"
