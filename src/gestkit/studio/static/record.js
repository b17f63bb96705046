// Recording takes. The server counts down by the sensor's own clock, and the page shows its prompts.

import { $, duration, fill, h, plural, shortcut, toast } from "./dom.js";
import { keepEveryFrame, send, sensor } from "./sensor.js";
import { standIn } from "./simulator.js";
import { IDLE, emit, inTurn, on, state, takesOf } from "./store.js";

const IDLE_SECONDS = 15;
const form = $("#plan"), prompt = $("#prompt");
let recording = false;
/** Of the latest plan. The server may still be telling of one that was stopped. */
let serial = 0;

export const isRecording = () => recording;
export const person = () => (sensor.name === "simulator" ? "simulated" : form.person.value.trim() || "me");
export const recordOne = (label) => inTurn(() => start([label]));
const recordAll = () => inTurn(() => start(everyGesture()));

const secondsOf = (label) => (label === IDLE ? IDLE_SECONDS : form.seconds.valueAsNumber);

/** In rounds, so that no gesture is tied to one posture, and then idle if there is none yet. */
function everyGesture() {
  const round = state.library.gestures.map((gesture) => gesture.name);
  const rounds = Array.from({ length: Math.min(form.takes.valueAsNumber || 0, 50) }, () => round).flat();
  return round.length && !takesOf(IDLE).length ? [...rounds, IDLE] : rounds;
}

function start(labels) {
  if (recording || state.view !== "record" || !form.reportValidity()) return;
  if (sensor.phase !== "live") return toast("Choose a sensor first.");
  if (!labels.length) return toast("Name a gesture first."), $("#add input").focus();
  const prompts = labels.map((label) => ({ label, seconds: secondsOf(label), simulated: standIn(label) }));
  send({ type: "record", serial: ++serial, prompts, person: person(), countdown: form.countdown.valueAsNumber });
  setRecording(true);
  $("#stage").scrollIntoView({ block: "nearest" });
}

function setRecording(value) {
  if (value === recording) return;
  const hadFocus = document.activeElement.matches("#record-all, #stop");
  keepEveryFrame((recording = value));
  prompt.hidden = true;
  emit("recording");
  if (hadFocus) $(value ? "#stop" : "#record-all").focus({ preventScroll: true });
}

const stop = () => recording && (send({ type: "stop" }), setRecording(false));

function showPrompt({ label, countdown, seconds, number, count, again }) {
  const task = label === IDLE ? "No gestures: rest, fidget, come and go" : "Make it once, then keep still";
  prompt.className = countdown ? "ready" : "now";
  fill(prompt,
    h("span.place", {}, again ? "Data was lost, so once more" : `Take ${number} of ${count}`),
    countdown ? h("b.count", {}, countdown) : h("i.played", { vars: { seconds: `${seconds}s` } }),
    h("div.words", {}, h("b", {}, countdown ? `Get ready: ${label}` : `Now: ${label}`), h("span", {}, task)),
  ).hidden = false;
}

function draw() {
  const labels = everyGesture(), isLive = sensor.phase === "live";
  const seconds = labels.reduce((sum, label) => sum + secondsOf(label) + form.countdown.valueAsNumber, 0);
  $("#record-all").hidden = recording;
  $("#record-all").setAttribute("aria-disabled", !isLive || !labels.length);
  $("#stop").hidden = !recording;
  form.person.disabled = sensor.name === "simulator";
  $("#plan-hint").textContent = recording ? "Each take is saved as it ends."
    : !isLive ? "Choose a sensor first."
    : !labels.length ? "Name a gesture first."
    : `${plural(labels.length, "take")}, about ${duration(seconds || 0)}. You will be prompted for each.`;
}

for (const [name, value] of Object.entries(JSON.parse(localStorage.getItem("plan")) ?? {})) if (form[name]) form[name].value = value;
form.oninput = () => {
  localStorage.setItem("plan", JSON.stringify(Object.fromEntries([...form.querySelectorAll("input")].map(({ name, value }) => [name, value]))));
  draw();
};
form.onsubmit = (event) => (event.preventDefault(), recordAll());
$("#stop").onclick = stop;
shortcut("r", $("#record"), recordAll);
shortcut("escape", $("#record"), stop);
on("prompt", (cue) => recording && cue.serial === serial && showPrompt(cue));
on("recorded", (plan) => plan.serial === serial && setRecording(false));
on("saved", ({ path, problem }) => problem && toast(`${path} was saved, but ${problem}.`, { bad: true }));
on("view", stop);
on("sensor", () => sensor.phase !== "live" && setRecording(false));
on("library sensor recording", draw);
