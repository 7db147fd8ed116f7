judges:
  - name: policy-critic
    model: rules-policy-1  # For a real model, its name as the vendor reports it back.
    prompt: Check the decision against the policy and the order record. Quote what it breaks.
    params: {temperature: 0}
rubrics:
  - name: refunds
    facets:
      - name: policy
        dimensions:
          - name: supported
            question: Do the policy and the order record support the decision?
            scale: {type: boolean, passing: true}
            requires_confirmation: true  # An honest "no record" fails here, and must not be retried.
surfaces:
  - name: refund-reply
cells:
  - judge: policy-critic
    rubric: refunds
    facet: policy
    surface: refund-reply
    scope: {sees: [input, output, grounding], grounding: the policy and the order record}
    reflection: {requested: true, max_retries: 2}
