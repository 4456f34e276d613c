// One value's control, chosen by its JSON Schema.

import { h } from "../lib/dom.js";
import { codec, isListOfTexts } from "./values.js";

export const isLong = (schema) => schema.format === "textarea" || schema.maxLength > 1000 || isListOfTexts(schema);

export function control(schema, value, id, changed) {
  if (schema.enum || schema.type === "boolean") return choice(schema, value, id, changed);
  if (schema.items?.enum) return chips(schema, value, id, changed);
  const { read, show } = codec(schema);
  const shown = value == null ? "" : show(value);
  // An input would drop the line breaks.
  const long = isLong(schema) || shown.includes("\n");
  return h(long ? "textarea" : "input", {
    id,
    value: shown,
    placeholder: schema.default == null ? "" : show(schema.default) || (isListOfTexts(schema) ? "One to a line" : ""),
    className: schema.format === "textarea" ? "code" : "",
    spellcheck: false,
    ...long && { rows: schema.format ? 8 : 2 },
    oninput: ({ target }) => changed(read(target.value)),
  });
}

function choice(schema, value, id, changed) {
  const current = value ?? schema.default ?? undefined;
  const optional = schema.default == null ? [undefined] : [];
  const values = [...new Set([...optional, ...schema.enum ?? [false, true], current])];
  const words = (each) => each === undefined ? "(not set)" : each === true ? "yes" : each === false ? "no" : `${each}`;
  const options = values.map((each) => h("option", { selected: each === current }, words(each)));
  return h("select", { id, onchange: ({ target }) => changed(values[target.selectedIndex]) }, options);
}

function chips(schema, value, id, changed) {
  const chosen = `${value ?? schema.default ?? ""}`.toLowerCase().split(/[+,\s]+/);
  const boxes = schema.items.enum.map((name) => {
    return h("input", {
      type: "checkbox",
      id: `${id}-${name}`,
      value: name,
      checked: chosen.includes(`${name}`.toLowerCase()),
    });
  });
  function onchange() {
    const names = schema.items.enum.filter((_, index) => boxes[index].checked);
    changed(names.length || schema.default !== null ? names : undefined);
  }
  return h("fieldset", { id, className: "chips", onchange }, boxes.map((box) => h("label", {}, box, box.value)));
}
