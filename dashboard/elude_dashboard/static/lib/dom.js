// Small helpers for the document. Text only ever enters it as text.

export const $ = (selector, root = document) => root.querySelector(selector);
export const $$ = (selector, root = document) => [...root.querySelectorAll(selector)];
export const whole = (number) => Math.round(number).toLocaleString("en");

/** An element. Properties with a hyphen become attributes, and children that are false or absent are left out. */
export function h(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(properties)) {
    if (name.includes("-")) element.setAttribute(name, value);
    else element[name] = value;
  }
  element.append(...children.flat().filter(Boolean));
  return element;
}

export function debounced(work, milliseconds) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(work, milliseconds);
  };
}

const tabStops = (root) =>
  $$("a, button, input, select, textarea, summary, [tabindex]", root)
    .filter((element) => !element.disabled && element.checkVisibility());

/** Runs `change`. If that takes away the focused element of `root`, its twin gets the focus, or what took its place. */
export function keepingFocus(root, change) {
  const focused = document.activeElement;
  if (!root.contains(focused)) return change();
  const place = tabStops(root).indexOf(focused);
  change();
  const stops = tabStops(root);
  if (stops.includes(focused)) return;
  const isTwin = ({ id, href }) => focused.id ? id === focused.id : href && href === focused.href;
  const heirs = [stops[place] ?? stops.at(-1), ...stops].filter(Boolean);
  (heirs.find(isTwin) ?? heirs[0])?.focus({ preventScroll: true });
}

let toastTimer;

/** Says something at the foot of the page for a while; with no message, takes it away. */
export function toast(message) {
  Object.assign($("#toast"), { textContent: message ?? "", hidden: !message });
  clearTimeout(toastTimer);
  if (message) toastTimer = setTimeout(toast, 8000);
}
