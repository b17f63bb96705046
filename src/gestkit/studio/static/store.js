// What the server knows, and the requests that change it. Views draw themselves again when their part changes.

import { $, plural, toast } from "./dom.js";

export const IDLE = "idle";
export const state = {
  view: null,
  library: { folder: "", gestures: [], takes: [], notes: [], deletions: 0, simulated: [] },
  devices: [],
  training: { state: "none" },
  model: null,
};

const bus = new EventTarget();
export const emit = (name, detail) => bus.dispatchEvent(new CustomEvent(name, { detail }));
export function on(names, listener) {
  for (const name of names.split(" ")) bus.addEventListener(name, (event) => listener(event.detail));
}

export const address = (path, query) => `api/${path}?q=${encodeURIComponent(JSON.stringify(query))}`;

export async function request(url, options) {
  const response = await fetch(url, options).catch(() => {
    waitForServer();
    throw new Error("The studio is not running.");
  });
  const answer = await response.json().catch(() => ({ error: `The studio answered: ${response.statusText}.` }));
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

export async function waitForServer() {
  const isUp = () => fetch("api/training").then(() => true, () => false);
  if ((await isUp()) || !$("#offline").hidden) return;
  $("#offline").hidden = false;
  while (!(await isUp())) await new Promise((resolve) => setTimeout(resolve, 1500));
  location.reload();
}

const asked = {};

/** Fetch one part of the state. An answer that a later one has overtaken is dropped for that one. */
export async function refresh(part) {
  asked[part] = request(`api/${part}`);
  try {
    let answer, value;
    while (answer !== asked[part]) value = await (answer = asked[part]);
    state[part] = value;
  } catch (error) {
    if (part === "library") state.library.notes = [error.message];
    else if (part !== "training") toast(error.message, { bad: true });
  }
  emit(part);
}

/** Whether the server did as it was asked. If not, the user is told why. */
export async function post(path, value, changes = "library") {
  const body = value instanceof Blob ? value : JSON.stringify(value);
  const failure = await request(`api/${path}`, { method: "POST", body }).then(() => null, (error) => error);
  if (failure) toast(failure.message, { bad: true });
  await refresh(changes);
  return !failure;
}

let turn = Promise.resolve();

/** Run `job` once the changes before it are stored. Else it would work from a state that the user has left behind. */
export const inTurn = (job) => (turn = turn.then(job, job));

export const labels = () => [...state.library.gestures.map((gesture) => gesture.name), IDLE];
export const takesOf = (label) => state.library.takes.filter((take) => take.label === label);
export const isStale = () => state.model && state.model.edition !== state.library.edition;

export function colour(label) {
  const index = state.library.gestures.findIndex((gesture) => gesture.name === label);
  return index < 0 ? "var(--faint)" : `var(--hue-${index % 8})`;
}

export async function undo() {
  if (await inTurn(() => state.library.deletions && post("undo"))) toast("Restored.");
}

export async function remove(takes) {
  const isDone = await inTurn(() => post("delete", { takes: takes.map((take) => take.ref) }));
  if (isDone) toast(`Deleted ${plural(takes.length, "take")}.`, { action: { name: "Undo", run: undo } });
  return isDone;
}

export const relabel = (takes, label) => inTurn(() => post("relabel", { takes: takes.map((take) => take.ref), label }));

/** Whether there are enough takes to train on, and what to do next, in words. */
export function readiness() {
  const counts = labels().map((label) => [label, takesOf(label).length]);
  const few = counts.find(([label, count]) => label !== IDLE && count < 5);
  if (counts.filter(([, count]) => count).length < 2) return [false, "Training needs takes of two gestures, or of one and idle."];
  if (few) return [true, `“${few[0]}” has ${plural(few[1], "take")}. Five or more of each work better.`];
  return [true, counts.at(-1)[1] ? "Ready to train." : "Ready to train. An idle take would cut false events."];
}
