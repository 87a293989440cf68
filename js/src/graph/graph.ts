/** A slice with its look-ups: the browser's counterpart of the Python `Graph`. */
import type {
  ColumnDoubt,
  EdgeKind,
  Formula,
  Idle,
  NodeDetail,
  OutlineEdge,
  OutlineNode,
  Slice,
  Steering,
  WireColumn,
  Write,
} from "../generated/wire";
import { type Part, partsOf } from "./parts";

export type Way = "upstream" | "downstream";
export const WAYS: readonly Way[] = ["upstream", "downstream"];
export const STAR = "*";

export interface Node extends OutlineNode {
  upstream: Edge[];
  downstream: Edge[];
  /** For code: what its steps read and write. */
  uses: Record<Way, Node[]>;
  /** Absent until the kernel sends it. */
  detail?: NodeDetail;
}

export interface Edge {
  source: Node;
  target: Node;
  kind: EdgeKind;
  carries: OutlineEdge[3];
  job?: Node;
  /** Between two model objects: shown, but it carries no data. */
  relationship: boolean;
  /** Its position among the graph's edges. */
  at?: number;
}

/** A node, or one of its columns. */
export interface Target {
  node: string;
  column: string | null;
}

/** A formula, with the step that it stands in. */
export interface Written {
  write: Write;
  formula: Formula;
}

/** The value of one column feeds another. */
export interface Link extends Written {
  source: string;
  sourceColumn: string;
  target: string;
  targetColumn: string;
  ambiguous: boolean;
  /** From 0 for `raw` to 3 for `masked`. */
  hides: number;
  /** The source only chooses among values. */
  condition: boolean;
}

export const nameOf = ({ node, column }: Target) => (column === null ? node : `${node}.${column}`);
export const keyOf = (node: string, column: string | null) => `${node}\n${column?.toLowerCase() ?? ""}`;
export const farEnd = (edge: Edge, way: Way) => (way === "upstream" ? edge.source : edge.target);

export function append<K, V>(lists: Map<K, V[]>, key: K, value: V): void {
  const list = lists.get(key);
  if (list) list.push(value);
  else lists.set(key, [value]);
}

const UNUSED: Node["uses"] = { upstream: [], downstream: [] };

/** Every field is spelt out, so that all nodes have one shape. A spread takes several times as long. */
const unlinked = (it: OutlineNode): Node & Record<keyof OutlineNode, unknown> => ({
  id: it.id,
  name: it.name,
  kind: it.kind,
  layer: it.layer,
  domain: it.domain,
  part: it.part,
  owner: it.owner,
  tags: it.tags,
  column_tags: it.column_tags,
  column_count: it.column_count,
  reads: it.reads,
  writes: it.writes,
  beyond: it.beyond,
  cut: it.cut,
  doubts: it.doubts,
  final: it.final,
  gaps: it.gaps,
  disabled: it.disabled,
  upstream: [],
  downstream: [],
  uses: UNUSED,
  detail: undefined,
});

export class Graph {
  readonly nodes = new Map<string, Node>();
  readonly edges: Edge[] = [];
  /** How many nodes there are, with those that the outline leaves out. */
  readonly total: number;
  readonly parts: Part[];
  /** By `source\ttarget`, the rank of the gap behind each link that is a guess. */
  readonly guesses = new Map<string, number>();
  private readonly writers = new Map<string, Write[]>();
  private readonly deciders = new Map<string, [column: string, write: Write][]>();
  private readonly idle = new Map<string, Idle[]>();
  private readonly steering = new Map<string, Steering[]>();
  private readonly doubts = new Map<string, ColumnDoubt[]>();
  private readonly links = { upstream: new Map<string, Link[]>(), downstream: new Map<string, Link[]>() };

  constructor(readonly slice: Slice) {
    const { outline, detail } = slice;
    const nodes = outline.nodes.map(unlinked);
    const at = (positions: number[] = []) => positions.flatMap((position) => nodes[position] ?? []);
    for (const node of nodes) {
      this.nodes.set(node.id, node);
      if (node.reads || node.writes) node.uses = { upstream: at(node.reads), downstream: at(node.writes) };
    }
    for (const it of outline.edges) {
      // Read by key, since taking an array apart by position makes an iterator for each of thousands of edges.
      const { 0: from, 1: to, 2: kind, 3: carries, 4: job } = it;
      const source = nodes[from];
      const target = nodes[to];
      if (!source || !target) continue;
      const relationship = kind === "model" && source.kind === "model-object" && target.kind === "model-object";
      const edge = {
        source,
        target,
        kind,
        carries,
        job: job === null ? undefined : nodes[job],
        relationship,
        at: this.edges.length,
      };
      this.edges.push(edge);
      source.downstream.push(edge);
      target.upstream.push(edge);
    }
    for (const it of detail.nodes) {
      const node = this.nodes.get(it.id);
      if (node) node.detail = it;
    }
    for (const write of detail.writes) this.index(write);
    for (const use of detail.idle ?? []) append(this.idle, use[0], use);
    for (const use of detail.steering ?? []) append(this.steering, use[0], use);
    for (const doubt of detail.doubts ?? []) append(this.doubts, doubt[0], doubt);
    for (const [from, to, gap] of outline.guesses ?? []) this.guesses.set(`${nodes[from]?.id}\t${nodes[to]?.id}`, gap);
    this.parts = partsOf(outline);
    this.total = (outline.left_out ?? []).reduce((sum, group) => sum + group.count, nodes.length);
  }

