// A browser empties a file input when a page loads. The upload form is sent without loading one, so that after a
// dry run, an error or a question the same files can be sent again.
document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (form.id !== "upload") return;
  event.preventDefault();
  if (form.ariaBusy === "true") return;
  const progress = form.querySelector("#progress");
  form.ariaBusy = "true";
  progress.textContent = "Uploading…";
  try {
    const reply = await fetch(location.href, { method: "POST", body: new FormData(form, event.submitter) });
    if (reply.redirected) return location.assign(reply.url);
    const main = new DOMParser().parseFromString(await reply.text(), "text/html").querySelector("main");
    if (!main?.querySelector("#upload")) {
      progress.textContent = main?.textContent.trim() || `The server refused the upload (${reply.status}).`;
      return;
    }
    for (const chosen of form.querySelectorAll("input[type=file]")) {
      main.querySelector(`input[name=${chosen.name}]`).replaceWith(chosen);
    }
    document.querySelector("main").replaceWith(main);
    main.tabIndex = -1;
    main.focus();
    scrollTo(0, 0);
  } catch {
    progress.textContent = "No answer came. If the file has changed, choose it again. Sending it twice adds nothing twice.";
  } finally {
    form.ariaBusy = "false";
  }
});
