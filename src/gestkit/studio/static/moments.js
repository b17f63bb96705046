// What the model made of each movement: the timeline, the list, and saving a mistake as a take.

import { $, fill, h, percent, say, shortcut, toast } from "./dom.js";
import { person } from "./record.js";
import { send, sensor } from "./sensor.js";
import { IDLE, colour, on } from "./store.js";
import { chooseLabel } from "./takes.js";

const SECONDS = 30, FRESH = 3, LISTED = 5, KEPT = 100, STEP = 0.1;
let moments = [], now = 0, oldest = 0, isHeld = false;

const canSave = (moment) => !moment.saved && moment.start > oldest;

function correct(moment) {
  if (!moment || !canSave(moment)) return;
  const hint = `The model saw ${moment.label ? `“${moment.label}”` : "no gesture"}. This moment will be saved as a take.`;
  chooseLabel(hint, moment.label ?? IDLE, (label) => send({ type: "keep", start: moment.start, end: moment.end, label, person: person() }));
}

function drawList() {
  if (isHeld) return;
  const row = (moment) => h("li.row", { vars: { colour: colour(moment.label) } },
    h("i.swatch"), moment.label ? h("b", {}, moment.label) : h("span.hint", {}, "Movement, but no gesture"),
    h("span.hint.grow", {}, moment.label && percent(moment.confidence)),
    moment.saved ? h("span.hint", {}, `Saved as “${moment.saved}”`)
      : h("button.small", { "data-key": moment.start, disabled: !canSave(moment), onclick: () => correct(moment) }, "That was wrong"));
  fill($("#moments"), moments.slice(0, LISTED).map(row));
  $("#no-moments").hidden = moments.length > 0;
}

function draw() {
  const latest = moments.find((moment) => moment.label);
  say($("#latest"), latest?.label ?? "Make a gesture");
  $("#latest").classList.toggle("waiting", !latest);
  $("#latest").style.setProperty("--colour", colour(latest?.label));
  fill($("#timeline"), moments.filter(({ end }) => end > now - SECONDS).map(({ label, start, end }) =>
    h(label ? "i.event" : "i", { title: label, vars: { start, end, colour: colour(label) } })));
  drawList();
}

on("moment", (moment) => {
  moments = [moment, ...moments].slice(0, KEPT);
  draw();
  if (moment.label && !matchMedia("(prefers-reduced-motion)").matches) $("#latest").animate({ scale: [1.15, 1] }, 250);
});
on("tick", (tick) => {
  if (Math.abs(tick.time - now) < STEP) return;
  const hasExpired = moments.slice(0, LISTED).some(({ start }) => start > oldest && start <= tick.oldest);
  ({ time: now, oldest } = tick);
  $("#timeline").style.setProperty("--now", now);
  $("#latest").classList.toggle("old", now - moments.find((moment) => moment.label)?.time > FRESH);
  if (hasExpired) drawList();
});
on("saved", ({ moment: start, label }) => {
  const moment = moments.find((each) => each.start === start);
  if (!moment) return;
  moment.saved = label;
  hold(false);
  toast(`Saved as a take of “${label}”.`);
});
on("sensor", () => sensor.phase !== "live" && ((moments = []), (oldest = 0), draw()));

// Reaching for the mouse is a movement too, so the list keeps still under the pointer.
const hold = (value) => ((isHeld = value), drawList());
$("#moments").onpointerenter = () => hold(true);
$("#moments").onpointerleave = () => hold(false);
shortcut("w", $("#try"), () => correct(moments[0]));
draw();
