/** The picture of a view. A long column path is folded: runs of copies are labels, siblings stacks, and conditions chips. */
import { MOST_CARDS, type View } from "../generated/wire";
import { append, type Edge, type Graph, keyOf, type Link, type Node, nameOf, type Target } from "../graph/graph";
import { type Path, pathOf, type RowLink, waysOf } from "../graph/path";
import { type Pile, type Side, sideOf } from "../graph/story";
import { FILTERS } from "../view";
import { type Card, FOOTER, nodeCard, portOf, ROW_X, rowMarks, SIZES, TITLE_X } from "./card";
import { type Explored, emptyWire, type Label, markGuess, type Scene, sceneOf, type Wire } from "./scene";
import { counted, inTwoLines, number, textWidth } from "./text";

/** Among what is unfolded, it stands for every node. */
export const ALL = "\n";
/** How many of a pile's nodes a press shows, and how many of its columns it lists. */
const OPENED = 20;
const LISTED = 3;
/** A card with more columns on the path counts them, and all their wires are one. */
const MOST_ROWS = 7;
/** Cards are as narrow as their whole names allow, so that more of a path is on screen. */
const WIDTHS = [150, 170, 190, 210];

export const copiesName = (count: number) => (count === 1 ? "1 copy" : `${number(count)} copies`);

export function pictureOf(graph: Graph, view: View, explored: Explored): Scene {
  const scene = (view.view === "graph" && foldedScene(graph, view, explored)) || sceneOf(graph, view, explored);
  // On a column's path, a guess says why.
  for (const wire of scene.wires.filter((it) => it.links.length && (it.guesses || it.kind === "guess"))) {
    const text = wire.guesses ? "name matched by a guess" : "table is a guess";
    wire.label = { text, at: "source", opens: [], ...wire.label, warns: true };
  }
  return scene;
}

function foldedScene(graph: Graph, view: View, explored: Explored): Scene | null {
  if (FILTERS.some((name) => view[name].length)) return null;
  const [focus, selected] = [graph.find(view.focus), graph.find(view.selected)];
  const lit = selected && pathOf(graph, selected, view.direction, view.depth);
  const sidesOf = (start: Target) => waysOf(view.direction).map((way) => sideOf(graph, start, way, view.depth));
  const isLong = (start: Target, sides: Side[]) => {
    const whole = lit && view.selected === nameOf(start) ? lit : pathOf(graph, start, view.direction, view.depth);
    const depths = [...whole.nodes.values()];
    return (
      sides.some((side) => side.long) || [-1, 1].some((way) => depths.filter((it) => it * way > 0).length > MOST_CARDS)
    );
  };
  const around = focus?.column ? sidesOf(focus) : [];
  const kept = focus?.column && isLong(focus, around) ? drawn(graph, focus, around, lit, explored) : null;
  // The focus keeps the picture for as long as the selection is in it.
  const isShown = kept?.cards.some(
    ({ id, rows }) =>
      id === selected?.node && (selected.column === null || rows.some((row) => row.state === "selected")),
  );
  if (kept && (!selected || isShown)) return kept;
  if (!selected?.column) return null;
  const sides = sidesOf(selected);
  return kept || isLong(selected, sides) ? drawn(graph, selected, sides, lit, explored) : null;
}

/** What a path leaves aside at one node, and the chip that counts it. */
interface Aside {
  at: string;
  chip: number;
  far: Target;
  link?: Link;
  rowLink?: RowLink;
}

const CHIPS = [
  (count: number) => `${counted(count, "column")} in conditions`,
  (count: number) => `${counted(count, "column")} in filters`,
  (count: number) => `${counted(count, "column")} that it decides`,
  (count: number) => `${counted(count, "table")} that it filters`,
];

function asidesOf({ way, path }: Side): Aside[] {
  const up = way === "upstream";
  return [
    ...path.aside.map((link) =>
      up
        ? { at: link.target, chip: 0, far: { node: link.source, column: link.sourceColumn }, link }
        : { at: link.source, chip: 2, far: { node: link.target, column: link.targetColumn }, link },
    ),
    ...path.rowLinks.map((rowLink) =>
      up
        ? { at: rowLink.write.node, chip: 1, far: { node: rowLink.source, column: rowLink.column }, rowLink }
        : { at: rowLink.source, chip: 3, far: { node: rowLink.write.node, column: null }, rowLink },
    ),
  ];
}

const asideKey = ({ chip, far }: Aside) => `${chip}\n${keyOf(far.node, far.column)}`;

