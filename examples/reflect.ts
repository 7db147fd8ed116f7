// A reflection loop that fails closed, in plain TypeScript. It needs only `fetch`, as in Node 20.

export interface Site {
  url: string;
  token: string; // A producer's.
  timeoutMs?: number;
}

export interface Draft {
  output: string;
  absence: boolean; // Whether it says that data is missing.
}

export interface Judge {
  cell: string;
  model: string; // The one that you ask for.
  fingerprint: string; // Of the contract that this code runs. Never copy it from a reply.
  // `model` is the one that really answered.
  score(question: Question, output: string): Promise<{ model: string; scores: object; critique: string }>;
}

export interface Question {
  input: string;
  grounding: string;
}

export interface Result extends Draft {
  reason: string; // Why the loop stopped.
  reported: Promise<unknown>; // Await it before the process ends. It never rejects.
}

interface Decision {
  action?: string;
  reason?: string;
  critique?: string;
  warnings?: { code: string }[];
}

const MOST_RETRIES = 5; // No contract allows more.

/** Write a response, and retry it against the judge's critique only while the server allows each retry. */
export async function reflect(
  site: Site,
  judge: Judge,
  question: Question,
  produce: (critique?: string) => Promise<Draft>,
): Promise<Result> {
  const [first, granted] = await Promise.all([produce(), isGranted(site, judge)]);
  let id = crypto.randomUUID();
  const reported = judgeAndReport(site, judge, question, first, { id });
  // Without a grant, nobody waits for the judge. Its call is still reported, which is how a grant is earned.
  if (!granted) return { ...first, reason: "not_granted", reported };

  let decision = await reported;
  let absence = first.absence;
  for (let retries = 0; decision.action === "retry" && retries < MOST_RETRIES; retries++) {
    let retry: Draft;
    try {
      retry = await produce(decision.critique);
    } catch {
      return { ...first, reason: "producer_failed", reported };
    }
    // A retry that now has the missing data has probably made it up.
    if (absence && !retry.absence) return { ...first, reason: "honest_absence", reported };
    const ids = { id: crypto.randomUUID(), retry_of: id };
    decision = await judgeAndReport(site, judge, question, retry, ids);
    if (decision.warnings?.some(({ code }) => code === "unscored")) return { ...first, reason: "unscored", reported };
    if (decision.reason === "passed" || decision.reason === "honest_absence") {
      return { ...retry, reason: decision.reason, reported };
    }
    [id, absence] = [ids.id, retry.absence];
  }
  return { ...first, reason: decision.reason ?? "no_decision", reported };
}

/** Ask for the cell's flag. Anything but a plain `true`, in time, is a no. */
export async function isGranted(site: Site, { cell, model, fingerprint }: Judge): Promise<boolean> {
  const flag = await post<{ value?: unknown }>(site, `/ofrep/v1/evaluate/flags/${cell}`, {
    context: { model, fingerprint },
  });
  return flag.value === true;
}

/** Judge a draft and report the call, whether it passed, failed or could not be scored. */
async function judgeAndReport(site: Site, judge: Judge, question: Question, draft: Draft, ids: object) {
  let verdict: object;
  try {
    verdict = await judge.score(question, draft.output);
  } catch (error) {
    verdict = { model: judge.model, scores: {}, error: String(error) };
  }
  const { cell, fingerprint } = judge;
  const call = { ...ids, ...question, ...draft, ...verdict, cell, fingerprint, mode: "live" };
  return post<Decision>(site, "/api/v1/reflections", call);
}

/** Send JSON and return the reply, or nothing if the server is down, slow or refuses. */
async function post<Reply>(site: Site, path: string, body: object): Promise<Partial<Reply>> {
  try {
    const reply = await fetch(site.url + path, {
      method: "POST",
      headers: { Authorization: `Bearer ${site.token}`, "Content-Type": "application/json" },
      body: JSON.stringify(body),
      signal: AbortSignal.timeout(site.timeoutMs ?? 1000),
    });
    if (!reply.ok) throw new Error(`${reply.status} ${await reply.text()}`);
    return (await reply.json()) ?? {};
  } catch (error) {
    console.warn(`judgecert: ${path} failed: ${error}`);
    return {};
  }
}
