// Keys for the review desk. Without this file the desk is an ordinary form.
import { isSaving } from "./saving.js";

const byId = (id) => document.getElementById(id);
const questions = () => [...document.querySelectorAll("#item .question")];
let current = 0;

function goTo(index, { scroll = true } = {}) {
  const all = questions();
  current = Math.max(0, Math.min(index, all.length - 1));
  all.forEach((question, at) => question.classList.toggle("current", at === current));
  all[current]?.focus({ preventScroll: !scroll });
}

// Of several judges' critiques, the first that is not rated yet; else the last.
function rateCritique(answer) {
  const forms = [...document.querySelectorAll("#last .rating")];
  const form = forms.find((one) => !one.querySelector("[aria-pressed=true]")) ?? forms.at(-1);
  form?.querySelector(`button[value=${answer}]`).click();
}

const deskActions = {
  y: () => rateCritique("right"),
  x: () => rateCritique("wrong"),
  "?": () => byId("help").showModal(),
};

const itemActions = {
  Enter: () => byId("save").click(),
  h: () => byId("hand-back").click(),
  j: () => goTo(current + 1),
  k: () => goTo(current - 1),
  n: () => byId("note").focus(),
  " ": () => {
    const pane = document.querySelector("#work .pane.main");
    const atEnd = pane.scrollTop + pane.clientHeight >= pane.scrollHeight - 1;
    pane.scrollTop = atEnd ? 0 : pane.scrollTop + pane.clientHeight * 0.7;
  },
};

function choose(key) {
  const choices = [...questions()[current].querySelectorAll("input")];
  const choice = choices.find((input) => input.dataset.keys.includes(key));
  if (!choice) return undefined;
  return () => {
    choice.click();
    goTo(current + 1);
  };
}

document.addEventListener("keydown", (event) => {
  const { target } = event;
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  if (key === "Escape" && target.id === "note") goTo(current);
  const typing = target.matches("textarea, select, input:not([type=radio])");
  const pressing =
    (key === "Enter" && target.matches("a, button, summary")) ||
    (key === " " && target.matches("input, button, summary, .pane"));
  // A held key must not answer the next item unseen.
  const modified = event.ctrlKey || event.metaKey || event.altKey || event.repeat;
  if (typing || pressing || modified || byId("help").open) return;
  const action = deskActions[key] ?? (byId("item") && (itemActions[key] ?? choose(key)));
  if (!action) return;
  event.preventDefault();
  if (!isSaving()) action();
});

document.addEventListener("focusin", (event) => {
  const at = questions().indexOf(event.target.closest(".question"));
  if (at >= 0) {
    current = at;
    questions().forEach((question, index) => question.classList.toggle("current", index === at));
  }
});
document.addEventListener("click", (event) => event.target.closest("#show-help") && deskActions["?"]());
byId("desk").addEventListener("shown", ({ detail: { isNew } }) => {
  if (isNew) window.scrollTo(0, 0);
  if (isNew || document.activeElement === document.body) goTo(isNew ? 0 : current, { scroll: false });
});
goTo(0, { scroll: false });
