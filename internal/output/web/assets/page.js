// Keys, live updates, and moving between pages without reloading. Every page works without scripts.
import { press, replayKeys, forgetKeys } from "./keys.js";
import { saveDraft, savePlace } from "./memory.js";
import { arrive, isBusy, isSending, onSettled, refresh, visit } from "./visit.js";

const refreshInterval = 2000;

// isPage tells the pages that visit can show from downloads, the API and other sites.
function isPage(link) {
  const isAnchor = link.getAttribute("href").startsWith("#");
  return link.origin === location.origin && !link.pathname.startsWith("/v1/") && !isAnchor;
}

// A link waits for the answer to a form, which may say that a verdict was not saved.
let heldLink = null;

function follow(url) {
  if (isSending()) {
    heldLink = url;
  } else {
    visit(url);
  }
}

function goOn(worked) {
  const url = heldLink;
  heldLink = null;
  if (!worked) {
    forgetKeys();
  } else if (url) {
    visit(url);
  } else {
    replayKeys();
  }
}

function markAll() {
  const boxes = [...document.querySelectorAll("[name=mark]")];
  const wanted = boxes.some((box) => !box.checked);
  for (const box of boxes) box.checked = wanted;
}

document.addEventListener("click", (event) => {
  if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  // Keys that still wait were meant for the page that the mouse is leaving.
  if (event.isTrusted) forgetKeys();
  const link = event.target.closest("a[href]");
  if (link && isPage(link)) {
    event.preventDefault();
    follow(link.href);
  } else if (event.target.closest("#mark-all")) {
    markAll();
  } else if (!link && !event.target.closest(".mark") && getSelection().isCollapsed) {
    const opener = event.target.closest(".rows tbody tr")?.querySelector(".open");
    opener?.focus();
    opener?.click();
  }
});

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.hasAttribute("data-native")) return;
  event.preventDefault();
  if (isSending()) return;
  // From here on, keys are commands again.
  if (document.activeElement.matches("input, textarea")) document.activeElement.blur();
  const fields = new FormData(form, event.submitter);
  if (form.method === "get") {
    visit(form.action.split("?")[0] + "?" + new URLSearchParams(fields));
    return;
  }
  const body = form.enctype === "multipart/form-data" ? fields : new URLSearchParams(fields);
  visit(form.action, { form, body });
});

document.addEventListener("change", (event) => {
  if (event.target.matches(".filters select")) event.target.form.requestSubmit();
});
// Tools that drive a browser send a key's character even if its keydown was cancelled.
let keyWasCommand = false;
document.addEventListener("keydown", (event) => {
  press(event);
  keyWasCommand = event.defaultPrevented;
});
document.addEventListener("keypress", (event) => {
  if (keyWasCommand) event.preventDefault();
});
document.addEventListener("input", (event) => saveDraft(event.target));
document.addEventListener("focusin", savePlace);
addEventListener("pagehide", savePlace);

// Back shows a page as it is now, not as it was left.
history.scrollRestoration = "manual";
addEventListener("popstate", () => {
  const isAnchor = location.hash === "#main";
  if (!isAnchor) visit(location.href, { returning: true });
});
addEventListener("pageshow", (event) => {
  if (event.persisted) visit(location.href, { returning: true });
});

async function keepLive() {
  for (;;) {
    await new Promise((wake) => setTimeout(wake, refreshInterval));
    if (!document.hidden && !isBusy()) await refresh();
  }
}

onSettled(goOn);
arrive(location.hash, performance.getEntriesByType("navigation")[0]?.type === "back_forward");
keepLive();
