/** The trace of the selection as CSV, or with none every edge on screen. The twin of `export/csv.py`. */
import { TRANSFORMS } from "../backends/offline/fragment_format";
import type { Transform, View } from "../generated/wire";
import { doubtsAt } from "../graph/gaps";
import { type Graph, keyOf, type Link, nameOf, STAR, type Target, type Way } from "../graph/graph";
import { isComplete, waysOf } from "../graph/path";
import { neighbours } from "../graph/trace";
import type { Scene } from "../layout/scene";
import { lacking, nodesShown } from "./mermaid";

type Cell = string | number | boolean | null | undefined;

interface Hop extends Target {
  depth: number;
  transform?: Transform;
  expression?: string | null;
  parent: string;
  ambiguous: boolean;
  file?: string | null;
  line?: number | null;
  cell?: number | null;
}

const HOP = "node,column,direction,depth,transform,expression,parent,ambiguous,file,line,cell";
const EDGE = "source,source_column,target,target_column,kind,expression,ambiguous,file,line,cell";

export function csvOf(graph: Graph, view: View, scene: Scene): string {
  const start = graph.find(view.selected ?? view.focus);
  if (!start) return table(EDGE, edgesOf(graph, scene));
  if (!isComplete(graph, start)) throw lacking(`lineage.save("trace.csv", focus=${JSON.stringify(nameOf(start))})`);
  const ways = waysOf(view.direction);
  const row = (way: Way, { node, column, depth, transform, expression, ...it }: Hop): Cell[] => {
    const doubts = depth === view.depth ? [] : doubtsAt(graph, { node, column }, way);
    const codes = [...new Set(doubts.map((doubt) => doubt[2]))].sort().join(" ");
    return [node, column, way, depth, transform, expression, it.parent, it.ambiguous, it.file, it.line, it.cell, codes];
  };
  const starts = ways.map((way) => row(way, { ...start, depth: 0, parent: "", ambiguous: false }));
  const hops = ways.flatMap((way) => walk(graph, start, way, view.depth).map((hop) => row(way, hop)));
  const rows = [...starts.filter((it) => it.at(-1)), ...hops];
  return rows.some((it) => it.at(-1))
    ? table(`${HOP},not_complete`, rows)
    : table(
        HOP,
        rows.map((it) => it.slice(0, -1)),
      );
}

const table = (head: string, rows: Cell[][]) =>
  `${[head, ...new Set(rows.map((row) => row.map(inert).join(",")))].join("\r\n")}\r\n`;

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

/** One path to each place: the shortest, of those a certain one before a guessed one, and then the strongest. */
function walk(graph: Graph, start: Target, way: Way, limit: number | null): Hop[] {
  const rank = (hop: Hop) => (hop.ambiguous ? 0 : TRANSFORMS.length) + TRANSFORMS.indexOf(hop.transform ?? "direct");
  const seen = new Set([keyOf(start.node, start.column)]);
  const levels: Hop[][] = [[{ ...start, depth: 0, parent: "", ambiguous: false }]];
  for (const level of levels) {
    if (!level.length || level[0]?.depth === limit) break;
    const best = new Map<string, Hop>();
    for (const hop of level.flatMap((before) => (start.column === null ? nodeHops : columnHops)(graph, before, way))) {
      const key = keyOf(hop.node, hop.column);
      const rival = best.get(key);
      if (!seen.has(key) && (!rival || rank(hop) > rank(rival))) best.set(key, hop);
    }
    for (const key of best.keys()) seen.add(key);
    levels.push([...best.keys()].sort().flatMap((key) => best.get(key) ?? []));
  }
  return levels.slice(1).flat();
}

function nodeHops(graph: Graph, before: Hop, way: Way): Hop[] {
  const node = graph.nodes.get(before.node);
  return (node ? neighbours(node, way) : []).map(({ id }) => {
    const [source, target] = way === "upstream" ? [id, before.node] : [before.node, id];
    const own = way === "upstream" ? (node?.uses.downstream ?? []).flatMap((it) => graph.writesTo(it.id)) : [];
    const writes = [...graph.writesTo(target), ...own.filter((it) => it.job === target)];
    const { file, line, cell } = writes.find((it) => it.reads?.includes(source) || it.job === source) ?? {};
    return { node: id, column: null, depth: before.depth + 1, parent: before.node, ambiguous: false, file, line, cell };
  });
}

function columnHops(graph: Graph, before: Hop, way: Way): Hop[] {
  const soFar = before.transform ?? "direct";
  const guessed = before.ambiguous || (before.column === STAR && before.depth > 0);
  return graph.linksOf(before.node, before.column ?? STAR, way).map((link) => ({
    node: way === "upstream" ? link.source : link.target,
    column: way === "upstream" ? link.sourceColumn : link.targetColumn,
    depth: before.depth + 1,
    transform: TRANSFORMS.indexOf(link.formula[1]) > TRANSFORMS.indexOf(soFar) ? link.formula[1] : soFar,
    expression: link.formula[3],
    parent: nameOf(before),
    ambiguous: guessed || link.ambiguous,
    ...placeOf(link),
  }));
}
