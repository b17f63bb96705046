// Takes as tiles, and the player in which one is watched, relabelled or deleted.

import { $, dialog, fill, h, toast } from "./dom.js";
import { IDLE, address, colour, labels, relabel, remove, request } from "./store.js";

/** Training cuts a long recording into pieces, and a tile may stand for one of them. */
const stretch = (take) => take.shown ?? take.ref;

function name(take) {
  const { path, start, end } = stretch(take);
  return end ? `${path}, ${start.toFixed(1)} to ${end.toFixed(1)} s` : path;
}

/** A grid that is one stop for the Tab key, with the arrows moving within it. `caption` gives a take's text. */
export function tiles(takes, caption) {
  const tile = (take, index) => {
    const image = h("img", { alt: "", loading: "lazy", src: `${address("thumbnail", stretch(take))}&changed=${take.changed}`,
      onerror: () => image.replaceWith(h("span.unreadable", {}, "Can’t be read")) });
    const attributes = { title: name(take), "aria-label": `Play ${name(take)}`, "data-key": name(take), tabindex: index ? -1 : 0 };
    return h("button.tile", { ...attributes, onclick: () => play(takes, index), onkeydown: (event) => press(event, take) },
      image, caption && h("small", {}, caption(take)));
  };
  return h("div.tiles", {}, takes.map(tile));
}

function press(event, take) {
  const { previousSibling: previous, nextSibling: next } = event.currentTarget;
  if (event.key === "ArrowLeft") previous?.focus();
  else if (event.key === "ArrowRight") next?.focus();
  else if (["Delete", "Backspace"].includes(event.key) && !event.repeat) (next ?? previous)?.focus(), remove([take]);
  else return;
  event.preventDefault();
}

/** Ask for any label but the `present` one. */
export function chooseLabel(hint, present, use) {
  const choice = (label, index) =>
    h("button.large", { autofocus: !index, vars: { colour: colour(label) }, onclick: () => (box.close(), use(label)) },
      h("i.swatch"), label === IDLE ? "No gesture (idle)" : label);
  const others = labels().filter((label) => label !== present);
  const box = dialog("What was it really?", h("p.hint", {}, hint), h("div.column.tight.choices", {}, others.map(choice)));
}

function play(takes, index) {
  const screen = h("div.screen"), controls = h("div.row.spread");
  const box = dialog("Take", screen, controls);
  box.classList.add("player");
  let turn;

  async function show(to) {
    if (!takes[to]) return;
    const take = takes[(index = to)], mine = (turn = {});
    const discard = async () => (await remove([take])) && box.close();
    const move = async (label) => (await relabel([take], label)) && (box.close(), toast(`Now a take of “${label}”.`));
    const ask = () => chooseLabel(`${take.ref.path} is labelled “${take.label}”.`, take.label, move);
    const step = (text, label, by) => h("button.round", { "aria-label": label, "data-key": label, "aria-disabled": String(!takes[to + by]), onclick: () => show(to + by) }, text);
    fill($("h2", box), name(take), take.person && h("span.hint", {}, ` by ${take.person}`));
    fill(controls,
      h("div.row", {}, step("←", "Previous take", -1), h("span.hint", {}, `${to + 1} of ${takes.length}`), step("→", "Next take", 1)),
      h("div.row", {}, h("button", { onclick: ask }, "Relabel"), h("button.danger", { onclick: discard }, "Delete")));
    box.onkeydown = ({ key, repeat }) => {
      if (key === "Delete" && !repeat) discard();
      if (key === "ArrowLeft" || key === "ArrowRight") show(index + (key === "ArrowLeft" ? -1 : 1));
    };
    fill(screen, h("i.spinner"));
    const film = await request(address("playback", stretch(take))).catch((error) => error);
    if (turn !== mine) return;
    if (film instanceof Error) fill(screen, h("p", { role: "alert" }, film.message));
    else project(film, screen);
  }
  show(index);
}

/** Loop a take's frames until the screen shows something else. One frame is a whole take, which the playhead crosses. */
function project({ seconds, frames }, screen) {
  const isWhole = frames.length === 1, began = performance.now();
  const image = h(isWhole ? "img.whole" : "img", { alt: "The take", src: frames[0][1] });
  const head = h(isWhole ? "i.playhead" : "i.played");
  fill(screen, image, seconds > 0 && [head, h("small", {}, `${seconds.toFixed(1)} s`)]);
  let shown = frames[0];
  requestAnimationFrame(function advance(now) {
    if (!head.isConnected) return;
    const time = (Math.max(now - began, 0) / 1000) % seconds, frame = frames.findLast(([from]) => from <= time) ?? frames[0];
    if (frame !== shown) image.src = (shown = frame)[1];
    head.style.setProperty("--at", time / seconds);
    requestAnimationFrame(advance);
  });
}
