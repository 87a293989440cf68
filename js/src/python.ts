/** The Python calls that show and save what is on screen. */
import type { View } from "./generated/wire";
import { FILTERS } from "./view";

/** A JSON string is a Python string too. */
const literal = (value: string | number | string[]): string =>
  Array.isArray(value) ? `[${value.map(literal).join(", ")}]` : JSON.stringify(value);

/** The arguments that differ from their defaults. */
function keywords(view: View): string[] {
  const parts: string[] = [];
  const defaults = { direction: "both", depth: null, view: "graph", theme: "auto", color_by: null, height: null };
  for (const name of Object.keys(defaults) as (keyof typeof defaults)[]) {
    const value = view[name];
    if (value !== null && value !== defaults[name]) parts.push(`${name}=${literal(value)}`);
  }
  for (const name of FILTERS) if (view[name].length) parts.push(`${name}=${literal(view[name])}`);
  return parts;
}

export function saveCall(view: View): string {
  const focus = view.focus === null ? [] : [`focus=${literal(view.focus)}`];
  return `lineage.save(${['"lineage.html"', ...focus, ...keywords({ ...view, height: null })].join(", ")})`;
}

export function asPython(view: View): string {
  const call = `lineage.show(${[...(view.focus === null ? [] : [literal(view.focus)]), ...keywords(view)].join(", ")})`;
  if (view.selected === view.focus) return call;
  return `w = ${call}\nw.selected = ${view.selected === null ? "None" : literal(view.selected)}\nw`;
}
