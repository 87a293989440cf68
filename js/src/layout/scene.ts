/** The cards and wires of a view, before they have places. */
import type { EdgeKind, View } from "../generated/wire";
import { type Edge, farEnd, type Graph, type Link, type Node, WAYS } from "../graph/graph";
import { type Path, pathOf, type RowLink } from "../graph/path";
import { type Card, groupCard, nodeCard, portOf } from "./card";
import { type Choices, scopeOf } from "./scope";

/** In a picture of so few cards, each lists some columns unasked. */
const FEW_CARDS = 12;
const PREVIEW = 5;
/** How many columns a selected table lists. */
const SELECTED_PREVIEW = 10;

/** One line between two cards, with all that it stands for. */
export interface Wire {
  id: string;
  source: Card;
  target: Card;
  /** Where it meets each card, from the card's top. */
  from: number;
  to: number;
  kind: EdgeKind | "value" | "guess" | "rows" | "relationship";
  state: "lit" | "plain" | "dim";
  edges: Edge[];
  links: Link[];
  rowLinks: RowLink[];
}

export interface Scene {
  cards: Card[];
  wires: Wire[];
  /** The path of the selection. */
  lit: Path | null;
  focus?: Card;
  /** An overview in groups: each domain keeps its place in every lane. */
  banded: boolean;
  /** How many nodes the cards stand for. */
  count: number;
}

/** What the reader has opened and closed. A picture that nobody has touched has `UNTOUCHED`. */
export interface Explored extends Choices {
  open: ReadonlyMap<string, boolean>;
}

export const UNTOUCHED: Explored = { folds: [], groups: new Map(), open: new Map() };

export function sceneOf(graph: Graph, view: View, explored: Explored = UNTOUCHED): Scene {
  const [focus = null, lit = null] = [view.focus, view.selected].map((name) => {
    const target = graph.find(name);
    return target && pathOf(graph, target, view.direction, view.depth);
  });
  const { nodes, groups } = scopeOf(graph, view, focus, lit, explored);
  const preview = !lit?.start.column && !groups.length && nodes.length <= FEW_CARDS ? PREVIEW : 0;
  const cardOf = new Map<string, Card>();
  const cards = groups.map((group) => groupCard(group, lit));
  for (const card of cards) for (const node of card.group?.members ?? []) cardOf.set(node.id, card);
  for (const node of nodes) {
    const open = explored.open.get(node.id);
    const picked = open === undefined && lit?.start.node === node.id && lit.start.column === null;
    const listed = open ? Number.POSITIVE_INFINITY : picked ? SELECTED_PREVIEW : preview;
    const card = nodeCard(graph, node, lit, { preview, listed, roomy: !focus?.start.column });
    cards.push(card);
    cardOf.set(node.id, card);
  }
  for (const card of cards) if (card.node) card.hidden = hiddenAround(card.node, cardOf);
  const count = groups.reduce((sum, group) => sum + group.leftOut, cardOf.size);
  return {
    cards,
    wires: wiresOf(graph, cardOf, lit),
    lit,
    focus: cardOf.get(focus?.start.node ?? ""),
    banded: !focus && groups.length > 0,
    count,
  };
}

function hiddenAround(node: Node, cardOf: Map<string, Card>): [number, number] {
  const [above = 0, below = 0] = WAYS.map((way, side) => {
    const unseen = node[way].map((edge) => farEnd(edge, way).id).filter((id) => !cardOf.has(id));
    return new Set(unseen).size + (node.beyond?.[side] ?? 0) + (node.cut?.[side] ?? 0);
  });
  return [above, below];
}

function wiresOf(graph: Graph, cardOf: Map<string, Card>, lit: Path | null): Wire[] {
  const wires = new Map<string, Wire>();
  const joined = new Set<string>();

  function wire(ends: [string, string], columns: [string | null, string | null], kind: Wire["kind"]): Wire | undefined {
    const [source, target] = [cardOf.get(ends[0]), cardOf.get(ends[1])];
    if (!source || !target || (source === target && source.group)) return undefined;
    const [from, to] = [portOf(source, columns[0]), portOf(target, columns[1])];
    const onPath = kind === "value" || kind === "guess" || kind === "rows";
    // Between groups, edges of all kinds are one wire.
    const id = [source.id, from, target.id, to, source.group || target.group ? onPath : kind].join("\t");
    if (onPath) joined.add(`${source.id}\t${target.id}`);
    else if (joined.has(`${source.id}\t${target.id}`)) return undefined;
    const state = onPath ? "lit" : lit ? "dim" : "plain";
    if (!wires.has(id))
      wires.set(id, { id, source, target, from, to, kind, state, edges: [], links: [], rowLinks: [] });
    return wires.get(id);
  }

  for (const link of lit?.links ?? []) {
    const kind = link.ambiguous ? "guess" : "value";
    wire([link.source, link.target], [link.sourceColumn, link.targetColumn], kind)?.links.push(link);
  }
  for (const link of lit?.rowLinks ?? []) {
    wire([link.source, link.write.node], [link.column, null], "rows")?.rowLinks.push(link);
  }
  /** Thousands of edges share the few wires between groups. */
  const bundles = new Map([...new Set(cardOf.values())].map((card) => [card, new Map<Card, Wire | undefined>()]));
  for (const edge of graph.edgesFrom(cardOf)) {
    const source = cardOf.get(edge.source.id);
    const target = source && cardOf.get(edge.target.id);
    // While code has a card, its edges run through that card.
    if (!source || !target || (edge.job && cardOf.get(edge.job.id)?.state === "selected")) continue;
    const bundled = source.group || target.group ? bundles.get(source) : undefined;
    const found = bundled?.has(target)
      ? bundled.get(target)
      : wire([edge.source.id, edge.target.id], [null, null], edge.relationship ? "relationship" : edge.kind);
    bundled?.set(target, found);
    found?.edges.push(edge);
    if (found && lit?.edges.has(edge)) found.state = "lit";
  }
  for (const card of bundles.keys()) {
    const job = card.node;
    if (!job || (card.state !== "selected" && job.upstream.length + job.downstream.length > 0)) continue;
    for (const way of WAYS) {
      for (const other of job.uses[way]) {
        const [source, target] = way === "upstream" ? [other, job] : [job, other];
        const kind = way === "upstream" ? "reads" : "lineage";
        const found = wire([source.id, target.id], [null, null], kind);
        found?.edges.push({ source, target, kind, carries: "any", relationship: false });
        if (found && card.state === "selected") found.state = "lit";
      }
    }
  }
  return [...wires.values()];
}
