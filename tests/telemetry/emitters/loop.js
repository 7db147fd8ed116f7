// Runs the compiled example once for each case, and prints what it delivered. A draft that starts with "bad" fails.
const { compiled, site, judge, cases } = JSON.parse(process.argv[2]);
const { reflect } = await import(compiled);

const results = {};
for (const [name, { drafts, ...changes }] of Object.entries(cases)) {
  const critiques = [];
  async function produce(critique) {
    const output = drafts[critiques.push(critique) - 1];
    if (!output) throw new Error("The producer is down.");
    return { output, absence: output.includes("no data") };
  }
  async function score(_, output) {
    if (output.includes("crash")) throw new Error("The judge is down.");
    return { model: judge.model, scores: { ok: !output.startsWith("bad") }, critique: `Mend ${output}` };
  }
  const question = { input: name, grounding: "the policy" };
  const result = await reflect({ ...site, ...changes.site }, { ...judge, ...changes.judge, score }, question, produce);
  await result.reported;
  results[name] = [result.output, result.reason, critiques.slice(1)];
}
console.log(JSON.stringify(results));
