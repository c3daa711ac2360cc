# Records a profile on GPU runners of yours, one job for each part that the repository lacks. Unpack a job's artifact
# into book/results and commit it. Networks stay in the runner's cache folder, so a part that timed out resumes.
name: Record on GPUs

on:
  workflow_dispatch:
    inputs:
      profile:
        type: choice
        options: [gpu, paper]
      part:
        description: Which parts, such as classifiers, classifiers/cifar10 or */*/0.
        default: "*"
      runners:
        description: Parts at a time. More than you have runners would expire in the queue.
        default: "1"

permissions:
  contents: read

concurrency:
  group: record

env:
  PROFILE: ${{ inputs.profile }}

jobs:
  plan:
    runs-on: ubuntu-latest
    outputs:
      parts: ${{ steps.plan.outputs.parts }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - run: make .venv/installed
      - id: plan
        shell: bash
        env:
          PART: ${{ inputs.part }}
        run: |
          .venv/bin/uqbook run --profile "$PROFILE" --part "$PART" --device cuda --dry-run | tee plan.txt
          parts=$(awk '$2 ~ /^(missing|outdated|partly)$/ { print $1 }' plan.txt | jq -Rnc '[inputs]')
          echo "parts=$parts" >> "$GITHUB_OUTPUT"

  record:
    needs: plan
    if: needs.plan.outputs.parts != '[]'
    runs-on: [self-hosted, linux, gpu]
    timeout-minutes: 7200
    strategy:
      fail-fast: false
      max-parallel: ${{ fromJSON(inputs.runners) }}
      matrix:
        part: ${{ fromJSON(needs.plan.outputs.parts) }}
    env:
      PART: ${{ matrix.part }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - run: make .venv/installed
      - run: .venv/bin/uqbook run --profile "$PROFILE" --part "$PART" --device cuda
      - name: Collect this part's files
        run: |
          mkdir part
          cd book/results
          git add .
          git diff -z --cached --name-only --relative --diff-filter=AM | xargs -0 cp --parents -t ../../part
      - uses: actions/upload-artifact@v7
        with:
          name: part-${{ strategy.job-index }}
          path: part
