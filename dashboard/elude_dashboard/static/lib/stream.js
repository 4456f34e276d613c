// A run's live rows: one stream to a tab, closed while the tab is hidden.

import { queryOf } from "./address.js";
import { withKey } from "./key.js";

const RETRY_MILLISECONDS = 1000;
const MOST_POINTS = 4000;
const ARRAYS = { u2: Uint16Array, i4: Int32Array, f4: Float32Array, f8: Float64Array };

function decoded(values) {
  if (!values.bdata) return values;
  return new ARRAYS[values.dtype](Uint8Array.from(atob(values.bdata), (letter) => letter.charCodeAt(0)).buffer);
}

/** Half as many points: the lowest and the highest of every four. */
function halved(points) {
  const kept = [];
  for (let start = 0; start < points.length; start += 4) {
    const four = points.slice(start, start + 4);
    const ranked = four.toSorted((a, b) => a.y - b.y);
    kept.push(...four.filter((point) => point === ranked[0] || point === ranked.at(-1)));
  }
  return kept;
}

export class Stream {
  #source;
  #retry;
  #points = new Map();

  /** `listener` has `updated(run, viewers)`, `ended()` and `dropped()`. */
  constructor(runId, listener) {
    this.url = `api/runs/${runId}/stream`;
    this.listener = listener;
    document.addEventListener("visibilitychange", () => document.hidden && this.close());
  }

  /** Follows the run from iteration `after` + 1 on, unless it does already. */
  open(after, columns) {
    if (this.#source || document.hidden) return;
    this.#points = new Map(columns.map((column) => [column, []]));
    this.#connect(after);
  }

  close() {
    clearTimeout(this.#retry);
    this.#source?.close();
    this.#source = undefined;
  }

  /** Adds to each line the points that came after iteration `drawn`. */
  extend(traces, drawn) {
    for (const trace of traces) {
      const points = this.#points.get(trace.meta?.column)?.filter(({ x }) => x > drawn);
      if (!points?.length) continue;
      for (const axis of ["x", "y"]) trace[axis] = [...decoded(trace[axis]), ...points.map((point) => point[axis])];
      if (trace.x.length > 1) trace.mode = "lines";
    }
  }

  #connect(after) {
    const url = withKey(this.url + queryOf({ after, columns: [...this.#points.keys()] }));
    const source = this.#source = new EventSource(url);
    source.addEventListener("update", ({ data, lastEventId }) => {
      const { run, metrics, viewers } = JSON.parse(data);
      after = lastEventId;
      this.#keep(metrics);
      this.listener.updated(run, viewers);
    });
    source.addEventListener("end", () => {
      this.close();
      this.listener.ended();
    });
    // The browser's own retries give up for good on a proxy's error page.
    source.onerror = () => {
      source.close();
      this.#retry = setTimeout(() => this.#connect(after), RETRY_MILLISECONDS);
      this.listener.dropped();
    };
  }

  #keep(metrics) {
    for (const [column, points] of this.#points) {
      metrics[column].forEach((y, row) => y === null || points.push({ x: metrics.iteration[row], y }));
      if (points.length > MOST_POINTS) this.#points.set(column, halved(points));
    }
  }
}
