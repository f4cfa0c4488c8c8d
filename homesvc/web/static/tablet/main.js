// Keeps the tablet connected, paired and awake, and passes on the switch.

import { $, fill, h, icon, loadIcons, refill } from "../dom.js";
import { connect, sleep } from "../live.js";
import { draw, drawLevel } from "./screen.js";
import { say, setBook } from "./sentences.js";

const RETRY_MS = 1000;

let connection = null;
let view = null;

function showApart(state, ...parts) {
  view = null;
  $("#screen").hidden = true;
  $("#apart").hidden = false;
  $("#apart").className = state;
  refill($("#apart"), [state, say("title")], () => parts);
}

async function describe() {
  const stop = new AbortController();
  setTimeout(() => stop.abort(), 4000);
  const answer = await fetch("/api/tablet", { signal: stop.signal });
  if (!answer.ok) throw new Error(answer.statusText);
  const book = await answer.json();
  // The box has been upgraded, and nobody is there to load the page again.
  if (!import.meta.url.includes(book.assets)) location.reload();
  setBook(book);
  return book.allowed;
}

/** The sentence of the refusal, or null. */
async function pair(code) {
  const body = JSON.stringify({ code });
  const headers = { "content-type": "application/json" };
  const answer = await fetch("/api/pair", { method: "POST", headers, body }).catch(() => null);
  return answer?.ok ? null : { 401: "pair_wrong", 429: "pair_wait" }[answer?.status] ?? "lost";
}

function showPairing() {
  const code = h("input", { id: "code", inputmode: "numeric", autocomplete: "one-time-code", required: true });
  const problem = h("p.problem", { id: "problem", role: "alert" });
  async function onsubmit(event) {
    event.preventDefault();
    fill(problem, say(await pair(code.value)));
  }
  const form = h("form", { onsubmit }, h("label", { for: "code" }, say("pair_code")), code, h("button", say("pair")));
  showApart("pairing", icon("tablet"), h("h1", say("pair")), h("p", say("pair_hint")), form, problem);
}

async function pairByLink() {
  const code = location.hash.slice(1);
  history.replaceState(null, "", "/");
  if (code) fill($("#problem"), say(await pair(code)));
}

function update(news) {
  if (news.view) {
    if (view && view.language !== news.view.language) describe().then(redraw, () => {});
    view = news.view;
    redraw();
  }
  drawLevel(news.level);
}

function redraw() {
  if (!view) return;
  $("#apart").hidden = true;
  $("#screen").hidden = false;
  draw(view, (press) => connection.send({ ...press, menu: view.menu }));
}

function onKey(event) {
  const names = [event.code, event.key].map((name) => name?.toLowerCase());
  if (!view || !names.includes(view.switch_key.toLowerCase())) return;
  event.preventDefault();
  if (!event.repeat) connection.send({ kind: event.type === "keydown" ? "down" : "up" });
}

/** Browsers grant this only with TLS or on the box itself, and drop it when the page is hidden. */
function keepScreenOn() {
  if (!document.hidden) navigator.wakeLock?.request("screen").catch(() => {});
}

addEventListener("keydown", onKey);
addEventListener("keyup", onKey);
document.addEventListener("visibilitychange", keepScreenOn);

for (;;) {
  try {
    const [allowed] = await Promise.all([describe(), loadIcons()]);
    if (allowed) {
      keepScreenOn();
      if (!$("#apart").className) showApart("connecting", icon("hourglass"), h("h1", say("connecting")));
      connection = connect(update);
      await connection.closed;
      throw new Error("closed");
    }
    showPairing();
    await pairByLink();
  } catch {
    showApart("lost", icon("wifi-off"), h("h1", say("lost")), h("p", say("lost_hint")));
  }
  await sleep(RETRY_MS);
}
