// What a reviewer has submitted and the server has not yet confirmed. It is kept in the browser, through reloads and
// logins, and sent until it is taken. Sending an answer twice changes nothing.
const SLOW_MS = 2_000;
const FIRST_LIMIT_MS = 10_000;
const LONGEST_WAIT_MS = 30_000;

// Storage can be switched off or full. Entries then last as long as the page.
export function attempt(use) {
  try {
    return use();
  } catch {
    return undefined;
  }
}

export class Outbox {
  #entries = new Map();
  #failures = 0;
  #timer;
  #prefix;
  #on;
  sending = null;

  // `on` has a function for each fate: sending, slow, delivered, failed, dropped and sentElsewhere.
  constructor(reviewer, on) {
    this.#prefix = `judgecert unsent ${reviewer} `;
    this.#on = on;
    const keys = attempt(() => Object.keys(localStorage)) ?? [];
    const stored = keys.filter((key) => key.startsWith(this.#prefix)).map((key) => JSON.parse(localStorage[key]));
    for (const entry of stored.sort((a, b) => a.at - b.at)) this.#entries.set(entry.key, entry);

    const retry = () => this.#timer && this.send();
    addEventListener("online", retry);
    addEventListener("focus", retry);
    addEventListener("storage", ({ key, newValue }) => {
      const entry = key?.startsWith(this.#prefix) && this.get(key.slice(this.#prefix.length));
      if (!entry || newValue !== null || entry === this.sending) return;
      this.#entries.delete(entry.key);
      on.sentElsewhere(entry);
    });
  }

  get(key) {
    return this.#entries.get(key);
  }

  // Keep an entry, in place of any with its key, and send nothing until asked.
  keep(entry) {
    this.#stopRetrying();
    this.#entries.set(entry.key, entry);
    attempt(() => localStorage.setItem(this.#prefix + entry.key, JSON.stringify(entry)));
  }

  async send() {
    const [entry] = this.#entries.values();
    if (this.sending || !entry) return;
    this.#stopRetrying();
    this.sending = entry;
    this.#on.sending(entry);
    const slow = setTimeout(() => this.#on.slow(entry), SLOW_MS);
    const { reply, cause, lasting } = await this.#post(entry);
    clearTimeout(slow);
    this.sending = null;
    if (!reply && !lasting) {
      this.#timer = setTimeout(() => this.send(), Math.min(2_000 * 2 ** this.#failures++, LONGEST_WAIT_MS));
      this.#on.failed(entry, cause);
      return;
    }
    this.#failures = 0;
    if (this.get(entry.key) === entry) {
      this.#entries.delete(entry.key);
      attempt(() => localStorage.removeItem(this.#prefix + entry.key));
    }
    if (reply) this.#on.delivered(entry, reply);
    else this.#on.dropped(entry, cause);
    this.send();
  }

  #stopRetrying() {
    this.#timer = clearTimeout(this.#timer);
  }

  async #post(entry) {
    // The token is read now, since a login in another tab replaces it.
    const token = document.cookie.match(/(?:^|; )csrftoken=([^;]*)/)?.[1] ?? "";
    const body = new URLSearchParams([...entry.fields, ["csrfmiddlewaretoken", token]]);
    const abandon = new AbortController();
    const limit = setTimeout(() => abandon.abort(), FIRST_LIMIT_MS * Math.min(1 + this.#failures, 6));
    try {
      const options = { method: "POST", body, headers: { "X-Desk": "1" }, redirect: "manual", signal: abandon.signal };
      const response = await fetch(entry.action, options);
      if (response.type === "opaqueredirect" || [401, 403].includes(response.status)) return { cause: "login" };
      if (!response.ok) return { cause: response.status, lasting: [400, 404, 413].includes(response.status) };
      const reply = new DOMParser().parseFromString(await response.text(), "text/html");
      return reply.getElementById("fate") ? { reply } : { cause: "login" }; // A proxy's own login page.
    } catch {
      return { cause: "silence" };
    } finally {
      clearTimeout(limit);
    }
  }
}
