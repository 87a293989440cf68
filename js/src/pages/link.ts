/** A view as the end of an address, such as `focus=orders.amount&depth=2`. Only what differs from the opening view is spelt. */
import type { View } from "../generated/wire";
import { FILTERS } from "../view";

export interface Place {
  view: View;
  /** The id of the part that is open on the map. */
  part?: string;
}

const NAMES = ["focus", "selected", "color_by"] as const;
const CHOICES = {
  direction: ["both", "upstream", "downstream"],
  view: ["graph", "sankey"],
  theme: ["auto", "light", "dark"],
};
const CHOSEN = Object.keys(CHOICES) as (keyof typeof CHOICES)[];

export function linkTo({ view, part }: Place, opening: View): string {
  // A new focus selects itself.
  const usual = view.focus === opening.focus ? opening : { ...opening, selected: view.focus };
  const link = new URLSearchParams();
  for (const name of [...NAMES, "depth" as const, ...FILTERS, ...CHOSEN]) {
    if (JSON.stringify(view[name]) === JSON.stringify(usual[name])) continue;
    const values = [view[name] ?? []].flat();
    for (const value of values.length ? values : [""]) link.append(name, String(value));
  }
  for (const name of part?.split("\n").slice(1) ?? []) link.append("part", name);
  return link.toString();
}

/** People edit addresses, so a value that makes no sense is passed over. */
export function placeIn(text: string, opening: View): Place {
  const [link, view] = [new URLSearchParams(text), { ...opening }];
  for (const name of NAMES) if (link.has(name)) view[name] = link.get(name) || null;
  if (view.focus !== opening.focus && !link.has("selected")) view.selected = view.focus;
  const depth = link.get("depth");
  if (depth !== null && /^\d{0,6}$/.test(depth)) view.depth = depth ? Number(depth) : null;
  for (const name of FILTERS) if (link.has(name)) view[name] = link.getAll(name).filter(Boolean);
  for (const name of CHOSEN) {
    if (CHOICES[name].includes(link.get(name) ?? "")) Object.assign(view, { [name]: link.get(name) });
  }
  return { view, part: link.has("part") ? ["", ...link.getAll("part")].join("\n") : undefined };
}
