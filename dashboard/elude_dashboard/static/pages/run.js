import { queryOf } from "../lib/address.js";
import { Board, widthOf } from "../lib/board.js";
import { $, toast, whole } from "../lib/dom.js";
import { request } from "../lib/http.js";
import { showStatus, swapParts } from "../lib/parts.js";
import { Refresher } from "../lib/refresher.js";
import { startShell } from "../lib/shell.js";
import { Stream } from "../lib/stream.js";
import { Replay } from "../replay/panel.js";

const ENDED = ["finished", "failed", "cancelled"];
/** What all viewers of a run ask for together, at most. */
const VIEWS_PER_SECOND = 5;
const GONE = { deleted: "This run has been deleted.", revoked: "This link has expired or been revoked." };

const runId = $("main").dataset.run;
const refresher = new Refresher(load, () => stream.close());
const board = new Board(() => refresher.now(), $(".main-chart .card"));
const replay = $("#replay") && new Replay(runId, () => board.redraw([board.first]));
const stream = new Stream(runId, { updated, ended, dropped: () => refresher.later() });

/** The server's latest view, to which the stream adds. */
let view;

async function load() {
  const sideWidth = parseFloat(getComputedStyle($(".cards")).gridTemplateColumns);
  const widths = { width: widthOf(board.first.card.clientWidth), side_width: widthOf(sideWidth) };
  const fresh = await request(`views/runs/${runId}${queryOf({ ...board.window, ...widths })}`);
  await swapParts(fresh.html);
  await board.show(fresh.figures);
  view = fresh;
  if (ENDED.includes(view.status)) showProgress(view);
  else stream.open(view.iteration, view.columns);
  replay?.reached(view.iteration);
}

function showProgress({ status, iteration, iterations }) {
  showStatus(status);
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

function ended(status) {
  if (status in GONE) toast(GONE[status]);
  else refresher.now();
}

board.first.adjust = (traces, layout) => {
  stream.extend(traces, view.iteration);
  if (!replay?.iteration) return;
  const [x, line] = [replay.iteration, { color: "#8a8f98", width: 1, dash: "dot" }];
  layout.shapes = [...layout.shapes ?? [], { type: "line", x0: x, x1: x, yref: "paper", y0: 0, y1: 1, line }];
};
board.picked = (choice) => replay?.pick(choice);

startShell({
  changed: () => refresher.now(),
  bodies: {
    extend(form) {
      const iterations = Number(form.get("iterations"));
      const ticked = [...form.keys()].filter((name) => name !== "iterations").map((name) => [name, form.getAll(name)]);
      return ticked.length ? { phases: [{ ...Object.fromEntries(ticked), iterations }] } : { iterations };
    },
    labels: (form) => ({ ...Object.fromEntries(form), tags: form.get("tags").split("\n").filter((tag) => tag.trim()) }),
  },
});
refresher.now();
