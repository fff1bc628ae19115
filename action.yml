name: Set up trueplan
description: Installs trueplan, and makes terraform and tofu run through it in the steps that follow, or posts their report.
branding:
  icon: check-circle
  color: blue

inputs:
  shim:
    description: Whether `terraform` and `tofu` call trueplan. With "false", only `trueplan` itself is added.
    default: "true"
  python-version:
    description: The Python that trueplan runs on, 3.11 or later. The job's own Python stays as it is.
    default: "3.12"
  check:
    description: >-
      Arguments for `trueplan check`, one on each line, such as folders of plans and reports. The merged report
      is kept in one comment on the pull request, and the step fails as `check` does.
    default: ""
  comment-name:
    description: Tells this report's comment from those of other workflows on the same pull request.
    default: trueplan
  github-token:
    description: The token that posts the comment. It needs the permission to write to pull requests.
    default: ${{ github.token }}

runs:
  using: composite
  steps:
    - name: Check the inputs
      shell: bash
      env:
        SHIM: ${{ inputs.shim }}
      run: |
        if [[ $SHIM != true && $SHIM != false ]]; then
          echo '::error::The input "shim" must be true or false.'
          exit 1
        fi
        if [[ $RUNNER_OS == Windows ]]; then
          echo '::error::This action needs Linux or macOS. On Windows, install trueplan with pip and use "trueplan check".'
          exit 1
        fi

    - id: python
      uses: actions/setup-python@v5
      with:
        python-version: ${{ inputs.python-version }}
        update-environment: false

    - name: Install trueplan
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        SHIM: ${{ inputs.shim }}
      run: |
        home=$(mktemp -d "$RUNNER_TEMP/trueplan.XXXXXX")
        "$PYTHON" -P -m venv "$home/venv"
        "$home/venv/bin/pip" install --quiet --disable-pip-version-check "$GITHUB_ACTION_PATH"
        # The environment's own bin folder would also put its python and pip on PATH.
        mkdir "$home/bin"
        ln -s "$home/venv/bin/trueplan" "$home/bin/trueplan"
        if [[ $SHIM == true ]]; then
          PATH="$home/bin:$PATH" trueplan shim "$home/bin"
        fi
        echo "$home/bin" >> "$GITHUB_PATH"

    - name: Check the stacks and post the report
      shell: bash
      env:
        CHECK: ${{ inputs.check }}
        COMMENT_NAME: ${{ inputs.comment-name }}
        GITHUB_TOKEN: ${{ inputs.github-token }}
      run: |
        arguments=()
        while read -r line; do
          if [[ -n $line ]]; then arguments+=("$line"); fi
        done <<< "$CHECK"
        if (( ${#arguments[@]} )); then
          trueplan check --comment="${COMMENT_NAME:-trueplan}" "${arguments[@]}"
        fi
