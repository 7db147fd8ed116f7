// The panes that show a response, on any page: their two other views, their last turn, and the signs that they scroll.
(() => {
  const root = document.documentElement;
  const VIEW_KEYS = { r: "raw", m: "marks" };
  const placed = new WeakSet();

  function showEdges(pane) {
    pane.classList.toggle("more-above", pane.scrollTop > 1);
    pane.classList.toggle("more-below", pane.scrollTop + pane.clientHeight < pane.scrollHeight - 2);
  }

  // The last thing said: the input after earlier turns, or a chat's last turn.
  function showLastTurn(pane) {
    const parts = pane.querySelectorAll(".part");
    const part = parts[parts.length - 1];
    const turns = [...(part?.querySelectorAll(".turn:not(.turn .turn)") ?? [])].filter((turn) => turn.offsetParent);
    const last = turns.length > 1 ? turns.at(-1) : parts.length > 1 ? part : null;
    const underTag = 2 * (pane.querySelector(".tag")?.offsetHeight ?? 0); // A prompt's diff has none.
    pane.scrollTop = last ? last.offsetTop - underTag : 0;
  }

  // A pane has no size until its page is laid out, or the <details> around it is opened.
  const sizes = new ResizeObserver((entries) => {
    for (const { target } of entries) {
      const pane = target.closest(".pane");
      if (!pane.isConnected) sizes.unobserve(target);
      if (!pane.clientHeight) continue;
      if (!placed.has(pane)) showLastTurn(pane);
      placed.add(pane);
      showEdges(pane);
    }
  });

  function prepare() {
    document.querySelectorAll(".pane, .part").forEach((one) => sizes.observe(one));
    for (const button of document.querySelectorAll("[data-view]")) {
      button.setAttribute("aria-pressed", root.classList.contains(`show-${button.dataset.view}`));
    }
  }

  function toggle(view) {
    const shown = root.classList.toggle(`show-${view}`);
    prepare();
    if (view === "raw" && !shown) document.querySelectorAll(".pane").forEach(showLastTurn);
  }

  document.addEventListener("scroll", ({ target }) => target.matches?.(".pane") && showEdges(target), true);
  document.addEventListener("click", (event) => {
    const button = event.target.closest("[data-view]");
    if (button) toggle(button.dataset.view);
    if (button && event.detail) button.blur(); // After a click, Enter should save and not press it again.
  });
  document.addEventListener("keydown", (event) => {
    const view = VIEW_KEYS[event.key?.toLowerCase()];
    const typing = event.target.matches("textarea, select, input:not([type=radio], [type=checkbox])");
    const modified = event.ctrlKey || event.metaKey || event.altKey || event.repeat;
    if (view && !typing && !modified && document.querySelector(".panes")) toggle(view);
  });
  const holdsPane = (node) => node.querySelector?.(".pane");
  new MutationObserver((changes) => changes.some((change) => [...change.addedNodes].some(holdsPane)) && prepare())
    .observe(document.body, { childList: true, subtree: true });
  prepare();
})();
