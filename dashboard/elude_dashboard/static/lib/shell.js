// What every page has: the theme, menus, dialogs, and buttons and forms that send a request.

import { act, confirmed, leave } from "./acting.js";
import { keep } from "./address.js";
import { $, $$, debounced, toast } from "./dom.js";
import { request } from "./http.js";
import { forgetKey } from "./key.js";
import { startSharing } from "./share.js";
import { storage } from "./storage.js";
import { showLocalTimes } from "./times.js";

function switchTheme() {
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const wanted = (root.dataset.theme || system) === "dark" ? "light" : "dark";
  root.dataset.theme = wanted === system ? "" : wanted;
  storage?.setItem("elude-theme", root.dataset.theme);
  document.dispatchEvent(new Event("themechange"));
}

async function signOut() {
  await request("sign-out", { method: "POST" });
  forgetKey();
  await leave("./");
}

async function copy(source, button) {
  source.select?.();
  // Browsers offer the clipboard only on localhost and HTTPS.
  if (!navigator.clipboard) return toast("Select the text and copy it; this address may not use the clipboard.");
  await navigator.clipboard.writeText(source.value ?? source.textContent);
  button.textContent = "Copied";
  setTimeout(() => button.textContent = "Copy", 2000);
}

function openAfresh(dialog) {
  $("form", dialog).reset();
  $(".fault", dialog).textContent = "";
  dialog.showModal();
}

function labels(form) {
  return { ...Object.fromEntries(form), tags: form.get("tags").split("\n").filter((tag) => tag.trim()) };
}

/** An open menu closes upon Escape, a choice, or a click or the focus elsewhere. */
function startMenus() {
  function closeUnless(staysOpen) {
    const menu = $(".menu[open]");
    if (!menu || staysOpen(menu)) return;
    if (menu.contains(document.activeElement)) $("summary", menu).focus();
    menu.open = false;
  }
  document.addEventListener("keydown", ({ key }) => closeUnless(() => key !== "Escape"));
  document.addEventListener("focusin", ({ target }) => closeUnless((menu) => menu.contains(target)));
  document.addEventListener("click", ({ target }) => {
    closeUnless((menu) => menu.contains(target) && !target.closest("button"));
  });
}

/** `changed` gets the answer of a request that has changed something. `bodies` shapes a form's data, by its dialog's id. */
export function startShell({ changed = () => {}, bodies = {} } = {}) {
  async function send({ send, then }, body) {
    const [method, url] = send.split(" ");
    const answer = await request(url, { method, body });
    await (then ? leave(then === "reload" ? "" : then) : changed(answer));
  }

  startMenus();
  document.addEventListener("click", async ({ target }) => {
    const button = target.closest("button");
    if (!button) return;
    const { dataset } = button;
    if (button.id === "theme") switchTheme();
    if (button.id === "sign-out") act(signOut);
    if (dataset.copy) await copy(document.getElementById(dataset.copy), button);
    if (dataset.open) openAfresh(document.getElementById(dataset.open));
    if ("close" in dataset) button.closest("dialog").close();
    if (!dataset.send) return;
    act(async () => {
      if (!dataset.question || await confirmed(dataset.question, dataset.consequence, button.textContent)) {
        await send(dataset);
      }
    });
  });

  for (const form of $$("form[data-send]")) {
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      const dialog = form.closest("dialog");
      act(async () => {
        await send(form.dataset, { labels, ...bodies }[dialog.id](new FormData(form)));
        dialog.close();
      }, (message) => $(".fault", form).textContent = message);
    });
  }
  matchMedia("(prefers-color-scheme: dark)").onchange = () => document.dispatchEvent(new Event("themechange"));
  if ($("#share")) startSharing($("#share form"));
  showLocalTimes();
  // The browser forgets this when a page is reached by way of key.js.
  history.scrollRestoration = "manual";
  if (history.state?.scrolled) scrollTo(0, history.state.scrolled);
  addEventListener("scroll", debounced(() => keep({ scrolled: scrollY }), 100));
}
