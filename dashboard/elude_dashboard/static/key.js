// Runs before the first paint. A signed-in browser asks for b/KEY/PAGE and shows PAGE; lib/key.js has the rest.
{
  const { key, session } = document.currentScript.dataset;
  const base = document.querySelector("base");
  // Made absolute, since the address that it is relative to changes below.
  base.setAttribute("href", base.href);
  const stored = `elude-key ${base.href}`;
  const page = location.pathname.slice(new URL(base.href).pathname.length).replace(`b/${key}/`, "");
  const show = (start) =>
    history.replaceState(history.state, "", `./${start}${page}${location.search}${location.hash}`);

  if (key) show("");
  let known;
  try {
    known = localStorage.getItem(stored);
    if (session === "signed-in") localStorage.setItem(stored, key);
  } catch {
    // Site data is blocked. A share link needs none, and the sign-in page says so.
  }
  // A sign-in ends the one that it replaces, which signing out could no longer find.
  if (session === "signed-in" && known && known !== key) navigator.sendBeacon(`b/${known}/sign-out`);
  if (session === "signed-out" && known && known !== key) {
    document.documentElement.hidden = true;
    // Unlike a redirect, a reload keeps the page's state in the history.
    show(`b/${known}/`);
    location.reload();
  }
}
