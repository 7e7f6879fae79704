// What a tab remembers: text that was typed but not sent, and the curator's place in each queue.

function remember(key, value) {
  try {
    sessionStorage.setItem(key, JSON.stringify(value));
  } catch {
    // Storage is full or turned off. The page works without.
  }
}

function recall(key) {
  try {
    return JSON.parse(sessionStorage.getItem(key));
  } catch {
    return null;
  }
}

const draftKey = (field) => "draft " + field.dataset.draft;

export function saveDraft(field) {
  if (field.dataset.draft) remember(draftKey(field), { text: field.value });
}

// markDraftsSent empties a form that was taken. Only Back shows a paste again.
export function markDraftsSent(form) {
  for (const field of form.querySelectorAll("[data-draft]")) {
    const paste = { text: field.value, sent: true };
    remember(draftKey(field), field.matches("textarea") ? paste : null);
  }
  form.reset();
}

export function restoreDrafts(returning) {
  for (const field of document.querySelectorAll("[data-draft]")) {
    const draft = recall(draftKey(field));
    if (draft && (returning || !draft.sent) && field.value === "") field.value = draft.text;
  }
}

const rows = () => [...document.querySelectorAll(".rows .open")];
const placeKey = () => "place " + document.body.dataset.here;
const isQueue = () => document.body.dataset.page === "queue";

export function savePlace() {
  if (!isQueue()) return;
  const row = document.activeElement.closest("tr")?.querySelector(".open");
  const focus = row ? { id: row.id, index: rows().indexOf(row) } : {};
  remember(placeKey(), { ...recall(placeKey()), ...focus, top: scrollY });
  remember("queue", document.body.dataset.here);
}

// restorePlace focuses the row that an address's hash names, else the one last visited,
// else the one that has taken its place. Other pages get their way back to the queue.
export function restorePlace(hash) {
  if (!isQueue()) {
    document.getElementById("to-queue").href = recall("queue") ?? "/";
    return;
  }
  const place = recall(placeKey()) ?? {};
  const id = hash ? decodeURIComponent(hash.slice(1)) : place.id;
  const listed = rows();
  const row = listed.find((link) => link.id === id) ?? listed[Math.min(place.index, listed.length - 1)];
  scrollTo(0, place.top ?? 0);
  row?.focus();
}
