/**
 * The layout of a map: few columns of cards that start level, so that all of it fits one screen.
 * A wire that skips a column passes between two of its cards.
 */
import { append } from "../graph/graph";
import type { Card } from "./card";
import { type Lane, type Layout, layOut, MARGIN, type Placed, type Point, type Route } from "./layout";
import { columnsOf, LAYERS } from "./ranks";
import { type Scene, type Wire, weightOf } from "./scene";

const GUTTER = 14;
/** So many parts stand in a column, and so many columns on a laptop's screen. */
const [ROWS, COLUMNS] = [10, 5];
/** The same for the cards of an open part, which are larger and leave room for a column of neighbours. */
const [FRAME_ROWS, FRAME_COLUMNS] = [7, 3];
const [FRAME_HEAD, FRAME_PAD] = [40, 12];

export const layoutOf = (scene: Scene): Layout => (scene.isMap ? onGrid(scene) : layOut(scene));

/** How many steps lead to each of the cards from others of them. Of parts that feed each other, the heavier way counts. */
function ranksOf(cards: Card[], wires: Wire[]): Map<Card, number> {
  const own = new Set(cards);
  const among = wires.filter((wire) => own.has(wire.source) && own.has(wire.target));
  const next = new Map<Card, Card[]>();
  const forward = among
    .sort((a, b) => weightOf(b) - weightOf(a))
    .filter(({ source, target }) => {
      if (source.node && target.node) return true;
      const reached = new Set([target]);
      for (const card of reached) for (const other of next.get(card) ?? []) reached.add(other);
      if (!reached.has(source)) append(next, source, target);
      return !reached.has(source);
    });
  return columnsOf({ cards, wires: forward }, true);
}

/** In the order of the flow, and a column for each step of it if there are few enough. */
function inColumns(cards: Card[], ranks: Map<Card, number>, rows: number, wanted: number): Card[][] {
  const rank = (card: Card) => ranks.get(card) ?? 0;
  const sorted = [...cards].sort((a, b) => rank(a) - rank(b));
  const steps = new Map<number, Card[]>();
  for (const card of sorted) append(steps, rank(card), card);
  const count = Math.max(Math.ceil(cards.length / rows), Math.min(steps.size, wanted));
  if (steps.size <= count && [...steps.values()].every((step) => step.length <= rows)) return [...steps.values()];
  const edge = (at: number) => Math.ceil((at * cards.length) / count);
  return Array.from({ length: count }, (_, at) => sorted.slice(edge(at), edge(at + 1)));
}

function onGrid({ cards, wires, opened }: Scene): Layout {
  const inside = cards.filter((card) => opened?.inside.has(card.id));
  const outside = cards.filter((card) => !opened?.inside.has(card.id));
  const feeding = new Set(wires.flatMap((wire) => (opened?.inside.has(wire.target.id) ? wire.source : [])));
  const byLane = LAYERS.map((layer) => outside.filter((card) => card.layer === layer));
  let spare = COLUMNS - byLane.reduce((sum, own) => sum + Math.ceil(own.length / ROWS), 0);

  const columns: Card[][] = [];
  const starts = new Map<Lane["layer"], number>();
  let framed: Card[][] = [];
  const chains: Card[][] = [];
  LAYERS.forEach((layer, at) => {
    const own = byLane[at] ?? [];
    const ranks = ranksOf(own, wires);
    const first = columns.length;
    if (layer === opened?.part.layer) {
      const rows = Math.max(FRAME_ROWS, Math.ceil(Math.sqrt(inside.length * 2)));
      const listed = inside.filter((card) => card.id !== opened.part.id);
      framed = inColumns(listed, ranksOf(listed, wires), rows, FRAME_COLUMNS);
      // The card for the rest comes last, whatever it feeds.
      framed.push([...(framed.pop() ?? []), ...inside.filter((card) => card.id === opened.part.id)]);
      const side = (feeds: boolean) =>
        inColumns(
          own.filter((it) => feeding.has(it) === feeds),
          ranks,
          ROWS,
          1,
        );
      columns.push(...[...side(true), ...framed, ...side(false)].filter((column) => column.length));
    } else {
      const least = Math.ceil(own.length / ROWS);
      const isChain =
        !opened &&
        spare > 0 &&
        Math.max(0, ...ranks.values()) > 1 &&
        wires.some((it) => !it.weak && ranks.has(it.source) && ranks.has(it.target));
      spare -= Number(isChain);
      columns.push(...inColumns(own, ranks, ROWS, least + Number(isChain)));
      if (isChain && own.length <= ROWS) chains.push(...columns.slice(first));
    }
    if (columns.length > first) starts.set(layer, first);
  });
  untangle(columns, wires, [...framed, ...chains]);

  const gap = columns.length < COLUMNS && !opened ? 96 : 50;
  const boxes = new Map<Card, Placed>();
  let x = MARGIN;
  const stacks = columns.map((column, at) => {
    const width = column.reduce((most, card) => Math.max(most, card.width), 0);
    let y = opened ? FRAME_HEAD : 8;
    const stack = column.map((card) => {
      const box = { card, column: at, x, y, width, height: card.height };
      boxes.set(card, box);
      y += card.height + GUTTER;
      return box;
    });
    x += width + gap;
    return stack;
  });
  const placed = stacks.flat();
  const width = x - gap + MARGIN;
  const bottom = (own: Placed[]) => own.reduce((most, it) => Math.max(most, it.y + it.height), 0);

  const lefts = [...starts].map(([layer, first]) => ({ layer, first, inner: stacks[first]?.[0]?.x ?? 0 }));
  const lanes = lefts.map(({ layer, first, inner }, at): Lane => {
    const [next, left] = [lefts[at + 1], at ? inner - gap / 2 : 0];
    const count = columns
      .slice(first, next?.first)
      .flat()
      .reduce((sum, { group }) => sum + (group ? group.members.length + group.leftOut : 1), 0);
    return { layer, x: left, width: (next ? next.inner - gap / 2 : width) - left, inner, count };
  });
  const within = framed.flat().flatMap((card) => boxes.get(card) ?? []);
  const [first, last] = [within[0], within.at(-1)];
  const frame = first &&
    last && {
      name: opened?.part.name ?? "",
      x: first.x - FRAME_PAD,
      y: 0,
      width: last.x + last.width - first.x + 2 * FRAME_PAD,
      height: bottom(within) + FRAME_PAD,
    };
  return {
    cards: placed,
    routes: wires.map((wire) =>
      routeOf(wire, boxes.get(wire.source) as Placed, boxes.get(wire.target) as Placed, stacks),
    ),
    lanes: opened?.part.trail[0]?.shelf ? [] : lanes,
    width,
    height: bottom(placed) + FRAME_PAD,
    frame,
  };
}

