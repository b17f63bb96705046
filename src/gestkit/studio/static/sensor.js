// The sensor's card, which the Record and Try views share: choosing a sensor, connecting to it, and showing it.

import { $, fill, h, say, toast } from "./dom.js";
import { emit, on, refresh, state, waitForServer } from "./store.js";
import { Webcam } from "./webcam.js";

const SILENCE = 3000;
const card = $("#sensor"), choice = $("#sensor-choice"), video = $("video", card), other = $("#other");
const memory = () => `sensor ${state.library.folder}`;

/** `phase` is off, opening, live or failed. */
export const sensor = { name: "", phase: "off" };
let socket, webcam, silence;

export const send = (message) => sensor.phase === "live" && socket.send(JSON.stringify(message));
export const keepEveryFrame = (isWanted) => webcam && (webcam.window = isWanted ? 30 : 2);

/** Put the card in `slot` and connect, or with no slot, let the sensor go. */
export function showSensor(slot) {
  if (!slot) return disconnect("off");
  if (card.parentElement !== slot) slot.append(card);
  if (webcam) video.play().catch(() => {}); // Moving a video pauses it.
  if (sensor.phase === "off") connect(sensor.name || sessionStorage.getItem(memory()) || "");
}

function disconnect(phase, reason) {
  if (socket) socket.onopen = socket.onmessage = socket.onclose = null;
  socket?.close();
  webcam?.stop();
  clearTimeout(silence);
  socket = webcam = null;
  for (const picture of card.querySelectorAll("video, figure")) picture.hidden = true;
  enter(phase, reason);
}

async function connect(name) {
  sensor.name = name;
  sessionStorage.setItem(memory(), name);
  other.hidden ||= ["webcam", "simulator"].includes(name);
  disconnect(name ? "opening" : "off");
  if (!name) return;
  let camera;
  if (name === "webcam") {
    const mine = (webcam = new Webcam(video));
    const fail = (reason) => mine === webcam && disconnect("failed", reason);
    camera = await mine.open(() => fail("The camera was unplugged.")).catch((error) => fail(error.message));
    if (mine !== webcam) return;
    video.hidden = false;
  }
  socket = new WebSocket(`ws://${location.host}/live`);
  socket.onopen = () => (socket.send(JSON.stringify({ sensor: name, camera })), webcam?.send(socket));
  socket.onmessage = ({ data }) => receive(JSON.parse(data));
  socket.onclose = () => (disconnect("failed", "The connection to the studio was lost."), waitForServer());
}

function receive(message) {
  if (message.type === "ended") return disconnect("failed", message.text);
  if (message.type === "problem") toast(message.text, { bad: true });
  if (message.type === "tick") {
    if (sensor.phase !== "live") enter("live");
    webcam?.answered(message.stamp);
    for (const [name, picture] of Object.entries(message.pictures ?? {})) {
      const figure = $(`figure[data-name=${name}]`, card);
      figure.hidden = false;
      figure.firstChild.src = picture;
    }
    showStatus(sensor.name === "simulator" ? "Simulated" : "Live", "live");
    clearTimeout(silence);
    silence = setTimeout(showStatus, SILENCE, "No data is arriving", "failed");
  }
  emit(message.type, message);
}

function showStatus(text, phase) {
  say($("#sensor-status"), text);
  if ($("#sensor-status").dataset.phase !== phase) $("#sensor-status").dataset.phase = phase;
}

function enter(phase, reason) {
  sensor.phase = phase;
  showStatus({ off: "", opening: "Connecting", live: "Live", failed: "Not connected" }[phase], phase);
  const button = (text, name, kind = "") => h(`button.large${kind}`, { onclick: () => connect(name) }, text);
  const curtains = {
    off: () => [h("h2", {}, "Choose a sensor"),
      h("p", {}, "Nothing leaves this computer. The simulator needs no hardware."),
      h("div.row.centred", {}, button("Use my webcam", "webcam", ".primary"), button("Use the simulator", "simulator"))],
    opening: () => [h("i.spinner"), h("p", {}, sensor.name === "webcam" ? "Waiting for the camera…" : "Waiting for data…")],
    failed: () => [h("h2", {}, "No signal"), h("p", { role: "alert" }, reason),
      h("div.row.centred", {}, button("Try again", sensor.name, ".primary"), sensor.name !== "simulator" && button("Use the simulator", "simulator"))],
    live: () => [],
  };
  fill($("#curtain"), curtains[phase]()).hidden = phase === "live";
  listSensors();
  emit("sensor");
}

function listSensors() {
  const names = new Map([["", "None"], ["webcam", "Webcam"], ["simulator", "Simulated radar"]]);
  if (!names.has(sensor.name)) names.set(sensor.name, sensor.name.replace(/\/\/.*/, "//…")); // A URL may hold a password.
  fill(choice, [...names.set("other", "Another source…")].map(([value, name]) => h("option", { value }, name)));
  choice.value = other.hidden ? sensor.name : "other";
}

choice.onchange = () => {
  other.hidden = choice.value !== "other";
  if (other.hidden) return connect(choice.value);
  fill($("#devices"), "Looking for devices…");
  refresh("devices"); // Only now, as looking for cameras turns them on in some systems.
};
other.onsubmit = (event) => (event.preventDefault(), connect(other.source.value.trim()));
on("devices", () => {
  const button = ({ spec, name }) =>
    h("button.small", { type: "button", onclick: () => ((other.source.value = spec), other.source.focus()) }, spec, h("span.hint", {}, name));
  fill($("#devices"), state.devices.length ? ["Attached:", state.devices.map(button)] : "No attached devices were found.");
});
on("saved", () => refresh("library"));
