/** The cards and wires of a view, before they have places. */
import type { EdgeKind, View } from "../generated/wire";
import { type Edge, farEnd, type Graph, type Link, type Node, WAYS } from "../graph/graph";
import { type Path, pathOf, type RowLink } from "../graph/path";
import { type Card, groupCard, nodeCard, PORT, portOf } from "./card";
import type { Opened } from "./map";
import { sharedPrefix } from "./names";
import { type Choices, type Scope, scopeOf } from "./scope";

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
  /** How many more edges it stands for, which only the kernel holds. */
  leftOut: number;
  /** On the map: it is drawn faintly, since both of its cards have heavier ones. */
  weak?: boolean;
  /** Where all that it stands for rests on names that were guessed: the ranks of the gaps that say why. */
  guesses?: number[];
  label?: Label;
}

/** What stands on a wire, beside one of its cards. */
export interface Label {
  text: string;
  at: "source" | "target";
  /** The copies that a press shows. */
  opens: string[];
  warns: boolean;
}

export const weightOf = (wire: Wire) => wire.edges.length + wire.leftOut;

export interface Scene {
  cards: Card[];
  wires: Wire[];
  /** The path of the selection. */
  lit: Path | null;
  focus?: Card;
  isMap: boolean;
  opened?: Opened;
  shelved: Node[];
  /** For a folded path: its column, and whether the kernel has yet to say how to fold it. */
  folded?: { of: string; untold: boolean };
  /** How many nodes the cards and shelves stand for. */
  count: number;
}

/** What the reader has opened and closed. A picture that nobody has touched has `UNTOUCHED`. */
export interface Explored extends Choices {
  open: ReadonlyMap<string, boolean>;
  /** The nodes and chips that were opened on the folded path of one column. */
  unfolded?: { of: string; keys: string[] };
}

export const UNTOUCHED: Explored = { folds: [], groups: new Map(), open: new Map() };

export function sceneOf(graph: Graph, view: View, explored: Explored = UNTOUCHED): Scene {
  const [focus = null, lit = null] = [view.focus, view.selected].map((name) => {
    const target = graph.find(name);
    return target && pathOf(graph, target, view.direction, view.depth);
  });
  const scope = scopeOf(graph, view, focus, lit, explored);
  const { nodes, groups, opened, shelved = [], isMap = false } = scope;
  const framed = nodes.filter((node) => opened?.inside.has(node.id));
  // Only a prefix that reads as the name of a part: `orders_` is what tells `orders_eu` from any other table.
  const shared = sharedPrefix(framed.map((node) => node.name)).match(/^.*?__/)?.[0];
  const preview = !lit?.start.column && !groups.length && !isMap && nodes.length <= FEW_CARDS ? PREVIEW : 0;
  const cardOf = new Map<string, Card>();
  const cards = groups.map((group) => groupCard(group, lit));
  for (const card of cards) for (const node of card.group?.members ?? []) cardOf.set(node.id, card);
  for (const node of nodes) {
    const open = explored.open.get(node.id);
    const picked = open === undefined && lit?.start.node === node.id && lit.start.column === null;
    const listed = open ? Number.POSITIVE_INFINITY : picked ? SELECTED_PREVIEW : preview;
    const prefix = opened?.inside.has(node.id) ? shared : undefined;
    const card = nodeCard(graph, node, lit, { preview, listed, roomy: !focus?.start.column && !isMap, prefix });
    cards.push(card);
    cardOf.set(node.id, card);
  }
  for (const card of cards) if (card.node) card.hidden = hiddenAround(card.node, cardOf);
  const count = groups.reduce((sum, group) => sum + group.leftOut, cardOf.size + shelved.length);
  let wires = wiresOf(graph, cardOf, lit);
  for (const wire of graph.guesses.size ? wires : []) markGuess(graph, wire);
  if (isMap) wires = mapWires(graph, scope, cards, wires, lit);
  return { cards, wires, lit, focus: cardOf.get(focus?.start.node ?? ""), isMap, opened, shelved, count };
}

export function markGuess(graph: Graph, wire: Wire): void {
  const ends = [...wire.links, ...wire.edges.map(({ source, target }) => ({ source: source.id, target: target.id }))];
  const ranks = ends.map(({ source, target }) => graph.guesses.get(`${source}\t${target}`) ?? -1);
  if (ranks.length && !ranks.includes(-1)) wire.guesses = [...new Set(ranks)];
}

/** Add the edges that only the kernel holds, and mark the weak wires. While a part is open, only its own are drawn. */
function mapWires(graph: Graph, { opened, standIn }: Scope, cards: Card[], all: Wire[], lit: Path | null): Wire[] {
  const byPart = new Map(cards.map((card) => [card.group?.part, card]));
  const byEnds = new Map(all.map((wire) => [wire.source.id + wire.target.id, wire]));
  for (const [from, to, count] of graph.slice.outline.left_out_edges ?? []) {
    const [source, target] = [graph.parts[from], graph.parts[to]].map(
      (part) => part && standIn && byPart.get(standIn(part)),
    );
    if (!source || !target || source === target) continue;
    const id = source.id + target.id;
    const wire = byEnds.get(id) ?? emptyWire(id, source, target, PORT, PORT, "lineage", lit ? "dim" : "plain");
    if (!byEnds.has(id)) all.push(wire);
    byEnds.set(id, wire);
    wire.leftOut += count;
  }
  const isInside = (card: Card) => !opened || opened.inside.has(card.id);
  const wires = all.filter(({ source, target, state }) => isInside(source) || isInside(target) || state === "lit");
  const [heaviestOut, heaviestIn] = [new Map<Card, Wire>(), new Map<Card, Wire>()];
  // Look-up tables feed everything, and would outweigh the parts that tell how the project is built.
  const worth = (wire: Wire) => weightOf(wire) / (wire.source.layer === "source" ? 4 : 1);
  for (const wire of [...wires].sort((a, b) => worth(a) - worth(b))) {
    heaviestOut.set(wire.source, wire);
    heaviestIn.set(wire.target, wire);
  }
  for (const wire of wires) {
    const { source, target } = wire;
    wire.weak = !(source.node && target.node) && heaviestOut.get(source) !== wire && heaviestIn.get(target) !== wire;
  }
  for (const card of cards) if (!isInside(card) && !heaviestOut.has(card) && !heaviestIn.has(card)) card.state = "dim";
  return wires;
}

export function emptyWire(
  id: string,
  source: Card,
  target: Card,
  from: number,
  to: number,
  kind: Wire["kind"],
  state: Wire["state"],
): Wire {
  return { id, source, target, from, to, kind, state, edges: [], links: [], rowLinks: [], leftOut: 0 };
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
    if (!wires.has(id)) wires.set(id, emptyWire(id, source, target, from, to, kind, state));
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
