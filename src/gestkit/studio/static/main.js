// The three steps, and moving between them.

import { $, percent, plural, say, shortcut } from "./dom.js";
import "./gestures.js";
import "./moments.js";
import "./results.js";
import { showSensor } from "./sensor.js";
import { emit, isStale, on, readiness, refresh, state, undo } from "./store.js";
import "./train.js";
import "./try.js";

const VIEWS = ["record", "train", "try"];

function navigate() {
  state.view = VIEWS.find((view) => location.hash === `#${view}`) ?? "record";
  for (const view of VIEWS) {
    $(`#${view}`).hidden = view !== state.view;
    $(`nav [href="#${view}"]`).ariaCurrent = view === state.view ? "step" : null;
  }
  scrollTo(0, 0);
  if (state.view !== "try") showSensor($(`#${state.view} .sensor-slot`));
  emit("view");
}

function drawSteps() {
  const { library, training, model } = state, isTraining = training.state === "running";
  const progress = !training.step ? "starting" : training.step.is_finishing ? "finishing" : percent(training.step.step / training.step.steps);
  const steps = {
    record: [library.takes.length ? plural(library.takes.length, "take") : "no takes", readiness()[0]],
    train: [isTraining ? progress : !model ? "not yet" : isStale() ? "out of date" : "trained", model && !isStale() && !isTraining],
    try: [model ? "ready" : "no model", false],
  };
  for (const [view, [text, isDone]] of Object.entries(steps)) {
    const link = $(`nav [href="#${view}"]`);
    say($("small", link), text);
    link.classList.toggle("done", Boolean(isDone));
  }
  say($("#folder"), `${library.folder.split(/[\\/]/).at(-1)}/`);
  $("#folder").title = library.folder;
}

on("library training model", drawSteps);
addEventListener("hashchange", navigate);
// Takes may have come from the command line meanwhile.
addEventListener("visibilitychange", () => document.hidden || refresh("library"));
VIEWS.forEach((view, index) => shortcut(String(index + 1), null, () => (location.hash = view)));
shortcut("u", null, undo);
shortcut("?", null, ($("#help").onclick = () => $("#shortcuts").showModal()));

// The model comes second, or training could end unseen between the two answers.
await Promise.all([refresh("library"), refresh("training").then(() => refresh("model"))]);
navigate();
