// Keys and live updates. Every page works without this file.
"use strict";

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const wideScreen = matchMedia("(min-width: 1100px)");

// While a page or a commit loads, keys wait: a verdict must fall on what is on the screen.
let busy = false;
let latest = 0;

function setBusy(value) {
  busy = value;
  document.body.toggleAttribute("aria-busy", value);
}

// refresh replaces the regions that a page marks with those that the server now gives.
async function refresh(url) {
  const turn = ++latest;
  const response = await fetch(url);
  if (!response.ok) throw new Error(response.statusText);
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  if (turn !== latest) return false;
  const focused = document.activeElement.id;
  for (const region of all("[data-swap], [data-live]")) {
    const next = fresh.getElementById(region.id);
    if (!next) throw new Error("the page has changed");
    if (next.isEqualNode(region)) continue;
    const top = region.id === "commit" ? 0 : region.scrollTop;
    region.replaceWith(next);
    next.scrollTop = top;
  }
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
  return true;
}

// showCommit leaves the advisory's column where the curator has scrolled it.
async function showCommit(url) {
  setBusy(true);
  try {
    if (!(await refresh(url))) return;
    history.replaceState(null, "", url);
    setBusy(false);
    settle();
  } catch {
    location.href = url;
  }
}

// settle gives the focus to the diff, so that Space and the arrows scroll it.
function settle() {
  if (!wideScreen.matches) return;
  document.querySelector(".candidates [aria-current]")?.scrollIntoView({ block: "nearest" });
  document.getElementById("commit")?.focus({ preventScroll: true });
}

function move(step) {
  const rows = all(".rows .open");
  if (rows.length) {
    const at = rows.findIndex((row) => row.closest("tr").contains(document.activeElement));
    rows[Math.max(at + step, 0)]?.focus();
    return;
  }
  const candidates = all(".candidates a");
  candidates[candidates.findIndex((a) => a.hasAttribute("aria-current")) + step]?.click();
}

document.addEventListener("keydown", (event) => {
  const field = event.target.closest("input, textarea, select");
  if (field) {
    if (event.key === "Escape") {
      field.blur();
      settle();
    } else if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && field.id === "text") {
      field.form.requestSubmit();
    }
    return;
  }
  if (event.ctrlKey || event.metaKey || event.altKey || busy) return;
  if (event.key === "j" || event.key === "k") {
    move(event.key === "j" ? 1 : -1);
    return;
  }
  // A held key must not reject one candidate after another.
  const target = !event.repeat && all("[data-key]").find((e) => e.dataset.key === event.key);
  if (!target) return;
  event.preventDefault();
  if (target.matches("input")) {
    target.focus();
    target.select();
  } else {
    target.click();
  }
});

document.addEventListener("click", (event) => {
  if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  const link = event.target.closest("a");
  if (link?.matches(".candidates a, .members a, .verdicts a")) {
    event.preventDefault();
    showCommit(link.href);
  } else if (link?.hasAttribute("data-key")) {
    setBusy(true);
  } else if (!link && getSelection().isCollapsed) {
    event.target.closest(".rows tbody tr")?.querySelector(".open").click();
  }
});

document.addEventListener("submit", (event) => {
  if (busy) event.preventDefault();
  setBusy(true);
});

document.addEventListener("change", (event) => {
  if (event.target.matches(".filters select")) event.target.form.requestSubmit();
});

// The back button can restore a page as it was left, and Escape can stop a load.
addEventListener("pageshow", () => setBusy(false));
window.navigation?.addEventListener("navigateerror", () => setBusy(false));

(async () => {
  for (;;) {
    await new Promise((wake) => setTimeout(wake, 2000));
    const typing = document.activeElement.closest("[data-swap] input");
    if (document.querySelector("[data-live]") && !document.hidden && !busy && !typing) {
      // The daemon may be restarting; the next turn tries again.
      await refresh(location.href).catch(() => {});
    }
  }
})();

settle();
