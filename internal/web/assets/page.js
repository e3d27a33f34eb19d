// The server renders every page from its URL. This script fetches it again to refresh, filter
// and move between roots in place, and adds copy buttons and keys. Links work without it.
"use strict";

const refreshEvery = 10_000;
const mostPutOff = 6;
const typingPause = 200;
const byId = (id) => document.getElementById(id);
const filter = byId("filter");
const paused = byId("paused");

// latest numbers the requests, so that a slow answer cannot replace a newer one.
let latest = 0;

async function load() {
  const request = ++latest;
  const html = await fetch(location.href, { signal: AbortSignal.timeout(2 * refreshEvery) })
    .then((response) => response.text())
    .catch(() => "");
  if (request !== latest) return;
  const page = new DOMParser().parseFromString(html, "text/html");
  // An error, or a proxy's login page, is no answer either.
  const answered = page.querySelector("#content[data-live]") !== null;
  byId("offline").hidden = answered;
  if (answered) show(page);
}

// show swaps the live parts, and keeps the reader's focus, place and open panels.
function show(page) {
  const refocus = rememberFocus();
  const scroll = byId("roots")?.scrollTop ?? 0;
  for (const open of document.querySelectorAll("details[open]")) page.getElementById(open.id)?.setAttribute("open", "");
  for (const part of page.querySelectorAll("[data-live]")) {
    if (byId(part.id).innerHTML !== part.innerHTML) byId(part.id).replaceChildren(...part.childNodes);
  }
  document.title = page.title;
  byId("roots")?.scrollTo(0, scroll);
  refocus();
}

function rememberFocus() {
  const identity = (e) => e.id || e.getAttribute("href") || e.previousElementSibling?.textContent;
  const alike = (name) => [...document.querySelectorAll("a, button, summary")].filter((e) => identity(e) === name);
  const focused = document.activeElement;
  const name = identity(focused);
  const place = alike(name).indexOf(focused);
  return () => {
    if (place >= 0 && !focused.isConnected) (alike(name)[place] ?? byId("content")).focus({ preventScroll: true });
  };
}

async function follow(link) {
  history.pushState(null, "", link.href);
  await load();
  if (byId("detail")?.getBoundingClientRect().top < 0) window.scrollTo(0, 0);
}

function setParam(name, value, ...dropped) {
  const url = new URL(location.href);
  for (const param of [name, ...dropped]) url.searchParams.delete(param);
  if (value) url.searchParams.set(name, value);
  history.replaceState(null, "", url);
  load();
}

async function copy(button) {
  const code = button.previousElementSibling;
  try {
    await navigator.clipboard.writeText(code.textContent);
    button.textContent = "Copied";
  } catch {
    // Browsers offer no clipboard to a page that is neither local nor on HTTPS.
    getSelection().selectAllChildren(code);
    button.textContent = "Selected";
  }
  byId("announcement").textContent = button.textContent;
  setTimeout(() => (button.textContent = "Copy"), 2000);
}

function step(by) {
  const roots = [...document.querySelectorAll("a.root")];
  const focused = roots.indexOf(document.activeElement);
  const next = roots[(focused >= 0 ? focused : roots.findIndex((a) => a.ariaCurrent)) + by];
  next?.focus();
  next?.click();
}

function focusFilter() {
  filter.focus();
  filter.select();
}

const keys = { "/": focusFilter, j: () => step(1), k: () => step(-1) };
const modified = (event) => event.ctrlKey || event.metaKey || event.altKey;

document.addEventListener("keydown", (event) => {
  if (event.target === filter || modified(event) || !keys[event.key]) return;
  event.preventDefault();
  keys[event.key]();
});

document.addEventListener("click", (event) => {
  const button = event.target.closest(".command button");
  const link = event.target.closest("a[data-inplace]");
  if (button) copy(button);
  if (link && !modified(event) && !event.shiftKey) {
    event.preventDefault();
    follow(link);
  }
});

let typing;
function applyFilter() {
  clearTimeout(typing);
  setParam("q", filter.value.trim(), "page", "root", "object");
}
filter.addEventListener("input", () => {
  clearTimeout(typing);
  typing = setTimeout(applyFilter, typingPause);
});
filter.form.addEventListener("submit", (event) => {
  event.preventDefault();
  applyFilter();
  byId("content").focus({ preventScroll: true });
});
paused.addEventListener("change", () => setParam("paused", paused.checked ? "1" : ""));

window.addEventListener("popstate", () => {
  const params = new URL(location.href).searchParams;
  filter.value = params.get("q") ?? "";
  paused.checked = params.has("paused");
  load();
});

// A refresh takes away text that is selected, so it waits for that, but not for ever.
let putOff = 0;
async function refresh() {
  if (paused.checked || document.hidden || (!getSelection().isCollapsed && ++putOff < mostPutOff)) return;
  putOff = 0;
  await load();
}
async function keepFresh() {
  await refresh();
  setTimeout(keepFresh, refreshEvery);
}
document.addEventListener("visibilitychange", refresh);
setTimeout(keepFresh, refreshEvery);
