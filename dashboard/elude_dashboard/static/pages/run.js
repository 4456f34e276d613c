import { Board, widthOf } from "../lib/board.js";
import { $, whole } from "../lib/dom.js";
import { startDownloads } from "../lib/downloads.js";
import { showStatus, swapParts } from "../lib/parts.js";
import { viewFetcher } from "../lib/patches.js";
import { IDLE_SECONDS, Refresher } from "../lib/refresher.js";
import { startShell } from "../lib/shell.js";
import { Stream } from "../lib/stream.js";
import { Replay } from "../replay/panel.js";

const ENDED = ["finished", "failed", "cancelled"];
/** What all viewers of a run ask for together, at most. */
const VIEWS_PER_SECOND = 5;

const runId = $("main").dataset.run;
const fetchView = viewFetcher(`views/runs/${runId}`);
const refresher = new Refresher(load, () => stream.close());
const board = new Board(() => refresher.now(), $(".main-chart .card"));
const replay = $("#replay") && new Replay(runId, () => board.redraw([board.first]));
const stream = new Stream(runId, { updated, ended: () => refresher.now(), dropped: () => refresher.later() });

/** The server's latest view, to which the stream adds. */
let view;

async function load() {
  const sideWidth = parseFloat(getComputedStyle($(".cards")).gridTemplateColumns);
  const widths = { width: widthOf(board.first.card.clientWidth), side_width: widthOf(sideWidth) };
  const fresh = await fetchView({ ...board.window, ...widths });
  await swapParts(fresh.html);
  await board.show(fresh);
  view = fresh;
  if (ENDED.includes(view.status)) showProgress(view);
  else stream.open(view.iteration, view.columns);
  replay?.reached(view.iteration, true);
  // While it moves, the stream says when to look again.
  return (view.status !== "running" || view.waiting) && IDLE_SECONDS;
}

function showProgress({ status, waiting, iteration, iterations }) {
  showStatus({ status, waiting });
  $("#iteration").textContent = whole(iteration);
  $("#iterations").textContent = whole(iterations);
  Object.assign($("#progress"), { max: iterations, value: iteration });
}

function updated(run, viewers) {
  showProgress(run);
  replay?.reached(run.iteration);
  board.redraw([board.first]);
  if (run.status !== view.status) refresher.now();
  else if (run.iteration !== view.iteration || run.waiting !== view.waiting) {
    refresher.later(viewers / VIEWS_PER_SECOND);
  }
}

board.first.adjust = (traces, layout) => {
  stream.extend(traces, view.iteration);
  if (!replay?.iteration) return;
  const [x, line] = [replay.iteration, { color: "#8a8f98", width: 1, dash: "dot" }];
  layout.shapes = [...layout.shapes ?? [], { type: "line", x0: x, x1: x, yref: "paper", y0: 0, y1: 1, line }];
};
board.picked = (choice) => replay?.pick(choice);

startDownloads(() => board.window);
startShell({
  changed: () => refresher.now(),
  bodies: {
    extend(form) {
      const iterations = Number(form.get("iterations"));
      const ticked = [...form.keys()].filter((name) => name !== "iterations").map((name) => [name, form.getAll(name)]);
      return ticked.length ? { phases: [{ ...Object.fromEntries(ticked), iterations }] } : { iterations };
    },
  },
});
refresher.now();
