/** One side of a column's path, folded as Python says: see `diagram/folds.py`. */
import { type Layer, LONG_PATH, MOST_CARDS } from "../generated/wire";
import { append, type Graph, type Target, type Way, type Written } from "./graph";
import { type Path, pathOf } from "./path";

/** Nodes that share one card. */
export interface Pile {
  /** What follows their count, as in "12 sales_* tables". */
  noun: string;
  /** They have the same formula. Otherwise there was only no room for them. */
  alike: boolean;
  layer: Layer;
  nodes: string[];
}

export interface Side {
  way: Way;
  /** Without what only conditions and filters lead to. */
  path: Path;
  /** The tables that only copy the value, and so have no card. */
  copies: Set<string>;
  piles: Pile[];
  /** It is long, and whether the slice has its fold. */
  long: boolean;
  told: boolean;
}

export function sideOf(graph: Graph, start: Target, way: Way, limit: number | null = null): Side {
  const path = pathOf(graph, start, way, limit, true);
  const { outline, detail } = graph.slice;
  const named = (positions: number[]) =>
    positions.map((at) => outline.nodes[at]?.id ?? "").filter((id) => path.nodes.has(id));
  const fold = detail.folds?.find(
    ([at, own, columns]) => own === way && outline.nodes[at]?.id === start.node && columns.includes(start.column ?? ""),
  );
  // Where a depth ends the path at a copy, that copy is an end.
  const copies = new Set(named(fold?.[3] ?? []).filter((id) => Math.abs(path.nodes.get(id) ?? 0) !== limit));
  const piles = (fold?.[4] ?? [])
    .map(
      ([title, alike, layer, nodes]): Pile => ({ noun: title.replace(/^\S+ /, ""), alike, layer, nodes: named(nodes) }),
    )
    .filter((pile) => pile.nodes.length > 1);
  const piled = new Set(piles.flatMap((pile) => pile.nodes));
  const rest = [...path.nodes.keys()]
    .filter((id) => !copies.has(id) && !piled.has(id))
    .slice(Math.max(1, MOST_CARDS - piles.length));
  const layer = graph.nodes.get(rest[0] ?? "")?.layer;
  if (layer && rest.length > 1) piles.push({ noun: "more", alike: false, layer, nodes: rest });
  return { way, path, copies, piles, long: path.nodes.size - 1 > LONG_PATH, told: fold !== undefined };
}

/** One formula of one column, in each step that has it. */
export interface Told {
  at: Target;
  written: Written[];
}

/** An entry of a story: one formula, or those of a pile, or of so many copies. */
export interface Chapter {
  told: Told[];
  pile?: Pile;
  copies?: number;
}

/** How a column is made, nearest first. The copies that feed one table are one chapter, right after it. */
export function storyOf(graph: Graph, start: Target): Chapter[] {
  const { path, copies, piles } = sideOf(graph, start, "upstream");
  const toldIn = (node: string) =>
    [...(path.columns.get(node)?.values() ?? [])].flatMap((column) => {
      const same = new Map<string, Written[]>();
      for (const it of graph.formulas(node, column))
        append(same, JSON.stringify([it.formula.slice(0, 4), it.write.partial]), it);
      return [...same.values()].map((written) => ({ at: { node, column }, written }));
    });
  const inputs = new Map<string, string[]>();
  for (const { source, target } of path.links) append(inputs, target, source);
  const left = new Set(path.nodes.keys());
  return [...left].flatMap((node): Chapter[] => {
    if (!left.has(node)) return [];
    const pile = piles.find((it) => it.nodes.includes(node));
    const own = pile?.nodes ?? [node];
    const run = new Set(own);
    for (const id of run) {
      left.delete(id);
      for (const next of inputs.get(id) ?? []) if (copies.has(next) && left.has(next)) run.add(next);
    }
    const [told, copied] = [own.flatMap(toldIn), [...run].slice(own.length)];
    const first = pile ? [{ told, pile }] : told.map((it) => ({ told: [it] }));
    return [...first, { told: copied.flatMap(toldIn), copies: copied.length }].filter((it) => it.told.length);
  });
}
