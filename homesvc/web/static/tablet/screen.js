// Draws one view from the box. The tablet decides nothing by itself.

import { $, h, icon, refill, wordIcon } from "../dom.js";
import { setTheme } from "../theme.js";
import { knows, label, say } from "./sentences.js";

const HUES = [205, 38, 275, 150, 320, 185, 20, 235];
const LONG_WORD_EMS = 4.5;
const FAULTS = {
  microphone: "fault_microphone",
  model: "fault_model",
  "MQTT broker": "fault_broker",
  "infrared sender": "fault_infrared",
  configuration: "fault_configuration",
};

export function draw(view, send) {
  setTheme(view.looks.theme);
  document.documentElement.dataset.still = view.looks.reduce_motion;
  $("#screen").dataset.mode = view.mode;
  for (const [id, name] of Object.entries({ tiles: "words", steering: "steering", devices: "devices", level: "level" })) {
    $(`#${id}`).setAttribute("aria-label", say(name));
  }
  // The language is part of each key, so that a change of it redraws everything.
  const part = (id, data, make) => refill($(id), [say("title"), data], make);
  const row = (id, tiles, caption = () => "") => {
    const words = tiles.map((tile) => [tile.word, caption(tile)]);
    part(id, words, () => words.map(([word, text], place) => button(word, text, place, send)));
    tiles.forEach((tile, place) => mark($(id).children[place], tile, view));
  };
  const about = ({ word }) => (view.menu[0] === "voice" && knows(`about_${word}`) ? say(`about_${word}`) : "");

  row("#wake", [view.wake]);
  row("#repeat", view.repeat ? [view.repeat] : [], () => say("repeat"));
  row("#tiles", view.tiles, about);
  row("#steering", view.steering);
  part("#notices", [view.faults, view.calling], () => notices(view, send));
  part("#devices", view.devices, () => view.devices.map(device));

  const told = message(view);
  $("#screen").dataset.asking = Boolean(view.confirm);
  $("header").dataset.tone = told.tone ?? "";
  part("#message", [told, view.menu, view.heard?.number, view.sent?.number], () => [
    h("p.where", trail(view.menu)),
    h("h1", told.icon && icon(told.icon), h("span", told.headline)),
    h("p.detail", { "data-tone": told.detailTone }, told.detail),
  ]);

  const staged = view.practice || (view.mode === "enrolling" && !view.lit && !view.menu.length);
  $("#tiles").hidden = Boolean(staged);
  $("#stage").hidden = !staged;
  part("#stage", [view.practice, view.cue], () => (view.practice ? practice(view.practice) : cue(view.cue)));
  arrange();
}

export function drawLevel(level) {
  $("#level").style.setProperty("--level", level);
  $("#level").setAttribute("aria-valuenow", level);
}

function button(word, caption, place, send) {
  const onclick = () => send({ kind: "word", word });
  const face = h("span.face", h("span.disc", wordIcon(word)), h("span.word", label(word)), caption && h("small", caption));
  const tile = h("button.tile", { "data-word": word, onclick }, face, h("span.hand", icon("hand")));
  tile.style.setProperty("--hue", HUES[place % HUES.length]);
  return tile;
}

function mark(button, tile, view) {
  const deaf = view.faults.includes("microphone") || view.mode === "enrolling";
  const asked = !view.confirm || ["yes", "no"].includes(tile.word);
  const always = [view.wake.word, "help"].includes(tile.word);
  const open = tile.pressable && (always || (asked && (view.mode === "awake" || view.lit)));
  const buttonOnly = open && (deaf || !tile.sayable);
  button.dataset.state = open ? "open" : "quiet";
  button.classList.toggle("button-only", Boolean(buttonOnly));
  button.title = buttonOnly ? say("button_only") : "";
  button.setAttribute("aria-disabled", !tile.pressable);
  button.setAttribute("aria-current", view.lit === tile.word);
}

function trail(menu) {
  return [say("top"), menu.map((word) => [icon("chevron-right"), h("b", label(word))])];
}

