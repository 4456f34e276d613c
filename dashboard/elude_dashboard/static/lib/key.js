// The sign-in cookie goes only to paths under b/KEY/. The key is added to an address at the moment of its use, so that
// nothing which can be copied from a page holds it. A share link's pages have another base, and so no key.

import { storage } from "./storage.js";

const STORED = `elude-key ${document.baseURI}`;
/** Read once, so that a page acts only as the one whom it names. */
const KEY = storage?.getItem(STORED);

// Another tab has signed in or out. What is being typed into a dialog is not thrown away for that.
addEventListener(
  "storage",
  ({ key }) => key === STORED && !document.querySelector("dialog[open]") && location.reload(),
);

export const forgetKey = () => storage?.removeItem(STORED);

export function withKey(path, key = KEY) {
  return key ? `b/${key}/${path}` : `./${path}`;
}
