// Which of the simulator's gestures stands for each of the user's.

import { h } from "./dom.js";
import { IDLE, state } from "./store.js";

/** The first to be handed out, as they differ most. */
const CLEAREST = ["single-swipe", "double-push-pull", "single-round", "single-waving", "single-push-pull"];

/** Every gesture with its stand-in: the chosen one, else one that its name suggests, else any that is free. */
export function cast(gestures = state.library.gestures) {
  const all = [...new Set([...CLEAREST, ...state.library.simulated])];
  const free = new Set(all.filter((name) => !gestures.some((gesture) => [gesture.simulated, gesture.name].includes(name))));
  return gestures.map(({ name, simulated }) => {
    const words = name.toLowerCase().match(/[a-z]+/g) ?? [];
    const alike = [...free].find((each) => words.length && words.every((word) => each.includes(word)));
    simulated ??= all.includes(name) ? name : (alike ?? [...free][0] ?? all[0]);
    free.delete(simulated);
    return { name, simulated };
  });
}

export const standIn = (label) => cast().find((gesture) => gesture.name === label)?.simulated ?? IDLE;

export const options = (chosen) =>
  state.library.simulated.map((value) => h("option", { value, selected: value === chosen }, value.replaceAll("-", " ")));
