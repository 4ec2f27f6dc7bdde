// Loaded before the page is drawn, so that it never flashes in the wrong theme or size.
{
  const root = document.documentElement;
  if (localStorage.pairmarkTheme) root.dataset.theme = localStorage.pairmarkTheme;
  if (localStorage.pairmarkSize) root.style.setProperty("--reading", `${localStorage.pairmarkSize}px`);

  // The workspace's first pair is asked for now, so that it is there when the page's own scripts are.
  const { first, lane, token } = document.currentScript.dataset;
  if (first && !location.search) {
    const headers = { "Content-Type": "application/json", "X-CSRFToken": token };
    window.firstPair = fetch(first, { method: "POST", headers, body: JSON.stringify({ lane }) }).then((reply) =>
      reply.ok && reply.json()
    ).catch(() => {});
  }

  function enlarge(picture) {
    const dialog = Object.assign(document.createElement("dialog"), { className: "enlarged" });
    const copy = picture.cloneNode(true);
    copy.classList.replace("picture", "whole");
    dialog.append(copy);
    dialog.addEventListener("click", () => dialog.close());
    dialog.addEventListener("close", () => dialog.remove());
    document.body.append(dialog);
    dialog.showModal();
  }

  addEventListener("click", (event) => {
    const { target } = event;
    if (target.closest("[data-theme-switch]")) {
      const dark = root.dataset.theme
        ? root.dataset.theme === "dark"
        : matchMedia("(prefers-color-scheme: dark)").matches;
      localStorage.pairmarkTheme = root.dataset.theme = dark ? "light" : "dark";
    }
    if (target.closest(".picture")) enlarge(target.closest(".picture"));
    if (target.dataset.confirm && !confirm(target.dataset.confirm)) event.preventDefault();
    if (target.matches("[data-goes-back]")) {
      event.preventDefault();
      history.back(); // To the form as it was filled in.
    }
    if (target.matches("input[readonly]")) target.select();
  });
  // A double click would send a form twice, and show only the answer to the second.
  addEventListener("submit", (event) => {
    const form = event.target;
    if (form.method !== "post") return;
    if (Date.now() - form.sentAt < 1000) event.preventDefault();
    form.sentAt = Date.now();
  });
  addEventListener("change", ({ target }) => {
    for (const box of target.dataset.ticks ? document.getElementsByName(target.dataset.ticks) : []) {
      box.checked = target.checked && !box.disabled;
    }
    const reloads = target.matches(
      "[data-submit-on-change] :is(select, [name=baseline], [name=sample], [name=teacher])",
    );
    // A box that was typed in changes as a button is pressed, and a reload then would swallow the click.
    if (reloads && !target.form.querySelector(":is(a, button):active")) target.form.submit();
  });
  addEventListener("DOMContentLoaded", () => {
    for (const tab of document.querySelectorAll(":is(.tabs, .subtabs) [aria-current]")) {
      tab.parentElement.scrollLeft = tab.offsetLeft - innerWidth / 2;
    }
    // A page that answers a button takes the address of the page that the button was on. Its links then work, and Back
    // and Reload do not ask to send the form again.
    const own = document.querySelector("link[rel=canonical]");
    if (own) history.replaceState(null, "", own.href);
    const zone = document.querySelector("input[type=hidden][name=time_zone]");
    if (zone) zone.value = Intl.DateTimeFormat().resolvedOptions().timeZone;
  });
}
