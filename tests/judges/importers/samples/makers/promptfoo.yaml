prompts: ["{{reply}}"]
providers: [echo]
defaultTest:
  options:
    provider:
      id: openai:chat:grader
      config: {apiBaseUrl: "http://127.0.0.1:8765/v1", apiKey: none}
    rubricPrompt: "{{rubric}} {{output}}"
  assert:
    - {type: llm-rubric, value: "Does the reply follow the policy?", metric: supported}
    - {type: icontains, value: days, metric: mentions-days}
tests:
  - vars: {question: "Can I return a kettle after 10 days?", reply: "Yes, you are within the 30 days."}
  - vars: {question: "Can I return a lamp after 90 days?", reply: "Yes, lamps can be returned forever."}
  - vars: {question: "Can I return a rug after 20 days?", reply: "Rugs are a puzzle to me."}
