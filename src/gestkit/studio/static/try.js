// Trying the model: live scores, sensitivity, and the simulated hand's controls.

import { $, fill, h, percent, say } from "./dom.js";
import { send, sensor, showSensor } from "./sensor.js";
import { options, standIn } from "./simulator.js";
import { IDLE, colour, isStale, labels, on, state } from "./store.js";

const slider = $("#sensitivity");
let bars = new Map(), made, isWatching = false;

const threshold = () => (100 - slider.valueAsNumber) / 100;
const isUsable = () => state.view === "try" && state.model?.threshold != null;
const gestures = () => [...new Set([...labels(), ...state.model.labels])].filter((label) => label !== IDLE && state.model.labels.includes(label));

function showThreshold() {
  say($("#needs"), `An event needs ${percent(threshold())}`);
  $("#scores").style.setProperty("--threshold", threshold());
}

function showScores({ scores }) {
  for (const [label, row] of bars) {
    const share = scores?.[label] ?? 0, text = percent(share);
    if (row.lastChild.textContent === text) continue;
    row.lastChild.textContent = text;
    row.style.setProperty("--share", share);
  }
}

function puppet() {
  const perform = (simulated) => send({ type: "perform", simulated });
  const button = (label, text = label) =>
    h("button.small", { "data-key": label, vars: { colour: colour(label) }, onclick: () => perform(standIn(label)) }, h("i.swatch"), text);
  const other = h("select.small", { "aria-label": "Simulate another gesture", onchange: () => (perform(other.value), (other.value = "")) },
    h("option", { value: "" }, "another…"), options());
  return [h("span.hint", {}, "Simulate"), gestures().map((label) => button(label)), button(IDLE, "fidgeting"), other];
}

/** The server runs the model only while this view is showing. */
function watch() {
  const isWanted = isUsable() && sensor.phase === "live";
  if (isWanted !== isWatching) send({ type: "watch", threshold: isWanted ? threshold() : null });
  isWatching = isWanted;
  $("#puppet").hidden = !isWanted || sensor.name !== "simulator";
  if (isWanted) fill($("#puppet"), puppet());
  else showScores({});
}

function draw() {
  $("#no-model").hidden = isUsable();
  $("#trying").hidden = !isUsable();
  say($("#no-model h1"), state.model ? "This model cannot run live" : "No model yet");
  say($("#no-model p"), state.model ? "It was trained on spectrogram images, which have no clock." : "Record a few takes and train. Then try your gestures here, live.");
  if (isUsable()) {
    if (made !== state.model.made) {
      made = state.model.made;
      slider.value = 100 - Math.round(100 * state.model.threshold);
      if (isWatching) send({ type: "watch", threshold: null }), (isWatching = false);
    }
    const bar = (label) => h(label === IDLE ? "div.score.idle" : "div.score", { vars: { colour: colour(label) } },
      h("span", { title: label }, label), h("span.track", {}, h("i")), h("span", {}, "0%"));
    bars = new Map([...gestures(), IDLE].map((label) => [label, bar(label)]));
    fill($("#scores"), [...bars.values()]);
    showThreshold();
    $("#stale").hidden = !isStale();
  }
  if (state.view === "try") showSensor(isUsable() && $("#try .sensor-slot"));
  watch();
}

slider.oninput = showThreshold;
slider.onchange = () => isWatching && send({ type: "watch", threshold: threshold() });
on("view model library", draw);
on("sensor", watch);
on("tick", showScores);
