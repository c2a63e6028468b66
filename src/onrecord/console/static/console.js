// Conveniences only: every page works without this. Stored text never passes through it as markup.
"use strict";

const BOUNCE_MS = 400;
const DOUBLE_CLICK_MS = 500;
const DOUBLE_CLICK_PX = 20;
const RESEND_MS = 10_000;

const root = document.documentElement;
root.classList.add("js");
try {
  root.dataset.theme = localStorage.getItem("theme") ?? "";
} catch {
  // Storage is blocked, so the system theme applies.
}

function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (root.dataset.theme || system) === "dark" ? "light" : "dark";
  root.dataset.theme = next === system ? "" : next;
  localStorage.setItem("theme", root.dataset.theme);
}

// Keep a value for this tab's next page, and return what the last page kept under that name.
function swapStored(name, value) {
  try {
    const before = JSON.parse(sessionStorage.getItem(name));
    sessionStorage.setItem(name, JSON.stringify(value ?? null));
    return before;
  } catch {
    return null;
  }
}

// Whether this key has just made a decision, too lately for anyone to have read the next card.
function isBounce(key) {
  const [last, at] = swapStored("key", [key, Date.now()]) ?? [];
  return key === last && Math.abs(Date.now() - at) < BOUNCE_MS;
}

function setUpQueue(form, position) {
  const cases = [...form.querySelectorAll(".case")];
  const ticks = cases.map((each) => each.querySelector("[name=id]"));
  const all = form.querySelector("[data-all]");
  const bulk = form.querySelector("[data-bulk]");
  const selected = () => ticks.filter((tick) => tick.checked).length;
  let current = -1;

  function count() {
    all.checked = selected() === ticks.length;
    all.indeterminate = selected() > 0 && !all.checked;
    form.classList.toggle("selecting", selected() > 0);
    form.querySelector("[data-selected]").textContent =
      selected() ? `${selected()} selected` : "Select all";
  }

  function move(to) {
    const next = cases[Math.max(0, Math.min(to, cases.length - 1))];
    next.focus({ preventScroll: true });
    next.scrollIntoView({ block: "nearest" });
  }

  function isOnScreen(card) {
    const { top, bottom } = card.querySelector(".text").getBoundingClientRect();
    return bottom > bulk.getBoundingClientRect().bottom && top < innerHeight;
  }

  // A key acts only on a card that can be seen. Otherwise it brings one into view.
  function withCard(act) {
    if (current < 0) move(Math.max(cases.findIndex(isOnScreen), 0));
    else if (isOnScreen(cases[current])) act(cases[current]);
    else cases[current].scrollIntoView({ block: "start" });
  }

  function press(key) {
    const button = `[data-key="${key}"]`;
    const forAll = selected() && bulk.querySelector(button);
    const click = (found) => found && ("fo".includes(key) || !isBounce(key)) && found.click();
    if (forAll) click(forAll);
    else withCard((card) => click(card.querySelector(button)));
  }

  const step = (by) => () => (current < 0 ? withCard() : move(current + by));
  const moves = { j: step(1), k: step(-1) };
  const keys = { ...moves, x: () => withCard(() => ticks[current].click()), X: () => all.click() };
  for (const key of "acrfo") keys[key] = () => press(key);

  addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(keys, event.key)) return;
    // With the focus elsewhere, a key can only lead back into the queue.
    if (!form.contains(event.target) && !(event.key in moves)) return;
    event.preventDefault();
    // A key that is held down must not decide on records that nobody has read.
    if (!event.repeat || event.key in moves) keys[event.key]();
  });
  form.addEventListener("focusin", (event) => {
    const index = cases.indexOf(event.target.closest(".case"));
    if (index < 0) return;
    form.elements.at.value = current = index;
    cases.forEach((each, n) => each.classList.toggle("current", n === current));
  });
  form.addEventListener("change", (event) => {
    if (event.target === all) ticks.forEach((tick) => (tick.checked = all.checked));
    count();
  });
  // Back returns to the record that was opened and not to its place, which another may have taken.
  form.addEventListener("click", ({ target }) => {
    const opens = target.closest(".case")?.contains(target.closest("a, [data-key=f]"));
    swapStored("opened", opens ? ticks[current]?.value : null);
  });
  const isReturn = /back_forward|reload/.test(performance.getEntriesByType("navigation")[0]?.type);
  const opened = swapStored("opened", null);
  const start = isReturn ? ticks.findIndex((tick) => tick.value === opened) : position;
  if (start >= 0) move(start);
}