function message(view) {
  const heard = view.heard && (view.heard.words.length ? say("heard", view.heard.words) : say("unclear"));
  const sent = view.sent && outcome(view.sent);
  if (view.mode === "enrolling") return { icon: "mic", headline: say("recording") };
  if (view.mode === "practice") return { icon: "target", headline: say("practising") };
  if (view.confirm) return { tone: "warn", headline: say("confirm", view.confirm), detail: heard };
  if (view.mode === "resting") {
    const news = view.sent?.words[0] === "voice" ? null : sent;
    const detail = news?.headline ?? say("resting_hint", [view.wake.word]);
    const headline = say("resting", [], { count: view.rest_minutes });
    return { icon: "ear-off", headline, detail, detailTone: news?.tone };
  }
  if (view.mode === "asleep") {
    const hears = view.wake.sayable && !view.faults.includes("microphone");
    const headline = hears ? say("asleep", [view.wake.word]) : say("asleep_buttons");
    return { headline, detail: sent?.headline, detailTone: sent?.tone };
  }
  // Under a command's outcome, the television's next sound would read as a complaint about it.
  if (sent) return { ...sent, detail: view.heard?.words.length ? heard : null };
  if (view.gathered.length) return { tone: "awake", headline: say("gathered", view.gathered), detail: heard };
  if (view.again) return { tone: "warn", headline: say("again"), detail: heard };
  return { tone: "awake", headline: say("choose"), detail: heard };
}

function outcome({ words, outcome, notice }) {
  if (!outcome) return { tone: "awake", icon: "hourglass", headline: say("sending", words) };
  const look = {
    failed: { tone: "bad", icon: "circle-x" },
    simulated: { tone: "good", icon: "flask-conical" },
  }[outcome] ?? { tone: "good", icon: "circle-check" };
  const own = words[0] === "voice" && outcome !== "failed" && words[1] !== "practice" && `voice_${words[1]}`;
  return { ...look, headline: say(notice || own || (outcome === "simulated" ? "only_simulated" : outcome), words) };
}

function notices(view, send) {
  const here = h("button", { onclick: () => send({ kind: "here" }) }, say("here"));
  const faults = Object.keys(FAULTS).filter((part) => view.faults.includes(part));
  return [
    view.calling && h("p.notice.urgent", icon("bell-ring"), h("span", say("calling")), here),
    faults.slice(0, 2).map((part) =>
      part === "microphone"
        ? h("p.notice.urgent", icon("mic-off"), h("span", say(FAULTS[part])))
        : h("p.notice", icon("triangle-alert"), h("span", say(FAULTS[part]))),
    ),
  ];
}

function device({ word, name, on, source }) {
  const known = on !== null && source !== "offline";
  const state = h("b", say(known ? (on ? "on" : "off") : "unknown"));
  const how = h("i", say(`source_${source}`));
  const told = known ? [state, " ", how] : source === "offline" ? how : state;
  const text = h("span", h("span.name", name ?? label(word)), h("span.state", told));
  return h("li", { "data-word": word, "data-on": String(known && on) }, wordIcon(word), text);
}

const bigWord = (word) => h("p.big", h("span.disc", wordIcon(word)), label(word));

function cue(word) {
  if (word) return [h("p", say("voice_practice", [word])), bigWord(word)];
  return h("p.wait", say(word === "" ? "recording_room" : "recording_pause"));
}

function practice({ word, done, total, last }) {
  const asked = word
    ? [h("p", say("practice_word", [], { count: done + 1, total })), bigWord(word)]
    : h("p.wait", say("practice_over"));
  if (!last) return asked;
  const good = last.heard === last.word;
  const bar = h("span.bar", h("i"));
  bar.style.setProperty("--level", last.nearness);
  const near = say("practice_near", [last.word], { count: Math.round(100 * last.nearness) });
  const other = !good && last.heard && ` ${say("practice_other", [last.heard])}`;
  return [asked, h("p.attempt", { "data-tone": good ? "good" : "warn" }, bar, h("span", near, other))];
}

/** The grid that gives the largest words. It depends only on the menu and the screen's shape. */
function arrange() {
  const grid = $("#tiles");
  const count = grid.children.length;
  const shape = (innerWidth / innerHeight) * (innerWidth > innerHeight ? 1.9 : 1.75);
  const size = (columns) => Math.min(shape / columns / 1.45, 1 / Math.ceil(count / columns));
  let best = 1;
  for (let columns = 2; columns <= count; columns++) if (size(columns) > size(best)) best = columns;
  grid.style.setProperty("--columns", best);
  for (const row of [grid, $("#steering"), $("#wake"), $("#repeat")]) fitWords([...row.querySelectorAll(".word")]);
}

const ruler = document.createElement("canvas").getContext("2d");

/** A row's words share one size, but for a very long one, which shrinks alone. */
function fitWords(words) {
  ruler.font = `700 100px ${getComputedStyle(document.body).fontFamily}`;
  const widths = words.map((word) => ruler.measureText(word.textContent).width / 100);
  const shared = Math.max(2.5, ...widths.filter((width) => width <= LONG_WORD_EMS));
  words.forEach((word, place) => word.style.setProperty("--ems", Math.max(shared, widths[place])));
}

addEventListener("resize", arrange);
