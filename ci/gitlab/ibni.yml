# The job's image needs git, ibni, the project's toolchain and, for qa, Chromium.
# GITLAB_TOKEN is a masked variable with the read_api scope. Without it, nothing counts as declared.
ibni:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
  script:
    - git fetch --quiet origin "+refs/heads/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME:refs/ibni/target"
    - work=$(mktemp -d) && echo '{}' >"$work/declared.json"
    - if [ -n "$GITLAB_TOKEN" ]; then ibni ci declared "$CI_MERGE_REQUEST_PROJECT_URL/-/merge_requests/$CI_MERGE_REQUEST_IID" >"$work/declared.json"; fi
    - unset GITLAB_TOKEN
    - status=0; ibni ci check --base refs/ibni/target --declared "$work/declared.json" --summary "$work/ibni.md" || status=$?
    - cp "$work/ibni.md" ibni.md
    - exit "$status"
  artifacts:
    when: always
    expose_as: ibni evidence
    paths: [ibni.md]
