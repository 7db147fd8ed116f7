// What is typed into a form marked `data-draft` is kept in this tab until the server says that the act was done. So it
// outlasts Back, a reload, an expired login and a server that is down. A field with autocomplete="off" is left out.
import { attempt } from "./outbox.js";

const LAST_SENT = "judgecert last sent";
const DOUBLE_CLICK_MS = 1_500;

const keyOf = (form) => `judgecert draft ${document.body.dataset.user} ${location.pathname}${location.search} ${form.dataset.draft}`;
const isBox = (field) => ["checkbox", "radio"].includes(field.type);
const nameOf = (field) => (isBox(field) ? `${field.name}=${field.value}` : field.name);
const valueOf = (field) => (isBox(field) ? field.checked : field.value);
const isKept = (field) =>
  field.name && field.autocomplete !== "off" && !["hidden", "password", "file", "submit", "fieldset"].includes(field.type);

const read = (form) => attempt(() => JSON.parse(sessionStorage.getItem(keyOf(form)))) ?? {};
const forget = (key) => attempt(() => sessionStorage.removeItem(key));

function keep(form, fields) {
  const typed = Object.fromEntries(fields.filter(isKept).map((field) => [nameOf(field), valueOf(field)]));
  attempt(() => sessionStorage.setItem(keyOf(form), JSON.stringify({ ...read(form), ...typed })));
}

function restore(form) {
  const draft = read(form);
  const differs = (field) => Object.hasOwn(draft, nameOf(field)) && draft[nameOf(field)] !== valueOf(field);
  const fields = [...form.elements].filter(isKept).filter(differs);
  for (const field of fields) field[isBox(field) ? "checked" : "value"] = draft[nameOf(field)];
  if (!fields.length) return;

  const notice = document.getElementById("restored").content.firstElementChild.cloneNode(true);
  notice.querySelector("button").addEventListener("click", () => {
    forget(keyOf(form));
    form.reset();
    notice.remove();
  });
  form.prepend(notice);
}

const lastSent = attempt(() => sessionStorage.getItem(LAST_SENT));
if (lastSent && document.querySelector("[data-done]")) forget(lastSent);
forget(LAST_SENT);

// A page that answers a POST becomes an ordinary one, so that neither a reload nor Back sends anything again.
if (document.querySelector("[data-sent]")) history.replaceState(history.state, "");

for (const form of document.querySelectorAll("form[data-draft]")) {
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
