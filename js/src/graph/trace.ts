/** Breadth-first walks, which end on cycles and list each place once. The twin of `queries/trace.py`. */
import { farEnd, type Graph, keyOf, type Link, type Node, type Target, type Way } from "./graph";

export interface Hop extends Target {
  depth: number;
  /** The link by which the walk first came here. */
  link?: Link;
}

/** The nodes one hop away. Code leads to what its steps read or write. */
export function neighbours(node: Node, way: Way): Node[] {
  const linked = node[way].filter((edge) => !edge.relationship).map((edge) => farEnd(edge, way));
  return [...linked, ...node.uses[way]];
}

/** The depth of each node in reach, nearest first, the start included. */
export function traceNodes(start: Node, way: Way, limit: number | null = null): Map<Node, number> {
  const depths = new Map([[start, 0]]);
  for (const [node, depth] of depths) {
    if (depth === limit) break;
    for (const other of neighbours(node, way)) if (!depths.has(other)) depths.set(other, depth + 1);
  }
  return depths;
}

/** Each column in reach, nearest first, the start included, every link between them, and those that were not followed. */
export function traceColumn(
  graph: Graph,
  start: Target,
  way: Way,
  limit: number | null = null,
  follows?: (link: Link) => boolean,
) {
  const hops = new Map<string, Hop>([[keyOf(start.node, start.column), { ...start, depth: 0 }]]);
  const links: Link[] = [];
  const aside: Link[] = [];
  for (const hop of hops.values()) {
    if (hop.depth === limit) break;
    for (const link of graph.linksOf(hop.node, hop.column ?? "", way)) {
      if (follows?.(link) === false) {
        aside.push(link);
        continue;
      }
      const [node, column] = way === "upstream" ? [link.source, link.sourceColumn] : [link.target, link.targetColumn];
      links.push(link);
      if (!hops.has(keyOf(node, column))) hops.set(keyOf(node, column), { node, column, depth: hop.depth + 1, link });
    }
  }
  return { hops: [...hops.values()], links, aside };
}

/** A path leaves a condition aside, unless its column has no other input. The twin of `is_aside` in `queries/route.py`. */
export const isFollowed = (graph: Graph, { condition, target, targetColumn }: Link) =>
  !condition ||
  graph
    .linksOf(target, targetColumn, "upstream")
    .every((it) => it.condition || (it.source === target && it.sourceColumn === targetColumn));
