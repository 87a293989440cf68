/** Several declarations of one node become one: the first value wins. The twin of `link/merge.py`. */
import type { Column, Declaration } from "./fragment";
import { type Json, ORIGINS } from "./fragment_format";

/** Those that make the node come before those that only add to it. */
export function mergeDeclarations(declarations: Declaration[]): Declaration {
  const ordered = [...declarations].sort((a, b) => Number(b.declares) - Number(a.declares));
  const first = (key: "label" | "domain" | "owner" | "description") => ordered.find((one) => one[key])?.[key];
  const rank = (one: Declaration) => ORIGINS.indexOf(one.layerOrigin ?? "input");
  const [layered] = ordered.filter((one) => one.layer).sort((a, b) => rank(a) - rank(b));
  const whole = ordered.find((one) => one.complete);
  const names = whole?.columns.map((column) => column.name.toLowerCase()) ?? [];
  const position = (column: Column) => names.indexOf(column.name.toLowerCase()) + 1 || names.length + 1;
  return {
    ...(ordered[0] as Declaration),
    label: first("label"),
    columns: mergeColumns(ordered.flatMap((one) => one.columns)).sort((a, b) => position(a) - position(b)),
    complete: whole !== undefined,
    layer: layered?.layer,
    layerOrigin: layered?.layerOrigin,
    domain: first("domain"),
    tags: united(ordered.flatMap((one) => one.tags ?? [])),
    owner: first("owner"),
    description: first("description"),
    properties: firstValues(ordered.map((one) => one.properties)),
  };
}

export function mergeColumns(columns: Column[]): Column[] {
  const merged = new Map<string, Column>();
  for (const column of columns) {
    const first = merged.get(column.name.toLowerCase()) ?? column;
    merged.set(column.name.toLowerCase(), {
      name: first.name,
      type: first.type || column.type,
      primary_key: first.primary_key || column.primary_key,
      tags: united([...(first.tags ?? []), ...(column.tags ?? [])]),
      transform: first.transform ?? column.transform,
      description: first.description || column.description,
      documented_only: first.documented_only,
      properties: firstValues([first.properties ?? {}, column.properties ?? {}]),
    });
  }
  return [...merged.values()];
}

/** The first item of each key. */
export function distinct<T>(items: T[], keyOf: (item: T) => unknown): T[] {
  const first = new Map<unknown, T>();
  for (const item of items) if (!first.has(keyOf(item))) first.set(keyOf(item), item);
  return [...first.values()];
}

const firstValues = (all: Json[]) => Object.fromEntries(distinct(all.flatMap(Object.entries), ([key]) => key));
const united = (tags: string[]) => distinct(tags, (tag) => tag.toLowerCase());
