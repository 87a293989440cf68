/** Graphs and views for tests. */
import type { Layer, OutlineEdge, OutlineNode, Part, View, Write } from "../src/generated/wire";
import { Graph } from "../src/graph/graph";
import { LAYERS } from "../src/layout/ranks";

export const viewOf = (change: Partial<View> = {}): View => ({
  ...{ focus: null, selected: null, direction: "both", depth: null, view: "graph", theme: "auto", height: null },
  ...{ layers: [], domains: [], kinds: [], tags: [], jobs: [], color_by: null },
  ...change,
});

/** Tables named `layer.name` with the columns a, b and c. Each edge copies a, and its source's b decides rows. */
export function graphOf(pairs: [string, string][]): Graph {
  const ids = [...new Set(pairs.flat())];
  const parts: Part[] = [];
  /** As Python would, it gives only a large graph parts: one for each lane and first letter, with the long names inside. */
  function partOf(layer: Layer, name: string, parent?: number): number | undefined {
    if (ids.length <= 60) return undefined;
    const own = parent === undefined ? name.charAt(0) : "long";
    const known = parts.findIndex((it) => it.layer === layer && it.name === own && it.parent === parent);
    const at = known < 0 ? parts.push({ name: own, layer, count: 0, about: "", parent }) - 1 : known;
    (parts[at] as Part).count++;
    return parent === undefined && name.length > 15 ? partOf(layer, name, at) : at;
  }
  const nodes = ids.map((id): OutlineNode => {
    const [layer, name = ""] = id.split(".");
    return { id, name, kind: "table", layer: layer as Layer, part: partOf(layer as Layer, name), column_count: 3 };
  });
  const edges = pairs.map(([from, to]): OutlineEdge => [ids.indexOf(from), ids.indexOf(to), "lineage", "values", null]);
  const writes = pairs.map(
    ([from, to]): Write => ({
      node: to,
      kind: "insert",
      reads: [from],
      row_columns: [[from, "b"]],
      filters: ["b > 0"],
      formulas: [["a", "direct", [[from, "a", false, 0, 0]], "a", 1, [], null, null, []]],
    }),
  );
  const columns = ["a", "b", "c"].map((name) => ({ name }));
  return new Graph({ outline: { nodes, edges, parts }, detail: { nodes: ids.map((id) => ({ id, columns })), writes } });
}

/** Edges between any two tables: inside lanes, across several, backwards, in cycles and onto themselves. */
export function tangle(seed: number, size: number): Graph {
  let state = seed;
  const random = (below: number) => {
    state = (state * 48271) % 2147483647;
    return state % below;
  };
  const ids = Array.from(
    { length: size },
    (_, at) => `${LAYERS[random(6)]}.${"xyz"[random(3)]}${"w".repeat(random(20))}${at}`,
  );
  const any = () => ids[random(size)] ?? "";
  return graphOf(Array.from({ length: Math.ceil(size * 1.5) }, () => [any(), any()]));
}
