/** The column of each card: lanes from left to right, and inside a lane as many columns as its own edges need. */
import { LAYER_NAMES } from "../generated/theme";
import type { Layer } from "../generated/wire";
import { append } from "../graph/graph";
import type { Card } from "./card";
import type { Scene } from "./scene";

export const LAYERS = Object.keys(LAYER_NAMES) as Layer[];

/** With `asOne`, the cards share one lane and groups take part in its order. */
export function columnsOf({ cards, wires }: Pick<Scene, "cards" | "wires">, asOne = false): Map<Card, number> {
  const next = new Map<Card, Card[]>();
  const waiting = new Map(cards.map((card) => [card, 0]));
  for (const { source, target, kind } of wires) {
    // Groups feed one another in every direction, so no order among them would mean anything.
    const unordered = !asOne && (source.layer !== target.layer || (source.group && target.group));
    if (source === target || kind === "relationship" || unordered) continue;
    if (next.get(source)?.includes(target)) continue;
    append(next, source, target);
    waiting.set(target, (waiting.get(target) ?? 0) + 1);
  }

  const ranks = new Map(cards.map((card) => [card, 0]));
  const ready = cards.filter((card) => !waiting.get(card));
  for (const card of ready) waiting.delete(card);
  for (let at = 0; at < cards.length; at++) {
    // In a cycle nothing is ready. One of its cards goes first, and the edges into that one run backwards.
    const card = ready[at] ?? onCycle(waiting, next);
    ready[at] = card;
    waiting.delete(card);
    for (const target of next.get(card) ?? []) {
      const left = waiting.get(target);
      if (left === undefined) continue;
      ranks.set(target, Math.max(ranks.get(target) ?? 0, (ranks.get(card) ?? 0) + 1));
      waiting.set(target, left - 1);
      if (left === 1) {
        waiting.delete(target);
        ready.push(target);
      }
    }
  }

  if (asOne) return ranks;
  const columns = new Map<Card, number>();
  let first = 0;
  for (const layer of LAYERS) {
    let width = 0;
    for (const [card, rank] of ranks) {
      if (card.layer !== layer) continue;
      columns.set(card, first + rank);
      width = Math.max(width, rank + 1);
    }
    first += width;
  }
  return columns;
}

/** Walk back from the first waiting card until one comes round again. */
function onCycle(waiting: Map<Card, number>, next: Map<Card, Card[]>): Card {
  const before = new Map<Card, Card>();
  for (const card of waiting.keys()) for (const target of next.get(card) ?? []) before.set(target, card);
  const seen = new Set<Card>();
  let card = waiting.keys().next().value as Card;
  while (!seen.has(card)) {
    seen.add(card);
    card = before.get(card) ?? card;
  }
  return card;
}
