name: gtrace gate
description: Records a GPU program, and fails the job if it got slower than a baseline.
inputs:
  command:
    description: The program to record, as a shell command.
    required: true
  baseline:
    description: A file from `gtrace baseline`, or a folder of runs.
    required: true
  runs:
    description: How many times to run the program.
    default: "5"
  budget:
    description: A budget file with thresholds, limits and ignores.
    default: ""
  record-options:
    description: More options for `gtrace record`, parted by spaces.
    default: ""
  when-unsure:
    description: What to do when gtrace cannot judge, `fail` or `warn`.
    default: fail
outputs:
  verdict:
    description: "`pass`, `regression` or `cannot-judge`."
    value: ${{ steps.gate.outputs.verdict }}
  folder:
    description: Holds diff.md, diff.json, diff.xml, diff.html and the runs.
    value: ${{ steps.gate.outputs.folder }}
runs:
  using: composite
  steps:
    - id: gate
      shell: bash
      # Inputs travel as variables, so that none of them becomes part of this script.
      env:
        GATE_COMMAND: ${{ inputs.command }}
        GATE_BASELINE: ${{ inputs.baseline }}
        GATE_RUNS: ${{ inputs.runs }}
        GATE_BUDGET: ${{ inputs.budget }}
        GATE_RECORD_OPTIONS: ${{ inputs.record-options }}
        GATE_WHEN_UNSURE: ${{ inputs.when-unsure }}
      run: |
        refuse() { echo "::error::$1"; exit 2; }
        command -v gtrace >/dev/null || refuse "gtrace is not on the PATH; install it in an earlier step"
        [[ $GATE_WHEN_UNSURE =~ ^(fail|warn)$ ]] || refuse "when-unsure must be fail or warn"
        [[ -e $GATE_BASELINE ]] || refuse "the baseline does not exist; make one with gtrace baseline"

        folder=$(mktemp -d "$RUNNER_TEMP/gtrace.XXXXXX")
        echo "folder=$folder" >>"$GITHUB_OUTPUT"
        read -ra options <<<"$GATE_RECORD_OPTIONS"
        gtrace record "${options[@]}" --repeat "$GATE_RUNS" -o "$folder/runs" -- \
            bash -eo pipefail -c "$GATE_COMMAND"

        status=0
        gtrace diff --base "$GATE_BASELINE" --head "$folder/runs" ${GATE_BUDGET:+--budget "$GATE_BUDGET"} \
            -o "$folder/diff.md" -o "$folder/diff.json" -o "$folder/diff.xml" -o "$folder/diff.html" \
            >"$folder/diff.txt" || status=$?
        case $status in
        0) verdict=pass ;;
        1) verdict=regression ;;
        4) verdict=cannot-judge ;;
        *) exit "$status" ;;
        esac
        # The runner would obey a kernel name that looks like a workflow command.
        token=${folder##*.}
        echo "::stop-commands::$token"
        cat "$folder/diff.txt"
        echo "::$token::"
        cat "$folder/diff.md" >>"$GITHUB_STEP_SUMMARY"
        echo "verdict=$verdict" >>"$GITHUB_OUTPUT"
        if [[ $status == 4 && $GATE_WHEN_UNSURE == warn ]]; then
            echo "::warning::gtrace cannot judge these runs; the job summary says why"
            status=0
        fi
        exit "$status"
