/** Where a tag's data goes inside a slice, for a page with no kernel to ask. The twin of `queries/tagged.py`. */
import type { Carried, Exposure } from "../generated/wire";
import { append, type Graph, keyOf, STAR } from "./graph";

/** From the most exposed. */
export const EXPOSURES: Exposure[] = ["raw", "derived", "aggregated", "masked"];

/** A path hides as much as its most concealing hop, and of several paths the most exposed counts. */
export function taggedIn(graph: Graph, tag: string): Carried[] {
  const waiting = EXPOSURES.map((): Carried[] => []);
  const offer = (row: Carried) => waiting[EXPOSURES.indexOf(row[2])]?.push(row);
  const has = (tags: string[] = []) => tags.some((it) => it.toLowerCase() === tag.toLowerCase());
  for (const { id, tags, detail } of graph.nodes.values()) {
    for (const column of detail?.columns ?? []) if (has(tags) || has(column.tags)) offer([id, column.name, "raw"]);
    if (has(tags)) offer([id, null, "raw"]);
  }
  const equated = new Map<string, [node: string, column: string, hides: number][]>();
  for (const write of graph.slice.detail.writes) {
    for (const [name, [node, column, , hides]] of write.equated ?? []) {
      for (const own of [column, STAR]) append(equated, keyOf(node, own), [write.node, name, hides]);
    }
  }
  const found = new Map<string, Carried>();
  for (const rows of waiting) {
    for (const row of rows) {
      const [node, column, exposure] = row;
      if (found.has(keyOf(node, column))) continue;
      found.set(keyOf(node, column), row);
      const reach = (target: string, name: string, hides: number) =>
        offer([target, name, EXPOSURES[Math.max(hides, EXPOSURES.indexOf(exposure))] ?? exposure]);
      for (const it of graph.linksOf(node, column ?? STAR, "downstream")) reach(it.target, it.targetColumn, it.hides);
      for (const it of equated.get(keyOf(node, column ?? STAR)) ?? []) reach(...it);
      for (const edge of graph.nodes.get(node)?.downstream ?? []) {
        if (edge.carries === "any") offer([edge.target.id, null, exposure]);
      }
    }
  }
  return [...found.values()];
}
