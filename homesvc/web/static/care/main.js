// The frame around the caretaker's pages: signing in, the menu, and news from the box.

import { $, fill, h, icon, loadIcons, refill } from "../dom.js";
import { sleep } from "../live.js";
import "../theme.js";
import { api, get, request } from "./api.js";
import { button, card, field, form, hint, input, note, row } from "./parts.js";

const PAGES = {
  start: ["Start", "flag"],
  words: ["Words", "message-square-text"],
  record: ["Record", "mic"],
  devices: ["Devices", "tv"],
  review: ["Review", "headphones"],
  progress: ["Progress", "chart-line"],
  health: ["Health", "heart-pulse"],
  tablet: ["Tablet", "tablet"],
  settings: ["Settings", "settings"],
};

const brand = () => h("p.brand", h("img", { src: new URL("../icon.svg", import.meta.url), alt: "" }), "homesvc");

async function showSignIn() {
  document.title = "Sign in · homesvc";
  const { has_password } = await request("GET", "/api/session");
  const password = input({ type: "password", autocomplete: "current-password", required: true });
  async function signIn() {
    await request("POST", "/api/session", { password: password.value });
    location.reload();
  }
  const command = h("code", "homesvc password");
  const content = has_password
    ? [form(field("Password", password), "Sign in", signIn), hint("Forgotten it? Set a new one on the box with ", command)]
    : [h("p", "These pages hold a person's voice, so they need a password. Set one on the box, and then load this page again:"), h("p", command)];
  fill($("#page"), h("div.gate", card(null, brand(), h("h1", "The caretaker's pages"), content)));
  password.focus();
}

function showMenu(current) {
  const links = Object.entries(PAGES).map(([name, [text, picture]]) =>
    h("li", h("a", { href: `/care/${name}`, "aria-current": name === current && "page" }, icon(picture), text)),
  );
  const signOut = button("Sign out", () => api("DELETE", "/session").then(() => location.assign("/care")), { icon: "log-out" });
  fill($("nav"), brand(), h("ul", links, h("li", signOut))).hidden = false;
}

let wasRunning = false;
let justLearned = false;

function showStatus({ problems, calling, job, untaught }, page) {
  const shown = Object.entries(problems).filter(([part]) => page !== "health" && (part !== "model" || page === "words"));
  refill($("#alarms"), [shown, calling], () => [
    calling && note("bad", row(h("b", "The person has called for help."), button("I am here", () => api("DELETE", "/call"), { kind: ".danger" }))),
    shown.map(([, text]) => note("warn", text)),
  ]);
  if (wasRunning && !job.running) {
    justLearned = true;
    dispatchEvent(new Event("learned"));
  }
  wasRunning = job.running;
  const waiting = untaught && page !== "record";
  refill($("#job"), [job.running, job.error, job.running && job.stage, waiting, justLearned], () => {
    if (job.running) return note("info", `The box is learning, and goes on listening. ${job.stage}…`, h("progress", { "aria-label": "Learning" }));
    const learn = button("Learn them now", () => api("POST", "/training").then(() => dispatchEvent(new Event("working"))));
    return [
      job.error && (justLearned || waiting) && note("bad", job.error),
      waiting && note("info", row("The box has not learned the latest changes to its recordings yet.", learn)),
      !waiting && !job.error && justLearned && note("good", "The box has finished learning.", job.notes.map((text) => hint(text))),
    ];
  });
  if (job.running && job.share) $("#job progress").value = job.share;
}

async function watch(page) {
  addEventListener("working", () => (wasRunning = true));
  // A page that is refreshing itself may be first to lose the box or the session. The loop deals with both.
  addEventListener("unhandledrejection", (event) => [0, 401].includes(event.reason?.status) && event.preventDefault());
  for (;;) {
    await sleep(1000);
    if (document.hidden) continue;
    try {
      const status = await get("/status");
      showStatus(status, page);
      dispatchEvent(new CustomEvent("status", { detail: status }));
    } catch (error) {
      if (error.status === 401) return location.reload();
      refill($("#alarms"), error.message, () => note("bad", error.message));
    }
  }
}

try {
  const asked = location.pathname.split("/")[2];
  const early = Object.hasOwn(PAGES, asked) && import(`./${asked}.js`);
  const [status] = await Promise.all([get("/status").catch((error) => error), loadIcons(), early]);
  if (status.status === 401) {
    await showSignIn();
  } else {
    if (status instanceof Error) throw status;
    const page = early ? asked : status.started ? "health" : "start";
    document.title = `${PAGES[page][0]} · homesvc`;
    showMenu(page);
    showStatus(status, page);
    watch(page);
    await (await import(`./${page}.js`)).show($("#page"), status);
  }
} catch (error) {
  fill($("#page"), h("h1", "This page cannot be shown"), note("bad", error.message));
}
