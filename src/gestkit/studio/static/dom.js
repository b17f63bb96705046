// Building the page. Text only ever goes in as text nodes, and the content security policy refuses anything else.

export const $ = (selector, root = document) => root.querySelector(selector);
export const plural = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
export const percent = (share) => `${Math.round(100 * share)}%`;
export const duration = (seconds) => (seconds < 90 ? `${Math.round(seconds)} s` : `${Math.round(seconds / 60)} min`);

/** An element: h("button.quiet", {onclick}, "Text"). `vars` are custom properties, and false children are left out. */
export function h(name, { vars = {}, ...attributes } = {}, ...children) {
  const [tag, ...classes] = name.split(".");
  const isDrawing = ["svg", "polyline"].includes(tag);
  const element = isDrawing ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  element.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(key, value === true ? "" : value);
  }
  for (const [key, value] of Object.entries(vars)) element.style.setProperty(`--${key}`, value);
  return fill(element, ...children);
}

const postponed = new WeakMap();

/** Replace an element's children. The keyboard's focus passes to the new one with the same `data-key`. */
export function fill(element, ...children) {
  clearTimeout(postponed.get(element));
  // Replacing a control that is half pressed, or open, would swallow the click.
  if ($(":is(button, select):is(:active, :open)", element)) {
    postponed.set(element, setTimeout(fill, 50, element, ...children));
    return element;
  }
  const key = element.contains(document.activeElement) && document.activeElement.dataset.key;
  element.replaceChildren(...children.flat(2).filter((child) => child || child === 0));
  if (key) focusKey(key, element);
  return element;
}

export const focusKey = (key, root) => $(`[data-key="${CSS.escape(key)}"]`, root)?.focus({ preventScroll: true });

/** Leaves the same text alone, which a screen reader would otherwise read again. */
export function say(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

export function toast(text, { bad = false, action } = {}) {
  const tray = $("#toasts");
  const close = () => note.remove();
  const note = h(`div.toast${bad ? ".bad" : ""}`, {}, h("span", {}, text),
    action && h("button", { onclick: () => (close(), action.run()) }, action.name),
    h("button", { "aria-label": "Dismiss", onclick: close }, "✕"));
  for (const old of [...tray.children].slice(0, -1)) old.remove();
  tray.append(note);
  tray.togglePopover(false); // Showing it again lifts it over any dialog.
  tray.togglePopover(true);
  setTimeout(close, bad ? 15000 : 6000);
}

/** A modal dialog, which is gone once it closes. */
export function dialog(title, ...children) {
  const heading = h("div.row.spread", {}, h("h2", {}, title),
    h("button.quiet.round", { "aria-label": "Close", onclick: () => box.close() }, "✕"));
  const box = h("dialog", { "aria-label": title, closedby: "any", onclose: () => box.remove() }, heading, ...children);
  document.body.append(box);
  box.showModal();
  return box;
}

/** A key's shortcut within one view, or within all of them. */
export function shortcut(key, view, run) {
  addEventListener("keydown", (event) => {
    const isTyping = event.target.matches("input:not([type=range]), select") && key !== "escape";
    if (event.key?.toLowerCase() !== key || event.ctrlKey || event.metaKey || event.altKey || isTyping) return;
    if ($("dialog[open]") || view?.hidden) return;
    event.preventDefault();
    run();
  });
}
