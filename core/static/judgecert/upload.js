// The upload's forms work without this. It adds dropping a file, and keeps a redrawn form as its user left it.
import { attempt } from "./outbox.js";

// Choosing a file sends it, unless the server would only refuse it after a long wait.
function fits(input) {
  const most = Number(input.dataset.mostBytes) - 2 ** 16; // The form's other fields take some room too.
  const over = input.files[0]?.size > most;
  const advice = `The most is ${input.dataset.mostBytes / 2 ** 20} MiB. Compress it with gzip, or split it.`;
  input.setCustomValidity(over ? `That file is too large. ${advice}` : "");
  return input.reportValidity();
}

document.addEventListener("change", (event) => {
  const input = event.target;
  if (input.type !== "file" || !input.files.length) return;
  if (!fits(input)) return event.stopPropagation();
  if (input.form.matches(".drop")) input.form.requestSubmit();
}, true);

document.addEventListener("submit", ({ target }) => {
  if (target.matches(".drop")) target.querySelector("button").textContent = "Sending…";
});

for (const kind of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(kind, (event) => {
    const zone = event.target.closest?.(".drop");
    if (!zone) return;
    event.preventDefault();
    zone.classList.toggle("over", kind === "dragover");
    if (kind !== "drop" || !event.dataTransfer.files.length) return;
    zone.elements.file.files = event.dataTransfer.files;
    zone.elements.file.dispatchEvent(new Event("change"));
  });
}

// The reading is redrawn at each change of a menu. Text waits for the next, or leaving its field would redraw the
// page under the pointer. Until the server has it, the tab keeps it: through a redrawing, a reload or a new login.
const KEY = `judgecert typed ${location.pathname}`;
const within = (selector) => (event) => event.target.matches(`#reading :is(${selector})`);
const isText = within("textarea, [type=text]");
const isTyped = within("textarea, [type=text], [type=number]");
let typed = attempt(() => JSON.parse(sessionStorage.getItem(KEY))) ?? {};
let sent = {};
let opened = [];

function keep(texts) {
  typed = texts;
  attempt(() => sessionStorage.setItem(KEY, JSON.stringify(typed)));
}

function restore() {
  for (const [id, value] of Object.entries(typed)) Object.assign(document.getElementById(id) ?? {}, { value });
}

if (document.querySelector("#reading")) restore();
else if (document.querySelector(".steps")) keep({});
if (!document.querySelector(".doubts")) document.querySelector("#reading [aria-invalid=true]")?.focus();

document.addEventListener("submit", ({ target }) => target.id === "leave" && keep({}));
document.addEventListener("change", (event) => isText(event) && event.stopPropagation(), true);
document.addEventListener("input", (event) => isTyped(event) && keep({ ...typed, [event.target.id]: event.target.value }));
document.addEventListener("htmx:beforeRequest", () => (sent = typed));
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (detail.xhr.status === 400 && detail.serverResponse.includes('id="reading"')) {
    Object.assign(detail, { shouldSwap: true, isError: false });
  }
  opened = [...document.querySelectorAll("#reading details[open]")].map((one) => one.id);
});
document.addEventListener("htmx:afterSwap", ({ detail }) => {
  if (detail.xhr.status === 200) keep(Object.fromEntries(Object.entries(typed).filter(([id, text]) => sent[id] !== text)));
  restore();
  for (const id of opened) document.getElementById(id)?.setAttribute("open", "");
  document.querySelector("#unanswered")?.setAttribute("hidden", "");
  document.querySelector("#reading .note.bad")?.scrollIntoView({ block: "nearest" });
});
for (const kind of ["htmx:sendError", "htmx:responseError"]) {
  document.addEventListener(kind, ({ detail }) => {
    if (detail.xhr.status === 404) return location.assign(location.pathname); // It has gone, and its page says why.
    document.querySelector("#unanswered")?.removeAttribute("hidden");
  });
}