  /** What an id or `id.column` means. Ids and column names may both hold dots. */
  find(name: string | null): Target | null {
    if (name === null) return null;
    if (this.nodes.has(name)) return { node: name, column: null };
    let guess: Target | null = null;
    for (let dot = name.lastIndexOf("."); dot > 0; dot = name.lastIndexOf(".", dot - 1)) {
      const target = { node: name.slice(0, dot), column: name.slice(dot + 1) };
      if (this.column(target.node, target.column)) return target;
      if (this.nodes.has(target.node)) guess ??= target;
    }
    return guess;
  }

  column(node: string, name: string): WireColumn | undefined {
    const wanted = name.toLowerCase();
    return this.nodes.get(node)?.detail?.columns?.find((column) => column.name.toLowerCase() === wanted);
  }

  /** Whether an export left out some of what lies next to a place. A column that is not listed goes by its node. */
  isCut({ node, column }: Target, way: Way): boolean {
    const place = (column !== null && this.column(node, column)) || this.nodes.get(node);
    return Boolean(place?.cut?.[WAYS.indexOf(way)]);
  }

  /** In the graph's order, the edges that leave these nodes. With many nodes it is quicker to give all edges. */
  edgesFrom(ids: ReadonlyMap<string, unknown>): Edge[] {
    if (ids.size * 4 > this.nodes.size) return this.edges;
    const edges = [...ids.keys()].flatMap((id) => this.nodes.get(id)?.downstream ?? []);
    return edges.sort((a, b) => (a.at ?? 0) - (b.at ?? 0));
  }

  columnDoubts(node: string): ColumnDoubt[] {
    return this.doubts.get(node) ?? [];
  }

  writesTo(node: string): Write[] {
    return this.writers.get(node) ?? [];
  }

  /** The formulas that write a column, also those with no input and those of a `*` that carries it. */
  formulas(node: string, column: string): Written[] {
    return this.writesTo(node).flatMap((write) =>
      (write.formulas ?? [])
        .filter((formula) => fits(formula[0], formula, column))
        .map((formula) => ({ write, formula })),
    );
  }

  /** The links that lead on from a column. A `*` that carries it comes back under the column's name. */
  linksOf(node: string, column: string, way: Way): Link[] {
    const near = way === "upstream" ? "targetColumn" : "sourceColumn";
    const found = (this.links[way].get(node) ?? []).filter((link) => fits(link[near], link.formula, column));
    return found.map((link) => (link[near] === STAR && column !== STAR ? this.named(link, column) : link));
  }

  /** The steps whose rows a column decides. */
  decidedBy(node: string, column: string): Write[] {
    return (this.deciders.get(node) ?? []).filter(([name]) => mayBe(name, column)).map(([, write]) => write);
  }

  /** The code in which a column decides the rows of a step with no target. */
  steeredBy(node: string, column: string): string[] {
    return (this.steering.get(node) ?? []).filter(([, name]) => mayBe(name, column)).map(([, , code]) => code);
  }

  /** The steps that name a column to no effect. They would fail without it. */
  idleUses(node: string, column: string): Idle[] {
    const wanted = column.toLowerCase();
    return (this.idle.get(node) ?? []).filter(([, name]) => wanted === STAR || name.toLowerCase() === wanted);
  }

  private named(link: Link, name: string): Link {
    const spelt = (node: string, column: string) =>
      column === STAR ? (this.column(node, name)?.name ?? name) : column;
    return {
      ...link,
      sourceColumn: spelt(link.source, link.sourceColumn),
      targetColumn: spelt(link.target, link.targetColumn),
    };
  }

  private index(write: Write): void {
    append(this.writers, write.node, write);
    for (const [node, column] of write.row_columns ?? []) append(this.deciders, node, [column, write]);
    for (const formula of write.formulas ?? []) {
      for (const [source, sourceColumn, ambiguous, hides, condition] of formula[2]) {
        const link = {
          source,
          sourceColumn,
          target: write.node,
          targetColumn: formula[0],
          ambiguous,
          hides,
          condition: condition > 0,
          write,
          formula,
        };
        append(this.links.upstream, write.node, link);
        append(this.links.downstream, source, link);
      }
    }
  }
}

const mayBe = (a: string, b: string) => a === STAR || b === STAR || a.toLowerCase() === b.toLowerCase();

/** Whether one end of a formula can mean the column. Asked for `*`, every end can. */
function fits(end: string, formula: Formula, column: string): boolean {
  const wanted = column.toLowerCase();
  return wanted === STAR || (end === STAR ? !formula[8].includes(wanted) : end.toLowerCase() === wanted);
}
