// Training: the button, its progress and its curves.

import { $, duration, fill, h, percent, plural, say } from "./dom.js";
import { colour, inTurn, isStale, labels, on, post, readiness, refresh, state, takesOf } from "./store.js";

const POLL = 500;
let timer, wasRunning = false;

/** A line for each branch. `column` picks the loss or the accuracy from each point. */
function chart(title, hint, curves, column, format, ceiling) {
  const lines = Object.entries(curves), top = ceiling ?? Math.max(...lines.flatMap(([, points]) => points.map((point) => point[column])));
  const hue = (index) => ({ colour: index ? `var(--hue-${index})` : "var(--accent)" });
  const end = Math.max(1, ...lines.map(([, points]) => points.at(-1)[0]));
  const line = ([, points], index) =>
    h("polyline", { vars: hue(index), points: points.map((point) => `${(100 * point[0]) / end},${100 - (100 * point[column]) / (top || 1)}`).join(" ") });
  const latest = ([name, points], index) => h("b", { vars: hue(index) }, `${lines.length > 1 ? name : ""} ${format(points.at(-1)[column])}`);
  return h("figure.card.padded.chart", {},
    h("figcaption.row.spread", {}, h("div", {}, h("h2", {}, title), h("p.hint", {}, hint)), h("div.row", {}, lines.map(latest))),
    h("div.scale.axis", {}, [top, top / 2, 0].map((value) => h("span", {}, format(value)))),
    h("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none", "aria-hidden": "true" }, lines.map(line)),
    h("div.row.spread.axis.along", {}, h("span", {}, "start"), h("span", {}, "end")));
}

function words() {
  const { state: phase, step, seconds } = state.training, [isReady, advice] = readiness();
  if (phase === "running") {
    const doing = !step ? "Reading the takes" : step.step === step.steps ? "Checking the model"
      : `Learning from ${step.branch}${step.is_finishing ? " again, now with the test takes too" : ""}: epoch ${step.epoch} of ${step.epochs}`;
    return ["Training…", `${doing}. You can leave this page, and it will carry on.`];
  }
  const kept = state.model ? " The earlier model is kept." : "";
  if (phase === "failed") return ["Training failed", `Your takes are unchanged.${kept}`];
  if (phase === "cancelled") return ["Training was cancelled", `Your takes are unchanged.${kept}`];
  if (state.model && isStale()) return ["Your takes have changed", "Train again, so that the model learns from them."];
  if (state.model) return ["Your model is ready", phase === "done" ? `It trained in ${duration(seconds)}.` : "It knows all of your takes."];
  return isReady ? ["Train your model", `${advice} It runs on this computer.`] : ["Nothing to train on yet", advice];
}

function draw() {
  const { state: phase, step, error, curves = {}, notes = [] } = state.training;
  const isRunning = phase === "running", [isReady] = readiness(), isCurrent = state.model && !isStale(), [title, text] = words();
  say($("#train-title"), title);
  say($("#train-text"), text);
  say($("#train-error"), error ?? "");
  say($("#start"), state.model ? "Train again" : "Train");
  $("#start").classList.toggle("primary", !isCurrent);
  const hadFocus = document.activeElement.matches("#start, #cancel");
  const visible = { "to-record": !isReady && !isRunning, start: isReady && !isRunning, cancel: isRunning, "to-try": isCurrent && !isRunning,
    progress: isRunning, "train-error": error, counts: state.library.takes.length, results: !isRunning, log: notes.length,
    "to-come": !step && (isRunning || !state.model?.edition) };
  for (const [id, isVisible] of Object.entries(visible)) $(`#${id}`).hidden = !isVisible;
  if (hadFocus) $(isRunning ? "#cancel" : "#start").focus({ preventScroll: true });
  if (step && step.step < step.steps) $("#progress").value = step.step / step.steps;
  else $("#progress").removeAttribute("value");
  fill($("#counts"), labels().map((label) =>
    h("span.chip", { vars: { colour: colour(label) } }, h("i.swatch"), label, h("span.hint", {}, plural(takesOf(label).length, "take")))));
  fill($("#curves"), step && [
    chart("Accuracy while training", "On takes that are varied on purpose, so it may stay low.", curves, 2, percent, 1),
    chart("Loss", "It should fall, and then level off.", curves, 1, (loss) => loss.toFixed(2))]);
  fill($("#log ul"), notes.map(({ note, warning }) => h(warning ? "li.warning" : "li", {}, note)));
}

on("training", async () => {
  const isRunning = state.training.state === "running", hasEnded = !isRunning && wasRunning;
  wasRunning = isRunning;
  clearTimeout(timer);
  if (isRunning) timer = setTimeout(refresh, POLL, "training");
  if (hasEnded) await refresh("model");
  draw();
});
on("library model", draw);
$("#start").onclick = () => inTurn(() => post("train", null, "training"));
$("#cancel").onclick = () => post("cancel", null, "training");
