// Times in the reader's zone.

import { $$ } from "./dom.js";

const UNITS = [["day", 86400], ["hour", 3600], ["minute", 60]];
const relative = new Intl.RelativeTimeFormat("en", { style: "short" });
const full = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "long" });

export const localTime = (moment) => full.format(new Date(moment));

export function showLocalTimes() {
  for (const time of $$("time")) {
    const age = (Date.now() - new Date(time.dateTime)) / 1000;
    const [unit, seconds] = UNITS.find(([, seconds]) => age >= seconds) ?? [];
    const ago = unit ? relative.format(-Math.floor(age / seconds), unit) : "just now";
    time.title = localTime(time.dateTime);
    time.textContent = time.dataset.style === "full" ? time.title : ago;
  }
}