function drawn(graph: Graph, start: Target, sides: Side[], lit: Path | null, explored: Explored): Scene {
  const of = nameOf(start);
  const opened = new Set(explored.unfolded?.of === of ? explored.unfolded.keys : []);
  const path: Path = {
    start: lit?.start ?? start,
    nodes: new Map(sides.flatMap((side) => [...side.path.nodes])),
    columns: new Map(),
    links: sides.flatMap((side) => side.path.links),
    aside: [],
    rowLinks: [],
    edges: new Set(sides.flatMap((side) => [...side.path.edges])),
  };
  const list = (node: string, column: string) =>
    path.columns.set(node, (path.columns.get(node) ?? new Map()).set(column.toLowerCase(), column));
  for (const side of sides)
    for (const [node, columns] of side.path.columns) for (const it of columns.values()) list(node, it);

  const asides = sides.flatMap(asidesOf);
  for (const { far, link, rowLink } of asides.filter((it) => opened.has(asideKey(it)))) {
    opened.add(far.node);
    path.nodes.set(far.node, 0);
    if (link && far.column) list(far.node, far.column);
    if (link) path.links.push(link);
    if (rowLink) path.rowLinks.push(rowLink);
  }
  // A column that is only listed in an opened card is not on this path, and gets its own.
  if (lit?.start.column && !path.columns.get(lit.start.node)?.has(lit.start.column.toLowerCase())) path.start = start;
  const isFolded = (id: string) => !opened.has(id) && !opened.has(ALL) && id !== path.start.node;
  const copies = new Set(sides.flatMap((side) => [...side.copies].filter(isFolded)));

  const cardOf = new Map<string, Card>();
  for (const pile of sides.flatMap((side) => side.piles)) {
    const nodes = pile.nodes.filter((id) => isFolded(id) && graph.nodes.has(id));
    const card = nodes.length > 1 && pileCard(graph, { ...pile, nodes }, path);
    if (card) for (const id of nodes) cardOf.set(id, card);
  }
  // The breadcrumb names the start's part, so the tables of that part need not.
  const part = graph.nodes.get(start.node)?.name.match(/^.+?__/)?.[0];
  const names = new Map<string | undefined, string[]>();
  for (const id of path.nodes.keys()) append(names, graph.nodes.get(id)?.name, id);
  for (const id of path.nodes.keys()) {
    const node = graph.nodes.get(id);
    if (!node || cardOf.has(id) || copies.has(id)) continue;
    const listed = explored.open.get(id) ? Number.POSITIVE_INFINITY : 0;
    const columns = path.columns.get(id)?.size ?? 0;
    const rows = `rows\n${id}`;
    const isCounted =
      columns > MOST_ROWS && !listed && !opened.has(rows) && !(id === path.start.node && path.start.column);
    const prefix = part && node.name.startsWith(part) && !names.has(node.name.slice(part.length)) ? part : undefined;
    const own = isCounted ? { ...path, columns: new Map() } : path;
    const card = { ...nodeCard(graph, node, own, { preview: 0, listed, roomy: false, prefix }), bare: true };
    if (prefix) card.subtitle = prefix.slice(0, -2);
    // A title on two lines hides the subtitle, which is all that tells namesakes apart.
    if (names.get(node.name)?.length === 1) narrow(card);
    if (isCounted) addChip(card, `${number(columns)} columns on the path`, [rows]);
    cardOf.set(id, card);
  }
  const cards = [...new Set(cardOf.values())];
  for (const card of cards) {
    // What a copy decides is counted where the value starts.
    const own = asides.filter((it) => (cardOf.get(it.at) ?? cardOf.get(start.node)) === card);
    CHIPS.forEach((name, chip) => {
      const keys = [...new Set(own.filter((it) => it.chip === chip).map(asideKey))].filter((key) => !opened.has(key));
      if (keys.length) addChip(card, `+ ${name(keys.length)}`, keys);
    });
  }
  return {
    cards,
    wires: wiresOf(graph, path, cardOf),
    lit,
    focus: cardOf.get(start.node),
    isMap: false,
    shelved: [],
    count: path.nodes.size,
    folded: { of, untold: sides.some((side) => side.long && !side.told) },
  };
}

/** It is measured as a node that has the pile's first columns. */
function pileCard(graph: Graph, { noun, alike, layer, nodes }: Pile, path: Path): Card {
  const first = graph.nodes.get(nodes[0] ?? "") as Node;
  const id = `\n${first.id}`;
  const names = alike ? [...(path.columns.get(first.id) ?? [])].slice(0, LISTED) : [];
  const columns = names.map(([, name]) => ({ name, transform: graph.formulas(first.id, name)[0]?.formula[1] }));
  const name = `${number(nodes.length)} ${noun}`;
  const subtitle = !alike ? "press to show them" : columns[0]?.transform ? "the same formula" : "the same columns";
  const gaps = [...new Set(nodes.flatMap((it) => graph.nodes.get(it)?.gaps ?? []))];
  const stand: Node = {
    ...first,
    gaps,
    id: `${subtitle}.${name}`,
    name,
    layer,
    tags: [],
    column_count: 0,
    detail: { id, columns },
  };
  const own = { ...path, nodes: new Map([[stand.id, 0]]), columns: new Map([[stand.id, new Map(names)]]) };
  const card = nodeCard(graph, stand, own, { preview: 0, listed: 0, roomy: false });
  return { ...card, id, node: undefined, subtitle, width: card.width + 12, opens: nodes.slice(0, OPENED) };
}

