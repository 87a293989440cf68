/** The edges on the selection's path as CSV, or with none every edge on screen. The twin of `export/csv.py`. */
import type { View } from "../generated/wire";
import { doubtsAt } from "../graph/gaps";
import { farEnd, type Graph, keyOf, type Link, nameOf, STAR, type Target, type Way } from "../graph/graph";
import { isComplete, waysOf } from "../graph/path";
import { neighbours } from "../graph/trace";
import type { Scene } from "../layout/scene";
import { lacking, nodesShown } from "./mermaid";

type Cell = string | number | boolean | null | undefined;

/** A place, and the edge between it and `parent`. */
interface Onward extends Target {
  parent: string;
  link?: Link;
  at?: { file?: string | null; line?: number | null; cell?: number | null };
  role?: string;
  isEnd?: boolean;
}

const PATH = "node,column,direction,depth,transform,expression,parent,ambiguous,file,line,cell,role";
const EDGE = "source,source_column,target,target_column,kind,expression,ambiguous,file,line,cell";

export function csvOf(graph: Graph, view: View, scene: Scene): string {
  const start = graph.find(view.selected ?? view.focus);
  if (!start) return table(EDGE, edgesOf(graph, scene));
  const starts = start.column === null ? [start, { ...start, column: STAR }] : [start];
  if (!starts.every((it) => isComplete(graph, it)))
    throw lacking(`lineage.save("trace.csv", focus=${JSON.stringify(nameOf(start))})`);
  const row = (way: Way | null, depth: number, { link, at, ...it }: Onward): Cell[] => {
    const doubts = !way || it.isEnd || depth === view.depth ? [] : doubtsAt(graph, it, way);
    const transform = link?.formula[1] === "star" && link.targetColumn !== STAR ? "direct" : link?.formula[1];
    const made = [transform, link?.formula[3], it.parent, link?.ambiguous ?? false];
    const codes = [...new Set(doubts.map((doubt) => doubt[2]))].sort().join(" ");
    return [it.node, it.column, way, depth, ...made, at?.file, at?.line, at?.cell, it.role, codes];
  };
  const ways = waysOf(view.direction);
  const columns = (start.column === null && graph.nodes.get(start.node)?.detail?.columns) || [];
  const rows = [
    ...ways.map((way) => row(way, 0, { ...start, parent: "" })).filter((it) => it.at(-1)),
    ...columns.map(({ name }) => row(null, 0, { ...start, column: name, parent: "" })),
    ...ways.flatMap((way) => pathEdges(graph, start, starts, way, view.depth).map((it) => row(way, ...it))),
  ];
  const width = rows.some((it) => it.at(-1)) ? undefined : -1;
  return table(
    width ? PATH : `${PATH},not_complete`,
    rows.map((it) => it.slice(0, width)),
  );
}

/** Without a byte order mark, Excel takes accents for those of the local code page. */
function table(head: string, rows: Cell[][]): string {
  const text = `${[head, ...new Set(rows.map((row) => row.map(inert).join(",")))].join("\r\n")}\r\n`;
  return /\P{ASCII}/u.test(text) ? `\ufeff${text}` : text;
}

/** A cell that a spreadsheet would run as a formula gets a leading quote. */
function inert(cell: Cell): string {
  if (typeof cell === "boolean") return cell ? "True" : "False";
  const text = `${cell ?? ""}`.replace(/^(?=[\t\r]|\s*[=+\-@])/, "'");
  return /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

const placeOf = ({ formula, write }: Link) => ({
  file: formula[6] ?? write.file,
  line: formula[4],
  cell: formula[6] ? formula[7] : write.cell,
});

function edgesOf(graph: Graph, scene: Scene): Cell[][] {
  const call = 'lineage.save("edges.csv")';
  const nodes = nodesShown(graph, scene, call);
  if (nodes.some((node) => !node.detail)) throw lacking(call);
  const ids = new Set(nodes.map((node) => node.id));
  const edges = graph.edges.filter(({ source, target }) => ids.has(source.id) && ids.has(target.id));
  const links = nodes.flatMap((node) => graph.linksOf(node.id, STAR, "upstream")).filter((it) => ids.has(it.source));
  return [
    ...edges.map(({ source, target, kind }) => [source.id, "", target.id, "", kind, "", false, "", "", ""]),
    ...links.map((it) => [
      ...[it.source, it.sourceColumn, it.target, it.targetColumn],
      ...[it.formula[1], it.formula[3], it.ambiguous, ...Object.values(placeOf(it))],
    ]),
  ];
}

/** Each edge with its depth, nearest first. The twin of `export/path_edges.py`. */
function pathEdges(graph: Graph, focus: Target, starts: Target[], way: Way, limit: number | null): [number, Onward][] {
  const places = new Map(starts.map((it): [string, [Target, number]] => [keyOf(it.node, it.column), [it, 0]]));
  const found: [number, Onward][] = [];
  for (const [place, depth] of places.values()) {
    for (const it of depth === limit ? [] : onward(graph, focus, place, way)) {
      const key = keyOf(it.node, it.column);
      found.push([depth + 1, it]);
      if (!it.isEnd && !places.has(key)) places.set(key, [it, depth + 1]);
    }
  }
  const text = (it: Onward) => [it.role === "rows", it.node, it.column, it.parent].join("\0");
  return found.sort(([a, one], [b, other]) => a - b || +(text(one) > text(other)) - +(text(one) < text(other)));
}

function* onward(graph: Graph, focus: Target, place: Target, way: Way): Generator<Onward> {
  const [node, { column }, parent] = [graph.nodes.get(place.node), place, nameOf(place)];
  if (!node) return;
  const isUp = way === "upstream";
  if (column === null) {
    const own = isUp ? node.uses.downstream.flatMap((it) => graph.writesTo(it.id)) : [];
    for (const { id } of neighbours(node, way)) {
      const [source, target] = isUp ? [id, node.id] : [node.id, id];
      const writes = [...graph.writesTo(target), ...own.filter((it) => it.job === target)];
      yield { node: id, column, parent, at: writes.find((it) => it.reads?.includes(source) || it.job === source) };
    }
    return;
  }
  for (const link of graph.linksOf(node.id, column, way)) {
    const source = { node: link.source, column: link.sourceColumn };
    const target = { node: link.target, column: link.targetColumn };
    const role = link.condition ? "condition" : "value";
    yield { ...(isUp ? source : target), parent: nameOf(isUp ? target : source), link, at: placeOf(link), role };
  }
  if (focus.column === null) return;
  const writing = isUp ? graph.formulas(node.id, column).map((it) => it.write) : [];
  for (const at of isUp ? [] : graph.decidedBy(node.id, column))
    yield { node: at.node, column: null, parent, at, role: "rows" };
  for (const at of place === focus ? writing : [])
    for (const [node, column] of at.row_columns ?? []) yield { node, column, parent, at, role: "rows", isEnd: true };
  for (const edge of writing.length ? [] : node[way])
    if (edge.carries === "any" && !(isUp && edge.kind === "defines"))
      yield { node: farEnd(edge, way).id, column: null, parent, isEnd: isUp };
}
