name: bakeoff

on:
  push:
    branches: [main]
    paths: [bench/**, AGENTS.md]
  pull_request:
    paths: [bench/**, AGENTS.md]
  schedule:
    - cron: "0 3 * * 1" # Models and agents change without a commit.

permissions:
  contents: read

env:
  BAKEOFF: git+https://example.com/your-copy/pytest-bakeoff@v0.1.0
  LABEL: ci-${{ github.run_id }}

jobs:
  trials:
    runs-on: ubuntu-latest
    timeout-minutes: 360
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # Tasks start from old commits.
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: | # Those that the tasks record. The last one runs the harness.
            3.11
            3.13
      - name: Install
        run: |
          sudo apt-get update && sudo apt-get install -y bubblewrap
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
          pip install "$BAKEOFF"
          npm install --global @anthropic-ai/claude-code
      - uses: actions/cache@v4
        with:
          path: ~/.cache/bakeoff
          key: environments-${{ matrix.shard }}-${{ hashFiles('bench/tasks.jsonl') }}
      - name: Run the agents
        timeout-minutes: 330 # Under the job's limit, which leaves time to upload.
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          SHARD: ${{ matrix.shard }}
        run: >-
          bakeoff run bench/tasks.jsonl --agents bench/agents.json --sandbox bubblewrap
          --label "$LABEL" --shard "$SHARD/4" --trials 3 --max-cost 25 -n 4
          --db "out/shard-$SHARD.db" -o "out/shard-$SHARD.jsonl"
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: shard-${{ matrix.shard }}
          path: out
          overwrite: true

  gate:
    needs: trials
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: pip install "$BAKEOFF"
      - uses: actions/download-artifact@v5
        with:
          pattern: shard-*
          path: out
          merge-multiple: true
      - name: Summarise
        run: |
          cat out/*.jsonl > current.jsonl
          if [ -f bench/baseline.jsonl ]; then
            set -- --baseline bench/baseline.jsonl
          else
            echo "::error::No baseline. Commit current.jsonl, from the report artifact, as bench/baseline.jsonl."
          fi
          bakeoff report out/*.jsonl "$@" --format markdown >> "$GITHUB_STEP_SUMMARY"
          bakeoff report out/*.jsonl "$@" --format html -o report.html
      - uses: actions/upload-artifact@v4
        with:
          name: report
          path: |
            report.html
            current.jsonl
          overwrite: true
      # The baseline is committed, since a cache expires. Without one, this step fails.
      - run: bakeoff drift --baseline bench/baseline.jsonl --current out/*.jsonl --fail-on-regression
