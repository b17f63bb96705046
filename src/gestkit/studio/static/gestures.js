// The list of gestures: naming them, and each one's takes.

import { $, dialog, fill, h, plural, toast } from "./dom.js";
import { isRecording, person, recordOne } from "./record.js";
import { sensor } from "./sensor.js";
import { cast, options, standIn } from "./simulator.js";
import { IDLE, colour, inTurn, labels, on, post, readiness, relabel, remove, state, takesOf, undo } from "./store.js";
import { tiles } from "./takes.js";

const SHOWN = 12, MORE = 60;
const shown = new Map();

const save = (change) => inTurn(() => {
  const gestures = change(state.library.gestures);
  return post("gestures", sensor.name === "simulator" ? cast(gestures) : gestures);
});
const add = (name) => save((all) => [...all, { name }]);
const changed = (label, change) => (all) => all.map((each) => (each.name === label ? { ...each, ...change } : each));

async function upload(files, label) {
  let added = 0;
  for (const file of files) {
    const limit = state.library.max_upload, query = new URLSearchParams({ name: file.name, label, person: person() });
    if (file.size > limit) toast(`${file.name} is over ${limit / 2 ** 20} MB. Split it into shorter recordings.`, { bad: true });
    else added += await post(`upload?${query}`, file);
  }
  if (added) toast(`Added ${plural(added, "take")} to “${label}”.`);
}

function edit(label) {
  const input = h("input", { value: label, required: true, maxlength: 60, "aria-label": "Name", autofocus: true });
  async function rename(event) {
    event.preventDefault();
    const name = input.value.trim(), takes = takesOf(label);
    box.close();
    if (name === label || !(await save(changed(label, { name })))) return;
    if (takes.length) await relabel(takes, name);
  }
  async function discard() {
    box.close();
    const takes = takesOf(label);
    if (!takes.length || (await remove(takes))) save((all) => all.filter(({ name }) => name !== label));
  }
  const count = takesOf(label).length;
  const box = dialog(`Edit “${label}”`,
    label !== IDLE && h("form.row.add", { onsubmit: rename }, input, h("button", {}, "Rename")),
    h("button.danger", { onclick: discard }, count ? `Delete it and its ${plural(count, "take")}` : "Delete it"));
}

function card(label) {
  const takes = takesOf(label), limit = shown.get(label) ?? SHOWN, isIdle = label === IDLE;
  const picker = h("input", { type: "file", multiple: true, hidden: true, onchange: () => upload([...picker.files], label) });
  const button = (kind, text, onclick, more) =>
    h(`button${kind}`, { "data-key": `${text} ${label}`, "aria-label": `${text}: ${label}`, onclick, ...more }, kind === ".record" && h("i.dot"), text);
  const drag = (isOver) => (event) => (event.preventDefault(), element.classList.toggle("over", isOver));
  const element = h("article.card.gesture",
    { "aria-label": label, vars: { colour: colour(label) }, ondragover: drag(true), ondragleave: drag(false),
      ondrop: (event) => (drag(false)(event), upload([...event.dataTransfer.files], label)) },
    h("div.row.spread", {},
      h("div.row.title", {}, h("i.swatch"), h("h2", {}, label), h("span.hint", {}, plural(takes.length, "take"))),
      h("div.row.actions", {},
        (!isIdle || takes.length > 0) && button(".quiet", "Edit", () => edit(label)),
        button(".quiet", "Add files", () => picker.click()), picker,
        button(".record", "Record", () => recordOne(label), { "aria-disabled": String(sensor.phase !== "live" || isRecording()) }))),
    isIdle && h("p.hint", {}, "Everything that is not a gesture: resting, fidgeting, reaching for a cup."),
    !isIdle && sensor.name === "simulator" && h("label.row.hint", {}, "The simulated hand makes",
      h("select.small", { "data-key": `simulated ${label}`, onchange: ({ target }) => save(changed(label, { simulated: target.value })) },
        options(standIn(label)))),
    takes.length ? tiles(takes.slice(-limit).reverse()) : h("p.drop", {}, "No takes yet. Record one, or drop recordings here."),
    takes.length > limit && button(".quiet.more", "Show older", () => (shown.set(label, limit + MORE), draw())));
  return element;
}

function draw() {
  const { gestures, takes, notes, deletions } = state.library, [isReady, advice] = readiness();
  const isEmpty = !gestures.length && !takes.length;
  const ideas = sensor.name === "simulator" ? ["swipe", "double push", "round"] : ["swipe", "wave", "push"];
  const unused = ideas.filter((name) => !labels().includes(name));
  fill($("#suggestions"), unused.map((name) => h("button", { onclick: () => add(name) }, `+ ${name}`)));
  $("#no-gestures").hidden = gestures.length > 1 || takes.length > 0;
  fill($("#gestures"), isEmpty ? [] : labels().map(card));
  fill($("#library-notes"), notes.map((note) => h("p.notice", {}, note)));
  $("#undo").hidden = !deletions;
  $(".next").hidden = isEmpty;
  $("#readiness").textContent = advice;
  $("#to-train").classList.toggle("primary", isReady);
}

$("#add").onsubmit = async (event) => {
  event.preventDefault();
  const input = event.target.gesture, name = input.value;
  input.value = ""; // At once, as the next name may be on its way.
  if (!(await add(name))) input.value ||= name;
};
$("#undo").onclick = undo;
// A file that misses a gesture would otherwise replace the page.
addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => {
  if (!event.defaultPrevented) toast("Drop recordings on the gesture that they show.");
  event.preventDefault();
});
on("library sensor recording", draw);
// Once takes are made with a stand-in, it must not change when other gestures come and go.
on("recording", () => sensor.name === "simulator" && state.library.gestures.some((each) => !each.simulated) && save((all) => all));
