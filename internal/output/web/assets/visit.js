// Loading pages into the one document, so that no key is lost between two of them.
import { markDraftsSent, restoreDrafts, restorePlace, savePlace } from "./memory.js";
import { morph } from "./morph.js";

const wideScreen = matchMedia("(min-width: 1100px)");
// refreshPatience is how long a silent daemon may take before it counts as unreachable.
const refreshPatience = 20000;

// current is the visit under way, if any. Each visit has a higher turn than the last.
let current = null;
let turns = 0;
let settled = () => {};

export const isBusy = () => current !== null;
export const isSending = () => Boolean(current?.body);

// onSettled names what to call after a visit, with whether it went as asked.
export function onSettled(callback) {
  settled = callback;
}

const byID = (id) => document.getElementById(id);
const advisoryOf = (page) => page.getElementById("columns")?.dataset.advisory;
const shownCommit = () => byID("commit")?.dataset.commit;

async function load(url, options) {
  const response = await fetch(url, options);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (!page.body.dataset.page) throw new Error("not one of the daemon's pages");
  return { page, status: response.status };
}

// visit shows the page at an address, or the answer to a form's body.
export async function visit(url, { form, body, returning = false } = {}) {
  savePlace();
  const turn = ++turns;
  current = { body };
  document.documentElement.setAttribute("aria-busy", "true");
  const loaded = await load(url, body && { method: "POST", body }).catch(() => null);
  if (turn !== turns) return;

  const worked = loaded !== null && !loaded.page.querySelector("[role=alert]");
  if (worked && form) markDraftsSent(form);
  // A verdict reorders the candidates, and puts its warnings above them.
  if (form) byID("candidates")?.scrollTo(0, 0);
  if (loaded) show(loaded.page, new URL(url).hash, returning);
  byID("offline").hidden = loaded !== null;
  current = null;
  document.documentElement.removeAttribute("aria-busy");
  settled(worked);
}

function show(page, hash, returning) {
  const { here } = page.body.dataset;
  const sameAdvisory = advisoryOf(page) && advisoryOf(page) === advisoryOf(document);
  const sameAddress = here === location.pathname + location.search;
  if (returning || sameAdvisory || sameAddress) {
    history.replaceState(null, "", here);
  } else {
    history.pushState(null, "", here);
  }
  document.title = page.title;
  if (sameAdvisory) {
    update(page);
    return;
  }
  document.body.replaceWith(page.body);
  scrollTo(0, 0);
  arrive(hash, returning);
}

// update leaves an advisory's columns where they are scrolled, and its fields as they are typed.
function update(page) {
  const before = shownCommit();
  morph(document.body, page.body);
  restoreDrafts(false);
  if (shownCommit() !== before) {
    byID("commit").scrollTop = 0;
    document.querySelector(".candidates [aria-current]")?.scrollIntoView({ block: "nearest" });
    if (!wideScreen.matches) byID("commit").scrollIntoView();
  }
  focusDiff();
  showAlert();
}

// arrive makes ready a page that has just come.
export function arrive(hash, returning) {
  restoreDrafts(returning);
  restorePlace(hash);
  document.querySelector("[autofocus]")?.focus();
  focusDiff();
  showAlert();
}

// focusDiff lets Space and the arrows scroll the diff, unless the curator is typing.
export function focusDiff() {
  const isTyping = document.activeElement.matches("input, textarea");
  if (wideScreen.matches && !isTyping) byID("commit")?.focus({ preventScroll: true });
}

function showAlert() {
  document.querySelector("[role=alert]")?.scrollIntoView({ block: "nearest" });
}

// refresh brings the page's live regions up to date. On a page without any it only watches the daemon.
export async function refresh() {
  const turn = turns;
  const regions = [...document.querySelectorAll("[data-live]")];
  const options = { signal: AbortSignal.timeout(refreshPatience) };
  const request = regions.length > 0 ? load(document.body.dataset.here, options) : fetch("/readyz", options);
  const loaded = await request.catch(() => null);
  if (turn !== turns) return;
  byID("offline").hidden = loaded !== null && loaded.status < 500;
  if (loaded?.status !== 200 || regions.length === 0) return;

  if (loaded.page.body.dataset.page !== document.body.dataset.page) {
    visit(location.href, { returning: true });
    return;
  }
  const focused = document.activeElement;
  savePlace();
  for (const region of regions) {
    const fresh = loaded.page.getElementById(region.id);
    if (fresh) morph(region, fresh);
  }
  if (document.activeElement === focused) return;
  // Moving an element takes the focus from it.
  if (focused.isConnected) {
    focused.focus({ preventScroll: true });
  } else {
    restorePlace("");
  }
}
