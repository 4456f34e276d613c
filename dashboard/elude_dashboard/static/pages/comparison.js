import { listed, remember, wholeQuery } from "../lib/address.js";
import { Board, widthOf } from "../lib/board.js";
import { $ } from "../lib/dom.js";
import { startDownloads } from "../lib/downloads.js";
import { showStatus, swapParts } from "../lib/parts.js";
import { viewFetcher } from "../lib/patches.js";
import { IDLE_SECONDS, PAUSE_SECONDS, Refresher } from "../lib/refresher.js";
import { startShell } from "../lib/shell.js";

const fetchView = viewFetcher($("main").dataset.view);
const refresher = new Refresher(load);
const board = new Board(() => refresher.now());

async function load() {
  const column = parseFloat(getComputedStyle($("#charts")).gridTemplateColumns);
  const several = listed("columns").length > 1 || $("#choose-instance")?.value === "";
  const width = widthOf(several ? column : $("#charts").clientWidth);
  const view = await fetchView({ ...wholeQuery(), ...board.window, width });
  await swapParts(view.html);
  if (view.status) showStatus(view);
  await board.show(view);
  return view.live ? PAUSE_SECONDS : IDLE_SECONDS;
}

$("#choices").onchange = ({ target, currentTarget }) => {
  remember({ [target.name]: new FormData(currentTarget).getAll(target.name) });
  target.name === "by" ? board.resetZoom() : refresher.now();
};
startDownloads(() => board.window);
startShell({ changed: () => refresher.now(), bodies: { seeds: (form) => ({ seeds: Number(form.get("seeds")) }) } });
refresher.now();