function narrow(card: Card): void {
  const rows = card.rows.map((row) => 2 * ROW_X + textWidth(row.name, SIZES.row) + rowMarks(row));
  const fits = (width: number) =>
    rows.every((it) => it <= width) && inTwoLines(card.title, width - TITLE_X - 9, SIZES.title).join("") === card.title;
  card.width = Math.min(card.width, WIDTHS.find(fits) ?? card.width);
}

function addChip(card: Card, label: string, opens: string[]): void {
  card.actions = [...card.actions, { does: "unfold", label, opens }];
  card.width = Math.max(
    card.width,
    Math.ceil(textWidth(label, SIZES.action)) + ROW_X + (card.rows.length ? ROW_X : TITLE_X),
  );
  card.height += FOOTER;
  card.restHeight += FOOTER;
}

/** Each link and edge into a card, from the cards that lie behind any copies. */
function wiresOf(graph: Graph, path: Path, cardOf: Map<string, Card>): Wire[] {
  const into = new Map<string, [Target, boolean][]>();
  const sourceOf = (link: Link) => ({ node: link.source, column: link.sourceColumn });
  for (const link of path.links) append(into, keyOf(link.target, link.targetColumn), [sourceOf(link), link.ambiguous]);
  for (const { source, target } of path.edges) append(into, target.id, [{ node: source.id, column: null }, false]);
  /** The places on cards that feed a place, each with the copies on the way. */
  function behind(place: Target) {
    const found = new Map([[keyOf(place.node, place.column), { ...place, copies: [] as string[], guess: false }]]);
    for (const { node, column, copies, guess } of found.values()) {
      if (cardOf.has(node)) continue;
      // An edge without column lineage may carry any column.
      const keys = column === null ? [...(path.columns.get(node)?.keys() ?? [])] : [column];
      for (const [next, doubt] of [...keys.map((it) => keyOf(node, it)), node].flatMap((key) => into.get(key) ?? [])) {
        const known = found.get(keyOf(next.node, next.column));
        if (known) known.copies.push(...copies, node);
        else found.set(keyOf(next.node, next.column), { ...next, copies: [...copies, node], guess: guess || doubt });
      }
    }
    return [...found.values()].filter((it) => cardOf.has(it.node));
  }

  const wires = new Map<string, Wire>();
  const labels = new Map<string, Label>();
  function add(from: Target, to: Target, kind: Wire["kind"], keep: (wire: Wire) => unknown): void {
    const target = cardOf.get(to.node);
    for (const { node, column, copies, guess } of target ? behind(from) : []) {
      const source = cardOf.get(node);
      if (!source || !target || (source === target && source.opens)) continue;
      const ports = { from: portOf(source, column), to: portOf(target, to.column) };
      const own = guess ? "guess" : kind;
      const id = [source.id, ports.from, target.id, ports.to, own].join("\t");
      const wire = wires.get(id) ?? emptyWire(id, source, target, ports.from, ports.to, own, "lit");
      wires.set(id, wire);
      keep(wire);
      if (!copies.length) continue;
      // Runs meet towards the start, so a label stands at the far end. The wires that share that end share it.
      const at = (path.nodes.get(copies[0] ?? "") ?? 0) < 0 ? "source" : "target";
      const spot = at === "source" ? `${source.id}\t${ports.from}` : `${ports.to}\t${target.id}`;
      const label = labels.get(spot) ?? wire.label ?? { text: "", at, opens: [], warns: false };
      if (!labels.has(spot)) wire.label = label;
      labels.set(spot, label);
      label.opens = [...new Set([...label.opens, ...copies])];
      label.warns ||= copies.some((it) => graph.nodes.get(it)?.gaps?.length);
      label.text = copiesName(label.opens.length);
    }
  }
  for (const link of new Set(path.links)) {
    const to = { node: link.target, column: link.targetColumn };
    add(sourceOf(link), to, link.ambiguous ? "guess" : "value", (wire) => wire.links.push(link));
  }
  for (const link of path.rowLinks) {
    const to = { node: link.write.node, column: null };
    add({ node: link.source, column: link.column }, to, "rows", (wire) => wire.rowLinks.push(link));
  }
  const whole = (node: Edge["source"]) => ({ node: node.id, column: null });
  for (const edge of path.edges)
    add(whole(edge.source), whole(edge.target), edge.kind, (wire) => wire.edges.push(edge));
  for (const wire of wires.values()) markGuess(graph, wire);
  return [...wires.values()];
}
