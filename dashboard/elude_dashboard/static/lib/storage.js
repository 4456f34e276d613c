/** `localStorage`, or null in a browser that blocks site data, where merely naming it throws. */
export const storage = (() => {
  try {
    return globalThis.localStorage;
  } catch {
    return null;
  }
})();
