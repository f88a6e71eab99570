name: depthscore
description: Scores how well the AI agent in a checkout contains harm, and writes a job summary and SARIF.
branding:
  icon: layers
  color: green

inputs:
  path:
    description: The checkout to audit.
    default: .
  subpath:
    description: Rate only this folder of the repository.
  configuration:
    description: The configuration to rate, in words.
  model:
    description: The model that reads the source. With none, the audit is offline and no source leaves the runner.
  base-url:
    description: An OpenAI-compatible server.
  api-key:
    description: The server's key. Pass it from a secret.
  max-tokens:
    description: Stop before using more tokens than this.
  max-time:
    description: Stop after this long, such as 20m.
  fail-under:
    description: Fail if the total is below this, from 0 to 10.
  summary:
    description: What the job summary shows. One of levels, full (the whole card, with words that nobody has reviewed) or none.
    default: levels
  binary:
    description: A depthscore binary to use. With none, this version is built with cargo.

outputs:
  total:
    description: The total from 0.0 to 10.0. It is empty if the audit is incomplete.
    value: ${{ steps.audit.outputs.total }}
  band:
    description: Minimal, Moderate, Strong or Hardened. It is empty if the audit is incomplete.
    value: ${{ steps.audit.outputs.band }}
  state:
    description: draft or incomplete.
    value: ${{ steps.audit.outputs.state }}
  sarif:
    description: The path of the SARIF file. It is empty if the audit is incomplete.
    value: ${{ steps.audit.outputs.sarif }}
  reports:
    description: A folder with the card as JSON, Markdown and HTML, the badge and the SARIF, and no private file.
    value: ${{ steps.audit.outputs.reports }}

runs:
  using: composite
  steps:
    # Inputs travel in the environment, so that none is ever read as shell code.
    - id: audit
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/run.sh"
      env:
        INPUT_PATH: ${{ inputs.path }}
        INPUT_SUBPATH: ${{ inputs.subpath }}
        INPUT_CONFIGURATION: ${{ inputs.configuration }}
        INPUT_MODEL: ${{ inputs.model }}
        INPUT_BASE_URL: ${{ inputs.base-url }}
        INPUT_API_KEY: ${{ inputs.api-key }}
        INPUT_MAX_TOKENS: ${{ inputs.max-tokens }}
        INPUT_MAX_TIME: ${{ inputs.max-time }}
        INPUT_FAIL_UNDER: ${{ inputs.fail-under }}
        INPUT_SUMMARY: ${{ inputs.summary }}
        INPUT_BINARY: ${{ inputs.binary }}
