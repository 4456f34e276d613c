// The form, generated from the spec's JSON Schema, so that a plug-in's settings need no code here.

import { $, $$, h, keepingFocus } from "../lib/dom.js";
import { control, isLong, plain } from "./controls.js";
import { isBlock, yamlOf } from "./draft.js";

const MOST_ITEMS = 100;
const dotted = (path) => path.join(".");
const words = (key) => `${key}`.replaceAll("_", " ").replace(/^./, (first) => first.toUpperCase());
const about = (schema) => schema.description && h("small", {}, schema.description.replaceAll("`", ""));
const faultLine = (path) => h("p", { className: "fault", id: `fault-${dotted(path)}` });

export class Form {
  #opened = new Set();
  #faults = [];

  constructor(element, schema, draft) {
    Object.assign(this, { element, schema, draft });
  }

  render() {
    const { name, tags, notes, seed, fan_out, sweep } = this.schema.properties;
    const problem = this.#kindOf("problem");
    const hint =
      "Point at any setting and press Sweep to try several values of it. Variants and random search are written in the text.";
    const cards = [
      this.#role("problem", problem),
      this.#role("learner", this.#kindOf("learner", problem), problem),
      card(
        "Sweep",
        this.#field(["sweep", "seeds"], sweep.properties.seeds),
        h("p", { className: "hint" }, hint),
        faultLine(["sweep"]),
      ),
      card("About this run", this.#fields([], { name, tags, seed, fan_out, notes })),
    ];
    keepingFocus(this.element, () => this.element.replaceChildren(...cards));
    this.showFaults(this.#faults);
  }

  /** Puts each fault beside its field, or else beside the nearest block around it. */
  showFaults(faults) {
    this.#faults = faults;
    for (const line of $$(".fault", this.element)) line.textContent = "";
    for (const input of $$("[aria-invalid]", this.element)) input.ariaInvalid = null;
    for (const { field, message } of faults) {
      const steps = field.replace(/^sweep\.grid\./, "").split(".");
      const paths = steps.map((_, cut) => dotted(steps.slice(0, steps.length - cut)));
      const path = paths.find((each) => document.getElementById(`fault-${each}`));
      if (!path) continue;
      document.getElementById(`fault-${path}`).append(path === paths[0] ? `${message} ` : `${field}: ${message} `);
      document.getElementById(`set-${path}`)?.setAttribute("aria-invalid", "true");
      const block = document.getElementById(`fault-${path}`).closest("details");
      if (block) block.open = true;
    }
  }

  #kindOf(role, problem) {
    const given = this.draft.get([role]);
    if (typeof given === "string") this.draft.fill([role], { kind: given });
    const name = `${this.draft.get([role, "kind"]) ?? problem?.["x-learner"] ?? ""}`.trim().toLowerCase();
    return this.schema.$defs[`${role}.${name}`] ?? { title: name, properties: {} };
  }

  #role(role, kind, problem) {
    const suits = (other) => !problem || other["x-family"] === problem["x-family"];
    const kinds = Object.entries(this.schema.$defs).filter(([key, other]) =>
      key.startsWith(`${role}.`) && suits(other)
    );
    const chooser = { enum: kinds.map(([, other]) => other.title), default: kind.title, description: kind.description };
    const chosen = this.#then((name) => {
      this.draft.setKind(role, name);
      const next = this.#kindOf("problem");
      if (role === "problem" && next["x-family"] !== kind["x-family"]) this.draft.setKind("learner", next["x-learner"]);
    });
    const { kind: _, phases, ...others } = kind.properties;
    const settings = this.#fields([role], { ...phases && { phases }, ...others });
    return card(words(role), this.#field([role, "kind"], chooser, chosen), settings, faultLine([role]));
  }

  /** Plain settings first, then the blocks that fold away; only the phases lead. */
  #fields(path, properties) {
    const parts = Object.entries(properties).filter(([, schema]) => !schema.writeOnly).map(([key, given]) => {
      const [schema, place] = [plain(given), [...path, key]];
      const value = this.draft.get(place) ?? schema.default;
      if (schema.properties && isBlock(value ?? {})) return [1, this.#block(place, schema)];
      const items = value ?? [];
      if (schema.items?.properties && Array.isArray(items) && items.length <= MOST_ITEMS && items.every(isBlock)) {
        return [key === "phases" ? 0 : 1, this.#items(place, schema, items)];
      }
      return [schema.items?.enum && !place.some(Number.isInteger) ? 1 : 0, this.#field(place, schema)];
    });
    return parts.sort(([a], [b]) => a - b).map(([, element]) => element);
  }

  #field(path, schema, changed = (value) => this.draft.set(path, value)) {
    const [id, key, values] = [`set-${dotted(path)}`, path.at(-1), this.draft.axis(path)];
    const now = () => this.draft.get(path) ?? schema.default ?? null;
    const sweep = ["problem", "learner"].includes(path[0]) && dotted(path) !== "problem.kind" &&
      this.#button(
        `sweep-${dotted(path)}`,
        "Sweep",
        `Sweep ${dotted(path)}`,
        () => this.draft.setAxis(path, values ? undefined : [now()]),
      );
    if (sweep) sweep.ariaPressed = Boolean(values);
    const input = values ? this.#axis(path, schema, values) : control(schema, this.draft.get(path), id, changed);
    input.setAttribute("aria-describedby", `fault-${dotted(path)}`);
    if (input.tagName === "FIELDSET") input.ariaLabel = words(key);
    const size = schema.items?.enum || isLong(schema) ? "full" : ["kind", "name", "seeds"].includes(key) ? "long" : "";
    const header = h("header", {}, h("label", { htmlFor: id }, words(key)), sweep);
    return h("div", { className: `field ${size}` }, header, input, faultLine(path), about(schema));
  }

  #axis(path, schema, values) {
    const change = (edit) => this.draft.setAxis(path, edit(this.draft.axis(path)));
    const rows = values.map((value, index) => {
      const id = `value-${dotted(path)}-${index}`;
      const input = control(
        { ...schema, default: undefined },
        value,
        id,
        (next) => change((all) => all.with(index, next ?? null)),
      );
      input.ariaLabel = `${dotted(path)}, value ${index + 1}`;
      const remove = this.#button(
        `drop-${id}`,
        "×",
        `Remove value ${index + 1}`,
        () => change((all) => all.toSpliced(index, 1)),
      );
      return h("div", { className: "row" }, input, values.length > 1 && remove);
    });
    const add = this.#button(
      `add-${dotted(path)}`,
      "+ Value",
      `Add a value for ${dotted(path)}`,
      () => change((all) => [...all, null]),
    );
    return h("fieldset", { className: "axis" }, rows, add);
  }

  /** An item's optional settings fold away, so that a list of phases reads like a table. */
  #item(path, properties) {
    const isExtra = (schema) => schema.default === null || isBlock(schema.default);
    const only = (extra) =>
      Object.fromEntries(Object.entries(properties).filter(([, each]) => isExtra(each) === extra));
    const more = Object.keys(only(true)).length
      ? this.#block(path, { properties: only(true) }, "More")
      : faultLine(path);
    return [...this.#fields(path, only(false)), more];
  }

  /** Its fields are made only once it is opened: a phase alone has dozens. */
  #block(path, schema, title = words(path.at(-1))) {
    const given = Object.keys(schema.properties).flatMap((key) => settingsIn(key, this.draft.get([...path, key])));
    const note = given.length ? h("small", {}, given.join(", ")) : about(schema);
    const fields = h("div", { className: "fields" });
    const summary = h("summary", { id: `open-${dotted(path)}` }, title, note);
    const block = h(
      "details",
      { className: "block", open: this.#opened.has(dotted(path)) },
      summary,
      faultLine(path),
      fields,
    );
    block.ontoggle = () => {
      this.#opened[block.open ? "add" : "delete"](dotted(path));
      if (block.open && !$("*", fields)) this.render();
    };
    if (block.open) fields.append(...this.#fields(path, schema.properties));
    return block;
  }

  #items(path, schema, items) {
    // A default list is written out, so that editing one item keeps the others.
    if (items.length && !this.draft.get(path)) this.draft.fill(path, structuredClone(items));
    const [places, noun] = [[...items.keys()], path.at(-1) === "phases" ? "phase" : "item"];
    const rows = places.map((place) => {
      const tool = (verb, sign, order) => {
        return this.#button(
          `${verb}-${dotted(path)}-${place}`,
          sign,
          `${verb} ${noun} ${place + 1}`,
          () => this.draft.arrange(path, order),
        );
      };
      const raise = tool("Raise", "↑", places.toSpliced(place - 1, 2, place, place - 1));
      const remove = tool("Remove", "×", places.toSpliced(place, 1));
      raise.disabled = !place;
      // The focus follows the item, so that the next press raises it further.
      raise.addEventListener("click", () => document.getElementById(`Raise-${dotted(path)}-${place - 1}`).focus());
      remove.disabled = items.length <= schema.minItems;
      const fields = h("div", { className: "fields" }, this.#item([...path, place], schema.items.properties));
      return h("div", { className: "item" }, h("b", {}, `${place + 1}`), fields, h("div", {}, raise, remove));
    });
    const add = this.#button(`add-${dotted(path)}`, `+ Add ${noun === "phase" ? "a phase" : "one"}`, null, () => {
      if (items.length) this.draft.arrange(path, [...places, items.length - 1]);
      else this.draft.set(path, [{}]);
    });
    return h(
      "div",
      { className: "items" },
      h("header", {}, words(path.at(-1)), about(schema)),
      rows,
      faultLine(path),
      add,
    );
  }

  #button(id, text, ariaLabel, act) {
    return h("button", { type: "button", id, className: "quiet small", ariaLabel, onclick: this.#then(act) }, text);
  }

  /** An edit that changes which fields there are. */
  #then(edit) {
    return (value) => {
      edit(value);
      this.render();
    };
  }
}

function settingsIn(key, value) {
  if (isBlock(value)) return Object.entries(value).flatMap((pair) => settingsIn(...pair));
  return value == null || Array.isArray(value) ? [] : [`${key} ${yamlOf(value) ?? value}`];
}

function card(title, ...fields) {
  return h(
    "section",
    { className: "card" },
    h("header", {}, h("h2", {}, title)),
    h("div", { className: "fields" }, ...fields),
  );
}
