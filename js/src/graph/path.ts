/** All that lights up for a node or a column. */
import type { Direction, Write } from "../generated/wire";
import { type Edge, type Graph, type Link, type Node, nameOf, STAR, type Target, WAYS, type Way } from "./graph";
import { isFollowed, neighbours, traceColumn, traceNodes } from "./trace";

/** A column decides which rows a step writes. */
export interface RowLink {
  source: string;
  column: string;
  write: Write;
}

export interface Path {
  start: Target;
  /** Each node on the path with its distance from the start; upstream ones count down from zero. */
  nodes: Map<string, number>;
  /** For a column's path: by node, the lower-cased and the spelt name of each column whose value is on it. */
  columns: Map<string, Map<string, string>>;
  links: Link[];
  /** The conditions that a brief path does not follow. */
  aside: Link[];
  rowLinks: RowLink[];
  /** Edges between whole nodes: all of a node's path, and where a column's goes on without column lineage. */
  edges: Set<Edge>;
}

export const waysOf = (direction: Direction): readonly Way[] => (direction === "both" ? WAYS : [direction]);

/** A `brief` path lists the conditions and filters that it meets, and does not go on along them. */
export function pathOf(graph: Graph, start: Target, direction: Direction, limit: number | null, brief = false): Path {
  const path: Path = {
    start,
    nodes: new Map(),
    columns: new Map(),
    links: [],
    aside: [],
    rowLinks: [],
    edges: new Set(),
  };
  for (const way of waysOf(direction)) {
    if (start.column === null) addNodes(graph, path, way, limit);
    else addColumns(graph, path, way, limit, brief);
  }
  return path;
}

/** Whether the slice holds all of a path, so that nothing is missing from what it shows. */
export function isComplete(graph: Graph, start: Target): boolean {
  const node = graph.nodes.get(start.node);
  if (!node?.detail) return false;
  if (graph.slice.detail.traced?.includes(nameOf(start))) return true;
  return WAYS.every((way, side) => {
    if (start.column === null) return [...traceNodes(node, way).keys()].every((it) => !it.beyond?.[side]);
    return traceColumn(graph, start, way).hops.every((hop) => {
      const it = graph.nodes.get(hop.node);
      return it?.detail && !it.beyond?.[side] && (way === "upstream" || neighbours(it, way).every(isDetailed));
    });
  });
}

const isDetailed = (node: Node) => node.detail !== undefined;

function reach(path: Path, node: string, way: Way, depth: number): void {
  if (!path.nodes.has(node)) path.nodes.set(node, way === "upstream" ? 0 - depth : depth);
}

function addNodes(graph: Graph, path: Path, way: Way, limit: number | null): void {
  const start = graph.nodes.get(path.start.node);
  for (const [node, depth] of start ? traceNodes(start, way, limit) : []) {
    reach(path, node.id, way, depth);
    if (depth !== limit) for (const edge of node[way]) if (!edge.relationship) path.edges.add(edge);
  }
}

function addColumns(graph: Graph, path: Path, way: Way, limit: number | null, brief: boolean): void {
  const { hops, links, aside } = traceColumn(
    graph,
    path.start,
    way,
    limit,
    (link) => !brief || isFollowed(graph, link),
  );
  path.aside = path.aside.concat(aside);
  path.links = path.links.concat(links);
  for (const { node, column, depth } of hops) {
    reach(path, node, way, depth);
    const columns = path.columns.get(node) ?? new Map<string, string>();
    path.columns.set(node, columns.set((column ?? STAR).toLowerCase(), column ?? STAR));
  }
  /** Nodes that change as a whole, and so does all below them. */
  const whole = new Map<string, number>();
  for (const { node, column, depth } of hops) {
    if (depth === limit || column === null) continue;
    if (way === "downstream") {
      for (const write of graph.decidedBy(node, column)) {
        path.rowLinks.push({ source: node, column, write });
        if (!brief && !whole.has(write.node)) whole.set(write.node, depth + 1);
      }
    } else if (depth === 0) {
      // Only the start's own filters are drawn. Those further up are listed in the pane.
      for (const write of new Set(graph.formulas(node, column).map((written) => written.write))) {
        for (const [source, name] of write.row_columns ?? []) {
          if (!isFilter(write, name)) continue;
          path.rowLinks.push({ source, column: name, write });
          if (!brief) reach(path, source, way, 1);
        }
      }
    }
    if (way === "upstream" && graph.formulas(node, column).length) continue;
    for (const edge of graph.nodes.get(node)?.[way] ?? []) {
      if (edge.carries !== "any" || (way === "upstream" && edge.kind === "defines")) continue;
      path.edges.add(edge);
      if (way === "upstream") reach(path, edge.source.id, way, depth + 1);
      else if (!whole.has(edge.target.id)) whole.set(edge.target.id, depth + 1);
    }
  }
  for (const [id, depth] of whole) {
    reach(path, id, way, depth);
    if (depth === limit) continue;
    for (const edge of graph.nodes.get(id)?.downstream ?? []) {
      if (edge.relationship) continue;
      path.edges.add(edge);
      if (!whole.has(edge.target.id)) whole.set(edge.target.id, depth + 1);
    }
  }
}

const JOIN_KEYS = /[\w"`\]]\.["`[]?\w+["`\]]?\s*=\s*["`[]?\w+["`\]]?\.["`[]?\w+/g;

/** Whether a predicate only matches keys between tables. */
export const isJoin = (predicate: string) =>
  /^using\s*\(/i.test(predicate) ||
  /^[\s()"`\]]*$/.test(
    predicate.replace(/[\w"`[\].]+\.["`[]?\w+["`\]]?\s*=\s*[\w"`[\].]+\.["`[]?[a-z_]\w*|\band\b/gi, ""),
  );

/** Whether a step's predicates test the column. One that it only joins, groups or orders by would crowd the picture. */
function isFilter(write: Write, column: string): boolean {
  const words = (text: string) =>
    ` ${text
      .toLowerCase()
      .replace(/[^\p{L}\p{N}_]+/gu, " ")
      .trim()} `;
  return (write.filters ?? []).some((text) => words(text.replace(JOIN_KEYS, " ")).includes(words(column)));
}