// A page sends one change. A second submit would take the first one's answer away.
function sendOnce() {
  let sent = false;
  addEventListener("submit", (event) => {
    if ((event.submitter?.formMethod || event.target.method) !== "post") return;
    if (sent) event.preventDefault();
    sent = true;
    // The request may have been stopped, and the server refuses a repeat in any case.
    setTimeout(() => (sent = false), RESEND_MS);
  });
}

// A click can uncover a button, as when it closes a notice. A second in that place is not meant for it.
function ignoreSecondClicks() {
  let last = null;
  const check = (event) => {
    if (!event.detail) return; // it came from a key
    const button = event.target.closest("form[method=post] button");
    const isSecond =
      last &&
      (event.detail > 1 || event.timeStamp - last.timeStamp < DOUBLE_CLICK_MS) &&
      Math.hypot(event.screenX - last.screenX, event.screenY - last.screenY) < DOUBLE_CLICK_PX;
    if (button && isSecond && !button.contains(last.target)) event.preventDefault();
    else last = event;
  };
  addEventListener("click", check, { capture: true });
}

function setUpFinder(form) {
  form.addEventListener("formdata", ({ formData }) => {
    for (const [name, value] of [...formData]) if (!value) formData.delete(name);
  });
  form.addEventListener("change", ({ target }) => {
    if (!target.matches("select, [type=radio]")) return;
    // The fragment gives the focus back to this control on the next page.
    form.action = `${form.action.split("#")[0]}#at-${target.id}`;
    form.requestSubmit();
  });
  if (location.hash.startsWith("#at-")) document.getElementById(location.hash.slice(4))?.focus();
}

// Fetch stale records until the page is full. Each request checks one batch of the vault.
async function sweep(list) {
  const progress = () => document.querySelector("[data-progress]");
  let next;
  while (list.children.length < list.dataset.sweep && (next = progress().querySelector("a"))) {
    const response = await fetch(next.href);
    if (!response.ok) return;
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    list.append(...page.querySelector("[data-sweep]").children);
    progress().replaceWith(page.querySelector("[data-progress]"));
  }
}

function centre(graph) {
  const middle = (element) => {
    const { left, width } = element.getBoundingClientRect();
    return left + width / 2;
  };
  graph.scrollLeft = middle(graph.querySelector("[aria-current]")) - middle(graph);
}

// A page that the browser kept in memory may show what has since been decided or erased.
addEventListener("pageshow", (event) => event.persisted && location.reload());

addEventListener("DOMContentLoaded", () => {
  const each = (selector, setUp) => document.querySelectorAll(selector).forEach((e) => setUp(e));
  const address = new URL(location);
  const position = parseInt(address.searchParams.get("at"), 10) || 0;
  if (address.searchParams.has("done")) {
    for (const name of ["done", "n", "on", "t", "at"]) address.searchParams.delete(name);
    history.replaceState(null, "", address);
  }
  sendOnce();
  ignoreSecondClicks();
  each("[data-dismiss]", (link) =>
    link.addEventListener("click", (event) => {
      event.preventDefault();
      link.closest(".notice").remove();
    }),
  );
  each("[data-theme-switch]", (button) => button.addEventListener("click", switchTheme));
  each("[data-queue]", (form) => setUpQueue(form, position));
  each("[data-finder]", setUpFinder);
  each("[data-sweep]", sweep);
  each(".graph", centre);
  each("[data-busy]", (button) =>
    button.form.addEventListener("submit", () => {
      button.textContent = button.dataset.busy;
      button.disabled = true;
    }),
  );
});
