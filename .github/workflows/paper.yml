# Runs the papers' own recipes on a GPU runner of yours. Trained networks stay in that runner's cache folder, so
# starting the workflow again resumes a run that timed out.
name: Paper profile

on:
  workflow_dispatch:
    inputs:
      chapters:
        description: Chapters to run, separated by spaces. Empty runs all experiments.
        default: ""

permissions:
  contents: read

concurrency:
  group: paper

jobs:
  run:
    runs-on: [self-hosted, linux, gpu]
    timeout-minutes: 7200
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: make .venv/installed
      - name: Run the experiments
        env:
          CHAPTERS: ${{ inputs.chapters }}
        run: |
          read -ra chapters <<< "$CHAPTERS"
          .venv/bin/uqbook run "${chapters[@]}" --profile paper --device cuda
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: paper-results
          path: book/results/paper
