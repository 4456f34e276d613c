import { here, remember } from "../lib/address.js";
import { $ } from "../lib/dom.js";
import { request } from "../lib/http.js";
import { withKey } from "../lib/key.js";
import { startShell } from "../lib/shell.js";
import { storage } from "../lib/storage.js";

startShell();
remember({ token: "" });
$("#blocked").hidden = Boolean(storage) && navigator.cookieEnabled;
$("#sign-in").onsubmit = async (event) => {
  event.preventDefault();
  try {
    const headers = { Authorization: `Bearer ${event.target.elements.secret.value.trim()}` };
    const key = event.target.dataset.newKey;
    await request("sign-in", { method: "POST", headers, key });
    location.replace(withKey(here(), key));
  } catch (error) {
    $(".fault").textContent = error.status === 401 ? "That token is not valid here." : error.message;
  }
};
