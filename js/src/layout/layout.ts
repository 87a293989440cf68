/**
 * Give a scene's cards their places and its wires their routes.
 *
 * Wires bend only in the gaps between columns, and cross a column only on a track that is kept free for them.
 * So no wire passes through a card, whether it skips lanes, runs backwards or closes a cycle.
 */
import type { Layer } from "../generated/wire";
import type { Card } from "./card";
import { columnsOf } from "./ranks";
import type { Scene, Wire } from "./scene";
import { arrange, emptySlot, gather, type Slot, spaceBetween, tie } from "./stack";
import { textWidth } from "./text";

export const MARGIN = 24;
export const ARROW = 7;
/** Between a card and a label on its wire. */
export const LABEL_SPACE = 10;
export const labelWidth = (text: string) => Math.ceil(textWidth(text, 11.5, true)) + 16;
const STRAND = 5;
const LIT_PULL = 200;
/** With more cards than this in a column, a picture is higher than the screen. */
const TALL = 8;

export type Point = [x: number, y: number];

export interface Size {
  width: number;
  height: number;
}

export interface Box extends Size {
  x: number;
  y: number;
}

export interface Placed extends Box {
  card: Card;
  column: number;
}

export interface Route {
  wire: Wire;
  /** From the source's edge to the target's. Each step is level, or an S-curve across a gap. */
  points: Point[];
  /** For a wire between cards of one column: how far it swings out to their right. */
  loop: number;
}

export interface Lane {
  layer: Layer;
  x: number;
  width: number;
  /** Where its cards begin. */
  inner: number;
  count: number;
}

export interface Layout {
  cards: Placed[];
  routes: Route[];
  lanes: Lane[];
  width: number;
  height: number;
  /** Around the cards of the open part. */
  frame?: Box & { name: string };
}

/** Wires that leave one card in one direction share a track, with a strand for each row that they leave from. */
interface Track extends Slot {
  strands: number[];
}

export function layOut(scene: Scene): Layout {
  const columnOf = columnsOf(scene);
  const count = [...columnOf.values()].reduce((most, column) => Math.max(most, column + 1), 0);
  const columns = Array.from({ length: count }, (): Slot[] => []);
  const slotOf = new Map<Card, Slot>();
  scene.cards.forEach((card, index) => {
    const slot = { ...emptySlot(index), isCard: true, height: card.restHeight, anchor: card.anchor };
    slotOf.set(card, slot);
    columns[columnOf.get(card) ?? 0]?.push(slot);
  });

  const tracks = addTracks(scene, columnOf, slotOf, columns);
  arrange(columns);
  if (scene.focus && columns.some((column) => column.filter((slot) => slot.isCard).length > TALL))
    gather(columns, columnOf.get(scene.focus) ?? 0);
  const top = columns.reduce((least, column) => Math.min(least, column[0]?.y ?? least), Number.POSITIVE_INFINITY);
  for (const [card, slot] of slotOf) slot.height = card.height;
  const height = columns.reduce((most, column) => Math.max(most, pushDown(column, top)), 0);

  const gap = count <= 4 ? 88 : scene.cards.length > 40 ? 64 : 44;
  const widths = columns.map(() => 0);
  for (const [card, column] of columnOf) widths[column] = Math.max(widths[column] ?? 0, card.width);
  const lefts = [MARGIN];
  // Beside a column whose wires have labels, all wires run level for as long as the widest of those.
  const [before, after] = [widths.map(() => 0), widths.map(() => 0)];
  for (const { label, source, target } of scene.wires) {
    const [pads, column = 0] = label?.at === "source" ? [after, columnOf.get(source)] : [before, columnOf.get(target)];
    if (label) pads[column] = Math.max(pads[column] ?? 0, labelWidth(label.text) + LABEL_SPACE);
  }
  widths.forEach((width, at) => {
    lefts.push((lefts.at(-1) ?? 0) + width + gap + (after[at] ?? 0) + (before[at + 1] ?? 0));
  });
  const side = (column: number, right: boolean) => (lefts[column] ?? 0) + (right ? (widths[column] ?? 0) : 0);
  /** Where a wire leaves a column, after any stretch for labels. */
  const outside = (column: number, right: boolean) =>
    side(column, right) + (right ? (after[column] ?? 0) : -(before[column] ?? 0));

  const cards = scene.cards.map((card) => {
    const column = columnOf.get(card) ?? 0;
    const y = slotOf.get(card)?.y ?? 0;
    return { card, column, x: side(column, false), y, width: widths[column] ?? 0, height: card.height };
  });
  const routes = scene.wires.map((wire): Route => {
    const [start = 0, end = 0] = [columnOf.get(wire.source), columnOf.get(wire.target)];
    const [from, to] = [(slotOf.get(wire.source)?.y ?? 0) + wire.from, (slotOf.get(wire.target)?.y ?? 0) + wire.to];
    if (start === end) {
      const x = side(start, true);
      const loop = Math.min(gap - 8, 22 + Math.abs(to - from) / 10);
      return {
        wire,
        loop,
        points: [
          [x, from],
          [x, from === to ? to + 12 : to],
        ],
      };
    }
    const forward = start < end;
    const points: Point[] = [[side(start, forward), from]];
    if (outside(start, forward) !== side(start, forward)) points.push([outside(start, forward), from]);
    (tracks.get(wire) ?? []).forEach((track, index) => {
      const column = start + (index + 1) * (forward ? 1 : -1);
      const y = track.y + track.strands.indexOf(wire.from) * STRAND;
      points.push([outside(column, !forward), y], [outside(column, forward), y]);
    });
    if (outside(end, !forward) !== side(end, !forward)) points.push([outside(end, !forward), to]);
    points.push([side(end, !forward), to]);
    return { wire, points, loop: 0 };
  });
  const loops = routes.some((route) => route.loop && columnOf.get(route.wire.source) === count - 1);
  const width = count ? side(count - 1, true) + (loops ? gap : MARGIN) : 0;
  return { cards, routes, lanes: lanesOf(cards, gap, width), width, height };
}

