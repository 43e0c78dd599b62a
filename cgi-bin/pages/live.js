// Fetches the page again until it says that it is final. Only the text of the status line changes meanwhile,
// so that a screen reader announces it and the focus stays where it is.
async function refresh() {
  try {
    const reply = await fetch(`${location.pathname}?wait=2`);
    const next = new DOMParser().parseFromString(await reply.text(), "text/html").querySelector("main");
    if (reply.status < 429 && !next.hasAttribute("data-live")) return location.reload();
    document.querySelector("[role=status]").textContent = next.querySelector("[role=status]").textContent;
    document.querySelector("progress").replaceWith(next.querySelector("progress"));
  } catch {
    // The next round tries again.
  }
  setTimeout(refresh, 500);
}
refresh();
