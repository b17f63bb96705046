// How the model did on takes that it was not trained on: its accuracy, its advice, and the confusion matrix.

import { $, fill, h, percent, plural } from "./dom.js";
import { colour, labels, on, state } from "./store.js";
import { tiles } from "./takes.js";

const MAX_SHOWN = 60;
let chosen;

/** The takes behind the model's `entries`, but for those that have been moved, deleted or replaced since. */
function stillHere(entries) {
  const byPath = Map.groupBy(state.library.takes, (take) => take.ref.path);
  return entries.flatMap((entry) => {
    const start = entry.start ?? 0;
    const take = byPath.get(entry.path)?.find(({ ref }) => ref.start <= start && start < (ref.end ?? Infinity));
    if (!take?.changed || take.changed > state.model.made) return [];
    return { ...entry, ...take, shown: { ...take.ref, start, end: entry.end ?? take.ref.end } };
  });
}

function matrix(heldOut) {
  const known = new Set(heldOut.flatMap(({ label, predicted }) => [label, predicted]).concat(state.model.labels));
  const names = [...new Set([...labels().filter((label) => known.has(label)), ...known])];
  const rows = Map.groupBy(heldOut, (take) => take.label);
  const cell = (label, predicted) => {
    const row = rows.get(label) ?? [], count = row.filter((take) => take.predicted === predicted).length;
    if (!count) return h("td", {}, h("span", {}, "·"));
    return h("td", {}, h(label === predicted ? "button.right" : "button.wrong", {
      "aria-label": `${plural(count, "take")} of ${label}, taken for ${predicted}`, "data-key": JSON.stringify([label, predicted]),
      "aria-pressed": String(chosen.label === label && chosen.predicted === predicted), vars: { share: count / row.length },
      onclick: () => ((chosen = { label, predicted }), draw(), $("#cell h2").scrollIntoView({ block: "nearest" })) }, count));
  };
  return h("div.scroll", {}, h(names.length > 5 ? "table.matrix.many" : "table.matrix", {},
    h("tr", {}, h("td.axis", {}, "made ↓ seen as →"), names.map((name) => h("th", { scope: "col", title: name }, h("span", {}, name)))),
    names.map((label) => h("tr", {},
      h("th", { scope: "row", title: label, vars: { colour: colour(label) } }, h("span", {}, h("i.swatch"), label)),
      names.map((predicted) => cell(label, predicted))))));
}

function inCell(heldOut) {
  const { label, predicted } = chosen, entries = heldOut.filter((take) => take.label === label && take.predicted === predicted);
  const takes = stillHere(entries), gone = entries.length - takes.length;
  return h("div.card.padded.column.tight", { id: "cell" },
    h("h2", {}, label === predicted ? `“${label}”, recognised` : `“${label}”, mistaken for “${predicted}”`),
    takes.length > 0 && h("p.hint", {}, label === predicted ? "Open a take to play it." : "Open a take to play it. If it went wrong, relabel or delete it."),
    tiles(takes.slice(0, MAX_SHOWN), (take) => `${percent(take.confidence)} sure`),
    takes.length > MAX_SHOWN && h("p.hint", {}, `And ${takes.length - MAX_SHOWN} more.`),
    gone > 0 && h("p.hint", {}, `Moved, changed or deleted since training: ${plural(gone, "take")}.`));
}

function advice({ text, takes }) {
  return h("div.notice.column.tight", {}, h("p", {}, text), takes.length > 0 && tiles(stillHere(takes.slice(0, 12).map((path) => ({ path })))));
}

function draw() {
  if (!state.model?.edition) return fill($("#results"));
  const { held_out: heldOut, interval } = state.model, wrong = heldOut.filter((take) => take.label !== take.predicted);
  const right = heldOut.length - wrong.length;
  chosen ??= wrong[0] ?? heldOut[0];
  fill($("#results"), state.model.advice.map(advice),
    !heldOut.length ? h("p.notice", {}, "There were too few takes to keep any back for a test. Record five or more of each gesture to see a score.")
      : h("div.pair", {},
        h("div.card.padded.column", {},
          h("div.row.headline", {}, h("b", {}, percent(right / heldOut.length)),
            h("div", {}, h("h2", {}, `${right} of ${plural(heldOut.length, "test take")} right`),
              h("p.hint", {}, `Scored by a network that had not seen them. The 95% interval is ${interval.map(percent).join(" to ")}.`))),
          matrix(heldOut)),
        inCell(heldOut)));
}

on("model", () => ((chosen = null), draw()));
on("library", draw);
