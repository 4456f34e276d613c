// What every page has: the theme, menus, dialogs, and buttons and forms that send a request.

import { keep } from "./address.js";
import { $, $$, debounced, toast } from "./dom.js";
import { request } from "./http.js";
import { forgetKey, lendKey } from "./key.js";
import { startSharing } from "./share.js";
import { storage } from "./storage.js";
import { showLocalTimes } from "./times.js";

export function confirmed(question, consequence, action) {
  const dialog = $("#confirm");
  $("#confirm-question").textContent = question;
  $("#confirm-consequence").textContent = consequence;
  $(".danger", dialog).textContent = action;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => dialog.onclose = () => resolve(dialog.returnValue === "yes"));
}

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
  location.assign("./");
}

async function copy(source) {
  // Browsers offer the clipboard only on localhost and HTTPS.
  if (!navigator.clipboard) return toast("Select the text and copy it; this address may not use the clipboard.");
  await navigator.clipboard.writeText(source.value ?? source.textContent);
  toast("Copied.");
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

/** `changed` is called after a request has changed something. `bodies` shapes a form's data, by its dialog's id. */
export function startShell({ changed = () => {}, bodies = {} } = {}) {
  async function send({ send, then }, body) {
    const [method, url] = send.split(" ");
    await request(url, { method, body });
    if (then === "reload") location.reload();
    else if (then) location.assign(then);
    else changed();
  }

  startMenus();
  document.addEventListener("click", async ({ target }) => {
    const [button, download] = [target.closest("button"), target.closest("a[download]")];
    if (download) lendKey(download);
    if (!button) return;
    const { dataset } = button;
    if (button.id === "theme") switchTheme();
    if (button.id === "sign-out") await signOut().catch((error) => toast(error.message));
    if (dataset.copy) await copy(document.getElementById(dataset.copy));
    if (dataset.open) document.getElementById(dataset.open).showModal();
    if ("close" in dataset) button.closest("dialog").close();
    if (!dataset.send) return;
    if (dataset.question && !await confirmed(dataset.question, dataset.consequence, button.textContent)) return;
    await send(dataset).catch((error) => toast(error.message));
  });

  for (const form of $$("form[data-send]")) {
    form.addEventListener("submit", async (event) => {
      event.preventDefault();
      const dialog = form.closest("dialog");
      try {
        await send(form.dataset, bodies[dialog.id](new FormData(form)));
        $(".fault", form).textContent = "";
        dialog.close();
      } catch (error) {
        $(".fault", form).textContent = error.message;
      }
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
