// The keyboard. Keys that come while a page loads wait their turn, and none is dropped:
// a verdict falls on the commit that the keys before it led to.
import { focusDiff, isBusy } from "./visit.js";

const fields = "input:not([type=checkbox], [type=file]), textarea, select";
const editingKeys = ["Enter", "Escape", "Backspace"];
const steps = { j: 1, k: -1 };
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
  } else if (!event.repeat || steps[key]) {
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
      command(key, steps[key] ? 1 + takeRun(key) : 1);
    }
  }
}

// takeRun removes and counts the repeats of a key, as the diffs on the way need not be loaded.
function takeRun(key) {
  const end = waiting.findIndex((other) => other !== key);
  return waiting.splice(0, end < 0 ? waiting.length : end).length;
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
function command(key, times = 1) {
  const isPanelOpen = document.querySelector("#keys:popover-open");
  if (isPanelOpen && key !== "?") return false;
  if (steps[key]) {
    move(steps[key] * times);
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

// stepped returns the item that lies some steps from an index, or the one at that end of the list.
const stepped = (list, index, step) => list[Math.max(Math.min(index + step, list.length - 1), 0)];

function move(step) {
  const rows = all(".rows tbody tr");
  if (rows.length > 0) {
    stepped(rows, rows.indexOf(focusedRow()), step).querySelector(".open").focus();
    return;
  }
  const candidates = all(".candidates a");
  const current = candidates.findIndex((link) => link.hasAttribute("aria-current"));
  const next = stepped(candidates, current, step);
  if (next !== candidates[current]) next?.click();
}
