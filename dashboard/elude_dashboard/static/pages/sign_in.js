import { act } from "../lib/acting.js";
import { here, remember } from "../lib/address.js";
import { $ } from "../lib/dom.js";
import { request } from "../lib/http.js";
import { withKey } from "../lib/key.js";
import { startShell } from "../lib/shell.js";
import { storage } from "../lib/storage.js";

const INVALID = "That token is not valid here.";

startShell();
remember({ token: "" });
$("#blocked").hidden = Boolean(storage) && navigator.cookieEnabled;
$("#sign-in").onsubmit = (event) => {
  event.preventDefault();
  act(() => signIn(event.target), (message) => $(".fault").textContent = message);
};

async function signIn({ elements, dataset }) {
  // Mail and chat programs put these around a token. A header cannot hold them, nor any letter beyond ASCII.
  const token = elements.secret.value.replace(/[\u2018-\u201f\u200b-\u200f«»]/g, "").trim();
  if (/[^ -~]/.test(token)) throw new Error(INVALID);
  const [headers, key] = [{ Authorization: `Bearer ${token}` }, dataset.newKey];
  await request("sign-in", { method: "POST", headers, key }).catch((error) => {
    throw error.status === 401 ? new Error(INVALID) : error;
  });
  location.replace(withKey(here(), key));
}
