// Sends the desk's forms through the outbox, and says at the top of the window what became of each.
import { Outbox, attempt } from "./outbox.js";

const byId = (id) => document.getElementById(id);
const desk = byId("desk");
const DRAFT = "judgecert draft";
const KEPT = "It is kept in this browser, and will be sent again.";

function tell(mood, text, ...controls) {
  byId("fate").className = `note ${mood}`;
  byId("fate").replaceChildren(text, ...controls);
}

function control(tag, textContent, properties) {
  return Object.assign(document.createElement(tag), { textContent, className: "button", ...properties });
}

function entryFor(form, submitter) {
  const data = new FormData(form, submitter);
  data.delete("csrfmiddlewaretoken");
  data.set("reviewer", desk.dataset.reviewer);
  if (byId("item")) data.set("mid_item", "1");
  const what = data.has("hand_back") ? "hand-back" : form.dataset.what;
  return { key: form.dataset.key, action: form.getAttribute("action"), fields: [...data], what, at: Date.now() };
}

const isOnDesk = (entry) => entry.key === byId("item")?.dataset.key;
export const isSaving = () => Boolean(outbox.sending && isOnDesk(outbox.sending));

function lock(locked) {
  if (!byId("item")) return;
  byId("item").setAttribute("aria-busy", locked);
  byId("note").readOnly = locked;
}

function fillIn({ fields }) {
  for (const [name, value] of fields) {
    if (name === "note" || name.startsWith("label:")) byId("item").elements[name].value = value;
  }
}

function show(reply) {
  const [fate, last, work] = ["fate", "last", "work"].map((id) => reply.getElementById(id));
  byId("fate").className = fate.className;
  byId("fate").replaceChildren(...fate.childNodes);
  byId("last").replaceChildren(...last.childNodes);
  const next = work?.querySelector("#item");
  const isNew = Boolean(work) && !(next && isOnDesk(next.dataset)); // The same item keeps what was typed into it.
  if (isNew) byId("work").replaceChildren(...work.childNodes);
  desk.dispatchEvent(new CustomEvent("shown", { detail: { isNew } }));
}

const outbox = new Outbox(desk.dataset.reviewer, {
  sending(entry) {
    lock(isOnDesk(entry));
    tell("", `Saving your ${entry.what}…`);
  },
  slow: (entry) => tell("warn", `Still saving: the server is slow. Your ${entry.what} is kept in this browser.`),
  delivered(entry, reply) {
    lock(false);
    show(reply);
  },
  failed(entry, cause) {
    lock(false);
    const again = control("button", "Try now", { type: "button", onclick: () => outbox.send() });
    if (cause === "login") {
      const href = `${desk.dataset.login}?next=${encodeURIComponent(desk.dataset.address)}`;
      const text = `Not saved yet: you are no longer logged in as ${desk.dataset.reviewer}. Your ${entry.what} is kept, and will be sent when you are.`;
      tell("bad", text, control("a", "Log in again", { href }));
    } else {
      const why = cause === "silence" ? "the server did not answer" : `the server failed (${cause})`;
      tell("bad", `Your ${entry.what} may not be saved yet: ${why}. ${KEPT}`, again);
    }
  },
  dropped(entry, status) {
    lock(false);
    const said = entry.fields.filter(([name, value]) => value && (name === "note" || name.startsWith("label:")));
    tell("bad", `Not saved: the server refused your ${entry.what} (${status}). ${said.map(([, one]) => one).join("; ")}`);
  },
  sentElsewhere: () => location.replace(desk.dataset.address),
});

desk.addEventListener("submit", (event) => {
  if (!event.target.dataset.key) return;
  event.preventDefault();
  if (event.target.id === "item" && isSaving()) return;
  outbox.keep(entryFor(event.target, event.submitter));
  outbox.send();
});

// What is shown as being saved must be what was sent.
desk.addEventListener("click", (event) => isSaving() && event.target.closest("#item") && event.preventDefault());

desk.addEventListener("input", ({ target: { form } }) => {
  if (form?.id !== "item") return;
  const entry = entryFor(form);
  attempt(() => sessionStorage.setItem(DRAFT, JSON.stringify(entry)));
  if (outbox.get(entry.key) && form.checkValidity()) {
    outbox.keep(entry); // Not sent by itself now, or half a note would go.
    tell("warn", "Your change is not saved yet. Save when you are ready.");
  }
});

const draft = attempt(() => JSON.parse(sessionStorage.getItem(DRAFT)));
for (const entry of [draft, outbox.get(byId("item")?.dataset.key)]) if (entry && isOnDesk(entry)) fillIn(entry);
outbox.send();
