import { queryOf, remember, wholeQuery } from "../lib/address.js";
import { Board, widthOf } from "../lib/board.js";
import { $ } from "../lib/dom.js";
import { request } from "../lib/http.js";
import { showStatus, swapParts } from "../lib/parts.js";
import { Refresher } from "../lib/refresher.js";
import { startShell } from "../lib/shell.js";

const refresher = new Refresher(load);
const board = new Board(() => refresher.now());

async function load() {
  const { runs, columns, measure, mode, x, y } = wholeQuery();
  const column = parseFloat(getComputedStyle($("#charts")).gridTemplateColumns);
  const width = widthOf(columns?.includes(",") ? column : $("#charts").clientWidth);
  const view = await request(
    $("main").dataset.view + queryOf({ runs, columns, measure, mode, x, y, width, ...board.window }),
  );
  await swapParts(view.html);
  if (view.status) showStatus(view.status);
  await board.show(view.figures);
  return view.live;
}

$("#choices").onchange = ({ target, currentTarget }) => {
  remember({ [target.name]: new FormData(currentTarget).getAll(target.name) });
  refresher.now();
};
startShell({ changed: () => refresher.now(), bodies: { seeds: (form) => ({ seeds: Number(form.get("seeds")) }) } });
refresher.now();
