// Conveniences only: every page works without this. Stored text never passes through it as markup.
"use strict";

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

function setUpQueue(form, position) {
  const cases = [...form.querySelectorAll(".case")];
  const ticks = cases.map((each) => each.querySelector("[name=id]"));
  const all = form.querySelector("[data-all]");
  const bulk = form.querySelector("[data-bulk]");
  const selected = () => ticks.filter((tick) => tick.checked).length;
  let current = 0;
  let sent = false;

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

  function press(key) {
    const button = `[data-key="${key}"]`;
    ((selected() && bulk.querySelector(button)) || cases[current].querySelector(button))?.click();
  }

  const moves = { j: () => move(current + 1), k: () => move(current - 1) };
  const keys = { ...moves, x: () => ticks[current].click(), X: () => all.click() };
  for (const key of "acrfo") keys[key] = () => press(key);

  form.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(keys, event.key)) return;
    event.preventDefault();
    // A key that is held down must not decide on records that nobody has read.
    if (!event.repeat || event.key in moves) keys[event.key]();
  });
  form.addEventListener("focusin", (event) => {
    const index = cases.indexOf(event.target.closest(".case"));
    if (index >= 0) form.elements.at.value = current = index;
    cases.forEach((each, n) => each.classList.toggle("current", n === current));
  });
  form.addEventListener("change", (event) => {
    if (event.target === all) ticks.forEach((tick) => (tick.checked = all.checked));
    count();
  });
  form.addEventListener("submit", (event) => {
    if (sent) event.preventDefault();
    sent ||= event.submitter.name === "decision";
  });
  addEventListener("pageshow", () => {
    sent = false;
    count();
  });
  move(position);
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

addEventListener("DOMContentLoaded", () => {
  const each = (selector, setUp) => document.querySelectorAll(selector).forEach((e) => setUp(e));
  const address = new URL(location);
  const position = parseInt(address.searchParams.get("at"), 10) || 0;
  if (address.searchParams.has("done")) {
    for (const name of ["done", "n", "at"]) address.searchParams.delete(name);
    history.replaceState(null, "", address);
  }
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
