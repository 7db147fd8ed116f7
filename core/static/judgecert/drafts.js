// What is typed into a form marked `data-draft` is kept in this tab until the server says that the act was done. So it
// outlasts Back, a reload, an expired login and a server that is down. A field with autocomplete="off" is left out.
import { attempt } from "./outbox.js";

const LAST_SENT = "judgecert last sent";
const DOUBLE_CLICK_MS = 1_500;
const MINE = `judgecert draft ${document.body.dataset.user} `;

const here = location.pathname + location.search;
const keyOf = (form) => `${MINE}${here} ${form.dataset.draft}`;
const isBox = (field) => ["checkbox", "radio"].includes(field.type);
const nameOf = (field) => `${field.type} ${field.name} ${isBox(field) ? field.value : ""}`;
const valueOf = (field) => (isBox(field) ? field.checked : field.value);
const isKept = (field) =>
  field.name && field.autocomplete !== "off" && !["hidden", "password", "file", "submit", "fieldset"].includes(field.type);

const read = (key) => attempt(() => JSON.parse(sessionStorage.getItem(key))) ?? {};
const forget = (key) => attempt(() => sessionStorage.removeItem(key));

function keep(form, fields) {
  const typed = Object.fromEntries(fields.filter(isKept).map((field) => [nameOf(field), valueOf(field)]));
  attempt(() => sessionStorage.setItem(keyOf(form), JSON.stringify({ ...read(keyOf(form)), ...typed })));
}

function restore(form) {
  const draft = read(keyOf(form));
  const differs = (field) => Object.hasOwn(draft, nameOf(field)) && draft[nameOf(field)] !== valueOf(field);
  const fields = [...form.elements].filter(isKept).filter(differs);
  for (const field of fields) field[isBox(field) ? "checked" : "value"] = draft[nameOf(field)];
  if (fields.length) form.prepend(notice("restored", keyOf(form), () => form.reset()));
}

// A colleague may have done the act meanwhile, which leaves no form to put the text back into.
function showLeftOvers(path, forms) {
  const keys = attempt(() => Object.keys(sessionStorage)) ?? [];
  for (const key of keys.filter((one) => one.startsWith(`${MINE}${path} `) && !forms.map(keyOf).includes(one))) {
    const texts = Object.entries(read(key)).filter(([name, text]) => name.startsWith("textarea") && text.trim());
    if (!texts.length) continue;
    const box = notice("left-over", key);
    for (const [, textContent] of texts) {
      box.append(Object.assign(document.createElement("p"), { className: "text typed", textContent }));
    }
    document.querySelector("main").prepend(box);
  }
}

function notice(template, key, onDiscard) {
  const box = document.getElementById(template).content.firstElementChild.cloneNode(true);
  box.querySelector("button").addEventListener("click", () => {
    forget(key);
    onDiscard?.();
    box.remove();
  });
  return box;
}

const lastSent = attempt(() => sessionStorage.getItem(LAST_SENT));
if (lastSent && document.querySelector("[data-done]")) forget(lastSent);
forget(LAST_SENT);

const forms = [...document.querySelectorAll("form[data-draft]")];
// A page that answers a POST becomes an ordinary one, so that neither a reload nor Back sends anything again.
if (document.querySelector("[data-sent]")) history.replaceState(history.state, "");
else showLeftOvers(document.querySelector("[data-gone]")?.dataset.gone ?? here, forms);

for (const form of forms) {
  if ("sent" in form.dataset) keep(form, [...form.elements]);
  else restore(form);

  let sentAt = -Infinity;
  form.addEventListener("input", ({ target }) => keep(form, target.type === "radio" ? [...form.elements] : [target]));
  form.addEventListener("submit", (event) => {
    if (event.timeStamp - sentAt < DOUBLE_CLICK_MS) return event.preventDefault();
    sentAt = event.timeStamp;
    attempt(() => sessionStorage.setItem(LAST_SENT, keyOf(form)));
  });
}
