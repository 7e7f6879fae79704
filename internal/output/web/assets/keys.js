// The keyboard. Keys that come while a page loads wait their turn, and none is dropped:
// a verdict falls on the commit that the keys before it led to.
import { focusDiff, isBusy } from "./visit.js";

const fields = "input:not([type=checkbox], [type=file]), textarea, select";
const editingKeys = ["Enter", "Escape", "Backspace"];
const waiting = [];

const all = (selector) => [...document.querySelectorAll(selector)];
const focusedField = () => document.activeElement.closest(fields);
const focusedRow = () => document.activeElement.closest(".rows tbody tr");

export function press(event) {
  const { key } = event;
  const field = focusedField();
  if (event.ctrlKey || event.metaKey || event.altKey) {
    if (key === "Enter" && field?.id === "text") field.form.requestSubmit();
    return;
  }
  if (key.length > 1 && !editingKeys.includes(key)) return;
  if (waiting.length > 0 || (isBusy() && !field)) {
    event.preventDefault();
    if (!event.repeat) waiting.push(key);
  } else if (field) {
    if (leaveField(field, key)) event.preventDefault();
  } else if (!event.repeat || key === "j" || key === "k") {
    // A held key must not reject one candidate after another.
    if (command(key)) event.preventDefault();
  }
}

export function replayKeys() {
  while (waiting.length > 0 && !isBusy()) {
    const key = waiting.shift();
    const field = focusedField();
    if (field) {
      type(field, key);
    } else if (key === "Enter") {
      document.activeElement.click();
    } else {
      command(key);
    }
  }
}

// forgetKeys is for when the page is not the one that the waiting keys were meant for.
export function forgetKeys() {
  waiting.length = 0;
}

// leaveField reports whether the key ends the typing. Enter in a verdict's field gives no verdict.
function leaveField(field, key) {
  const leaves = key === "Escape" || (key === "Enter" && field.matches("#comment, #curator"));
  if (leaves) {
    field.blur();
    focusDiff();
  }
  return leaves;
}

// type does for a key that had to wait what the browser would have done.
function type(field, key) {
  if (leaveField(field, key)) return;
  if (key === "Backspace") {
    document.execCommand("delete");
  } else if (key !== "Enter") {
    document.execCommand("insertText", false, key);
  } else if (field.matches("textarea")) {
    document.execCommand("insertLineBreak");
  } else {
    field.form.requestSubmit();
  }
}

// command reports whether the key is one.
function command(key) {
  const isPanelOpen = document.querySelector("#keys:popover-open");
  if (isPanelOpen && key !== "?") return false;
  if (key === "j" || key === "k") {
    move(key === "j" ? 1 : -1);
    return true;
  }
  if (key === "m") {
    focusedRow()?.querySelector("[name=mark]")?.click();
    return true;
  }
  const target = all("[data-key]").findLast((element) => element.dataset.key === key);
  if (target?.matches("input")) {
    target.focus();
    target.select();
  } else {
    target?.click();
  }
  return Boolean(target);
}

function move(step) {
  const rows = all(".rows tbody tr");
  if (rows.length > 0) {
    const next = Math.max(rows.indexOf(focusedRow()) + step, 0);
    rows[next]?.querySelector(".open").focus();
    return;
  }
  const candidates = all(".candidates a");
  const current = candidates.findIndex((link) => link.hasAttribute("aria-current"));
  candidates[current + step]?.click();
}
