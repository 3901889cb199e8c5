# Copy to .github/workflows/. It expects gtrace on the runner's PATH, and its source in
# third_party/gtrace, such as by a submodule.
name: GPU performance
on: pull_request
permissions:
  contents: read
  pull-requests: write
jobs:
  gate:
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v4
        with:
          submodules: true
      - id: gtrace
        uses: ./third_party/gtrace
        with:
          command: python train.py --steps 20
          baseline: perf/baseline.json
          budget: perf/budget.ini
      - name: Comment on the pull request
        if: ${{ !cancelled() && steps.gtrace.outputs.verdict }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
          FOLDER: ${{ steps.gtrace.outputs.folder }}
        run: gh pr comment "$NUMBER" --body-file "$FOLDER/diff.md"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() && steps.gtrace.outputs.folder }}
        with:
          name: gtrace
          path: ${{ steps.gtrace.outputs.folder }}
