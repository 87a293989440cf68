/** Order the slots of each column so that few wires cross, then give them heights so that wires run level. */

/** A place in a column: a card, or a track that keeps room for wires passing between cards. */
export interface Slot {
  isCard: boolean;
  height: number;
  /** The height, from its top, that should line up with its neighbours'. */
  anchor: number;
  /** Its neighbours in the columns to its left and right, each with how hard it pulls. */
  left: Map<Slot, number>;
  right: Map<Slot, number>;
  strongest: Record<Side, number>;
  position: number;
  y: number;
}

type Wish = { y: number; weight: number };
type Side = "left" | "right";
const SWEEPS: Side[] = ["left", "right", "left", "right", "left"];

export const spaceBetween = (a: Slot, b: Slot) => (a.isCard && b.isCard ? 18 : a.isCard || b.isCard ? 11 : 6);

export function emptySlot(position: number): Slot {
  return {
    isCard: false,
    height: 0,
    anchor: 0,
    left: new Map(),
    right: new Map(),
    strongest: { left: 0, right: 0 },
    position,
    y: 0,
  };
}

export function tie(left: Slot, right: Slot, pull: number): void {
  const most = Math.max(pull, left.right.get(right) ?? 0);
  left.right.set(right, most);
  right.left.set(left, most);
  left.strongest.right = Math.max(left.strongest.right, most);
  right.strongest.left = Math.max(right.strongest.left, most);
}

export function arrange(columns: Slot[][]): void {
  const sweep = (side: Side) => (side === "left" ? columns : [...columns].reverse());
  for (const column of columns) sortBy(column, (slot) => slot.position);
  for (const side of SWEEPS) for (const column of sweep(side)) sortBy(column, (slot) => barycentre(slot, side));
  for (const column of columns) pack(column, () => ({ y: 0, weight: 1 }));
  for (const side of SWEEPS) for (const column of sweep(side)) pack(column, (slot) => wish(slot, side));
}

/** Draw each column level with the one nearer to a centre, so that what is near it in the graph is near it on screen. */
export function gather(columns: Slot[][], centre: number): void {
  for (const column of columns.slice(0, centre).reverse()) pack(column, (slot) => wish(slot, "right"));
  for (const column of columns.slice(centre + 1)) pack(column, (slot) => wish(slot, "left"));
}

function sortBy(column: Slot[], key: (slot: Slot) => number): void {
  const keys = new Map(column.map((slot) => [slot, key(slot)]));
  column.sort((a, b) => (keys.get(a) ?? 0) - (keys.get(b) ?? 0));
  column.forEach((slot, index) => {
    slot.position = (index + 0.5) / column.length;
  });
}

/** Pull plays no part here, so that selecting something never reorders a column. */
function barycentre(slot: Slot, side: Side): number {
  let sum = 0;
  for (const other of slot[side].keys()) sum += other.position;
  return slot[side].size ? Math.round((sum / slot[side].size) * 1e9) / 1e9 : slot.position;
}

/** Where a slot would like its top, and how much: level with the middle one of its strongest neighbours. */
function wish(slot: Slot, side: Side): Wish {
  const other = side === "left" ? "right" : "left";
  const ties = slot[slot.strongest[side] >= slot.strongest[other] ? side : other];
  const pull = Math.max(slot.strongest.left, slot.strongest.right);
  if (!pull) return { y: slot.y, weight: 0.001 };
  const levels: number[] = [];
  ties.forEach((own, it) => {
    if (own === pull) levels.push(it.y + it.anchor);
  });
  if (levels.length > 2) levels.sort((a, b) => a - b);
  const middle = ((levels[(levels.length - 1) >> 1] ?? 0) + (levels[levels.length >> 1] ?? 0)) / 2;
  return { y: middle - slot.anchor, weight: pull };
}

/** The heights nearest to the wishes that keep the order and the gaps: slots that collide move as one block. */
function pack(column: Slot[], wishOf: (slot: Slot) => Wish): void {
  const blocks: { sum: number; weight: number; count: number }[] = [];
  const offsets: number[] = [];
  let offset = 0;
  column.forEach((slot, index) => {
    const above = column[index - 1];
    if (above) offset += above.height + spaceBetween(above, slot);
    offsets.push(offset);
    const { y, weight } = wishOf(slot);
    const block = { sum: (y - offset) * weight, weight, count: 1 };
    for (let last = blocks.at(-1); last && last.sum / last.weight > block.sum / block.weight; last = blocks.at(-1)) {
      blocks.pop();
      block.sum += last.sum;
      block.weight += last.weight;
      block.count += last.count;
    }
    blocks.push(block);
  });
  let index = 0;
  for (const { sum, weight, count } of blocks) {
    const top = Math.floor(sum / weight + 0.5);
    for (const end = index + count; index < end; index++) (column[index] as Slot).y = top + (offsets[index] ?? 0);
  }
}