/** Move each card towards those that it has strong wires with. The `fixed` columns keep the order of the flow. */
function untangle(columns: Card[][], wires: Wire[], fixed: Card[][]): void {
  const ties = new Map<Card, [other: Card, pull: number][]>();
  for (const wire of wires.filter((it) => !it.weak)) {
    append(ties, wire.source, [wire.target, weightOf(wire)]);
    append(ties, wire.target, [wire.source, weightOf(wire)]);
  }
  const rows = new Map(columns.flatMap((column) => column.map((card, row): [Card, number] => [card, row])));
  for (const column of [...columns, ...[...columns].reverse()].filter((it) => !fixed.includes(it))) {
    const wishes = new Map<Card, number>();
    for (const card of column) {
      // A card with no ties keeps its row, and one that is out of the story goes to the foot.
      let [sum, pulls] = [
        ((rows.get(card) ?? 0) + (card.state === "dim" && !ties.has(card) ? 99 : 0)) / 1000,
        1 / 1000,
      ];
      for (const [other, pull] of ties.get(card) ?? []) {
        if (!column.includes(other)) [sum, pulls] = [sum + pull * (rows.get(other) ?? 0), pulls + pull];
      }
      wishes.set(card, sum / pulls);
    }
    column.sort((a, b) => (wishes.get(a) ?? 0) - (wishes.get(b) ?? 0));
    for (const [row, card] of column.entries()) rows.set(card, row);
  }
}

function routeOf(wire: Wire, source: Placed, target: Placed, stacks: Placed[][]): Route {
  const [from, to] = [source.y + wire.from, target.y + wire.to];
  const steps = target.column - source.column;
  const side = (box: Placed, right: boolean) => box.x + (right ? box.width : 0);
  const points: Point[] = [[side(source, steps >= 0), from]];
  for (let step = 1; step < Math.abs(steps); step++) {
    const stack = stacks[source.column + step * Math.sign(steps)] as [Placed];
    const level = from + ((to - from) * step) / Math.abs(steps);
    const gutters = [stack[0].y - GUTTER / 2 - 3, ...stack.map((it) => it.y + it.height + GUTTER / 2)];
    const nearest = gutters.reduce((a, b) => (Math.abs(b - level) < Math.abs(a - level) ? b : a));
    const y = Math.round(level > (gutters.at(-1) ?? 0) ? level : nearest);
    points.push([side(stack[0], steps < 0), y], [side(stack[0], steps > 0), y]);
  }
  points.push([side(target, steps <= 0), source === target ? to + 12 : to]);
  return { wire, points, loop: steps ? 0 : Math.min(46, 22 + Math.abs(to - from) / 10) };
}
