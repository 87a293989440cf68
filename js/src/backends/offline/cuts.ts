/** Where loaded fragments were cut out of a larger graph, and still are. The twin of `queries/cuts.py`. */
import type { Slice } from "../../generated/wire";
import { Graph, keyOf, WAYS, type Way } from "../../graph/graph";
import { neighbours } from "../../graph/trace";
import type { Declaration } from "./fragment";
import type { Json } from "./fragment_format";

export const CUT_PROPERTIES = ["sliceNeighbours", "sliceUnknownColumns"] as const;
const [NEIGHBOURS, UNKNOWN_COLUMNS] = CUT_PROPERTIES;

const stated = (properties: Json | undefined, key: string, side: number) =>
  Number((properties?.[key] as unknown[] | undefined)?.[side]) || 0;

function sides(count: (way: Way, side: number) => number): [number, number] | undefined {
  const [above = 0, below = 0] = WAYS.map((way, side) => Math.max(0, count(way, side)));
  return above || below ? [above, below] : undefined;
}

function columnNeighbours(graph: Graph, node: string, column: string, way: Way): number {
  const links = graph.linksOf(node, column, way);
  if (way === "upstream") return new Set(links.map((it) => keyOf(it.source, it.sourceColumn))).size;
  const decided = graph.decidedBy(node, column).map((write) => write.node);
  return new Set([...links.map((it) => keyOf(it.target, it.targetColumn)), ...decided]).size;
}

/** The declarations are in the order of the slice's nodes. */
export function markCuts(slice: Slice, declarations: Declaration[]): Slice {
  const graph = new Graph(slice);
  for (const [at, { id, properties, columns }] of declarations.entries()) {
    const [node, outlined] = [graph.nodes.get(id), slice.outline.nodes[at]];
    if (!node || !outlined) continue;
    outlined.cut = sides((way, side) => stated(properties, NEIGHBOURS, side) - new Set(neighbours(node, way)).size);
    for (const [position, column] of (node.detail?.columns ?? []).entries()) {
      column.cut = sides((way, side) => {
        const whole = stated(columns[position]?.properties, NEIGHBOURS, side);
        const own = whole && Math.max(0, whole - columnNeighbours(graph, id, column.name, way));
        return own + Math.min(stated(properties, UNKNOWN_COLUMNS, side), outlined.cut?.[side] ?? 0);
      });
    }
  }
  return slice;
}
