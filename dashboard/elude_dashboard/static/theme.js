// Runs before the first paint, so that a chosen theme never flashes the other.
try {
  document.documentElement.dataset.theme = localStorage.getItem("elude-theme") ?? "";
} catch {
  // Site data is blocked, so no choice was kept.
}
