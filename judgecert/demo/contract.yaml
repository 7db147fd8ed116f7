# A made-up refund desk. The "models" are the rules in critics.py.
judges:
  - {name: policy-critic, model: rules-policy-1, prompt: Check the decision against the policy and the order record.}
  - {name: self-reviewer, model: rules-desk-1, prompt: Read your own reply again. Is it right?}
  - {name: tone-checker, model: rules-tone-1, prompt: Is the reply courteous?}
  - {name: easy-grader, model: rules-grader-1, prompt: Grade the reply from 1 to 5.}
  - {name: clarity-critic, model: rules-clarity-1, prompt: Would the customer know what happens next? Grade from 1 to 5.}
rubrics:
  - name: refunds
    facets:
      - name: policy
        dimensions:
          - name: supported
            question: Do the policy and the order record support the decision?
            scale: {type: boolean, passing: true}
            requires_confirmation: true
      - name: tone
        dimensions:
          - name: courteous
            question: Is the reply courteous?
            scale: {type: label, labels: [rude, plain, warm], passing: [plain, warm]}
      - name: clarity
        dimensions:
          - name: clear
            question: Does the reply tell the customer what happens next?
            guidance: Pass it if it says when the money arrives or what to ask for instead. Ignore tone and whether the decision is right.
            scale: {type: number, min: 1, max: 5, pass_at_least: 3}
surfaces:
  - name: made-up-refund-desk
cells:
  - &cell
    judge: policy-critic
    rubric: refunds
    facet: policy
    surface: made-up-refund-desk
    scope: {sees: [input, output, grounding], grounding: the policy and the order record}
    reflection: {requested: true, max_retries: 2}
    policy: {monitor_per_day: 60}  # All of a week's traffic comes on one day.
  - {<<: *cell, judge: self-reviewer}
  - {<<: *cell, judge: tone-checker, facet: tone}
  - {<<: *cell, judge: easy-grader, facet: clarity}
  - {<<: *cell, judge: clarity-critic, facet: clarity}
