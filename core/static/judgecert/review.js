// Keys for the review desk. Without this file the desk is an ordinary form.
const byId = (id) => document.getElementById(id);
const questions = () => [...document.querySelectorAll("#item .question")];
let current = 0;

function goTo(index, { scroll = true } = {}) {
  const all = questions();
  current = Math.max(0, Math.min(index, all.length - 1));
  all.forEach((question, at) => question.classList.toggle("current", at === current));
  all[current]?.focus({ preventScroll: !scroll });
}

const actions = {
  Enter: () => byId("save").click(),
  h: () => byId("hand-back").click(),
  j: () => goTo(current + 1),
  k: () => goTo(current - 1),
  n: () => byId("note").focus(),
  " ": () => {
    const pane = document.querySelector("#desk .pane.main");
    const atEnd = pane.scrollTop + pane.clientHeight >= pane.scrollHeight - 1;
    pane.scrollTop = atEnd ? 0 : pane.scrollTop + pane.clientHeight * 0.8;
  },
  "?": () => byId("help").showModal(),
};

function choose(key) {
  const choices = [...questions()[current].querySelectorAll("input")];
  const choice = choices.find((input) => input.dataset.keys.includes(key));
  if (!choice) return undefined;
  return () => {
    choice.checked = true;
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
  if (typing || pressing || modified || !byId("item") || byId("help").open) return;
  const action = actions[key] ?? choose(key);
  if (action) {
    event.preventDefault();
    action();
  }
});

document.addEventListener("focusin", (event) => {
  const at = questions().indexOf(event.target.closest(".question"));
  if (at >= 0) {
    current = at;
    questions().forEach((question, index) => question.classList.toggle("current", index === at));
  }
});
document.addEventListener("click", (event) => event.target.closest("#show-help") && actions["?"]());
for (const failure of ["htmx:sendError", "htmx:responseError"]) {
  document.addEventListener(failure, () => (byId("unsent").hidden = false));
}
document.addEventListener("htmx:afterSwap", () => {
  byId("unsent").hidden = true;
  window.scrollTo(0, 0);
  goTo(0, { scroll: false });
});
goTo(0, { scroll: false });