/** Tie neighbouring slots together, through a track in each column that a wire crosses. */
function addTracks(scene: Scene, columnOf: Map<Card, number>, slotOf: Map<Card, Slot>, columns: Slot[][]) {
  const shared = new Map<string, Track>();
  const tracks = new Map<Wire, Track[]>();
  for (const wire of scene.wires) {
    const [start = 0, end = 0] = [columnOf.get(wire.source), columnOf.get(wire.target)];
    const [source, target] = [slotOf.get(wire.source), slotOf.get(wire.target)];
    if (start === end || !source || !target) continue;
    const step = start < end ? 1 : -1;
    const crossed: Track[] = [];
    for (let column = start + step; column !== end; column += step) {
      const key = `${column} ${wire.source.id}`;
      const track = shared.get(key) ?? {
        ...emptySlot(scene.cards.indexOf(wire.source) + 0.5),
        strands: [],
      };
      if (!shared.has(key)) columns[column]?.push(track);
      shared.set(key, track);
      if (!track.strands.includes(wire.from)) track.strands = [...track.strands, wire.from].sort((a, b) => a - b);
      track.height = (track.strands.length - 1) * STRAND;
      crossed.push(track);
    }
    tracks.set(wire, crossed);
    const pull = wire.kind === "value" || wire.kind === "guess" ? LIT_PULL : Math.max(wire.edges.length, 1);
    const chain = [source, ...crossed, target];
    if (step < 0) chain.reverse();
    chain.forEach((slot, index) => {
      const next = chain[index + 1];
      if (next) tie(slot, next, pull);
    });
  }
  return tracks;
}

/** Move a column up by `top`, make room below each opened card, and give its lowest edge. */
function pushDown(column: Slot[], top: number): number {
  let above: Slot | undefined;
  for (const slot of column) {
    slot.y = Math.max(slot.y - top, above ? above.y + above.height + spaceBetween(above, slot) : 0);
    above = slot;
  }
  return above ? above.y + above.height : 0;
}

/** Each lane reaches halfway into the gaps beside it. */
export function lanesOf(cards: Placed[], gap: number, width: number): Lane[] {
  const lanes = new Map<Layer, Lane>();
  for (const { card, x } of [...cards].sort((a, b) => a.x - b.x)) {
    const lane = lanes.get(card.layer) ?? {
      layer: card.layer,
      x: lanes.size ? x - gap / 2 : 0,
      width: 0,
      inner: x,
      count: 0,
    };
    lane.count += card.group ? card.group.members.length + card.group.leftOut : 1;
    lanes.set(card.layer, lane);
  }
  return [...lanes.values()].map((lane, index, all) => ({ ...lane, width: (all[index + 1]?.x ?? width) - lane.x }));
}

/** A route as SVG path data: its line, which stops short of the card, and its arrowhead. */
export function drawn({ points, loop }: Route): [line: string, head: string] {
  const [[x0, y0] = [0, 0], [x, y] = [0, 0]] = [points[0], points.at(-1)];
  const back = loop || x < x0 ? ARROW : -ARROW;
  const head = `M${x} ${y}l${back} -3.5v7z`;
  if (loop) return [`M${x0} ${y0}C${x0 + loop} ${y0} ${x + loop} ${y} ${x + back} ${y}`, head];
  let line = `M${x0} ${y0}`;
  let [lastX, lastY] = [x0, y0];
  points.slice(1).forEach(([toX, toY], index) => {
    const endX = index === points.length - 2 ? toX + back : toX;
    const middle = (lastX + endX) / 2;
    line += toY === lastY ? `H${endX}` : `C${middle} ${lastY} ${middle} ${toY} ${endX} ${toY}`;
    [lastX, lastY] = [endX, toY];
  });
  return [line, head];
}
