workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
    - if: $CI_PIPELINE_SOURCE == "merge_request_event" || $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
      changes: [bench/**/*, AGENTS.md]

stages: [trials, gate]

variables:
  BAKEOFF: git+https://example.com/your-copy/pytest-bakeoff@v0.1.0
  BAKEOFF_CACHE: $CI_PROJECT_DIR/.cache/bakeoff
  GIT_DEPTH: "0" # Tasks start from old commits.

default:
  image: python:3.13
  before_script:
    - pip install "$BAKEOFF"

trials:
  stage: trials
  parallel: 4
  timeout: 180m # No more than your runner allows.
  variables:
    # A job that times out uploads nothing, so the script must end first.
    RUNNER_SCRIPT_TIMEOUT: 160m
  cache:
    key: environments-$CI_NODE_INDEX
    paths: [.cache/bakeoff]
  script:
    - apt-get update && apt-get install -y bubblewrap npm
    - npm install --global @anthropic-ai/claude-code
    - >-
      bakeoff run bench/tasks.jsonl --agents bench/agents.json
      --label "ci-$CI_PIPELINE_ID" --shard "$CI_NODE_INDEX/$CI_NODE_TOTAL"
      --trials 3 --max-cost 25 -n 4
      --db "out/shard-$CI_NODE_INDEX.db" -o "out/shard-$CI_NODE_INDEX.jsonl"
  artifacts:
    when: always
    paths: [out]

gate:
  stage: gate
  when: always
  script:
    - bakeoff report out/*.jsonl
    - bakeoff report out/*.jsonl --format html -o report.html
    - cat out/*.jsonl > current.jsonl
    # Without a baseline this fails. Commit this job's current.jsonl as the first one.
    - bakeoff drift --baseline bench/baseline.jsonl --current out/*.jsonl --fail-on-regression
  artifacts:
    when: always
    expose_as: bakeoff report
    paths: [report.html, current.jsonl]
