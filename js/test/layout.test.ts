import assert from "node:assert/strict";
import { test } from "node:test";
import { areNames, around, firstPicture, nameSize, overlap, seenBy, withLoops } from "../src/canvas/framing";
import { isJoin } from "../src/graph/path";
import { layoutOf as layOut } from "../src/layout/grid";
import { drawn, type Layout, type Placed, type Point } from "../src/layout/layout";
import { apart } from "../src/layout/names";
import { LAYERS } from "../src/layout/ranks";
import { flowOf } from "../src/layout/sankey";
import { type Scene, sceneOf, UNTOUCHED } from "../src/layout/scene";
import { inTwoLines, number, shortened, textWidth } from "../src/layout/text";
import { graphOf, tangle, viewOf } from "./samples";

/** Points along SVG path data, read back from the text that is drawn. */
function along(data: string): Point[] {
  const points: Point[] = [];
  for (const [, command, text = ""] of data.matchAll(/([MHC])([^MHC]+)/g)) {
    const [a = 0, b = 0, c = 0, d = 0, e = 0, f = 0] = text.split(" ").map(Number);
    const [x, y] = points.at(-1) ?? [a, b];
    for (let t = 0; t <= 1; t += 1 / 16) {
      const curve = (p: number, q: number, r: number, s: number) =>
        (1 - t) ** 3 * p + 3 * (1 - t) ** 2 * t * q + 3 * (1 - t) * t ** 2 * r + t ** 3 * s;
      points.push(command === "C" ? [curve(x, a, c, e), curve(y, b, d, f)] : [x + (a - x) * t, y]);
    }
  }
  return points;
}

function* scenes(): Generator<Scene> {
  for (let seed = 1; seed <= 12; seed++) {
    const graph = tangle(seed, seed % 12 ? seed * 2 + 1 : 75);
    const id = [...graph.nodes.keys()][0] ?? "";
    const groups = new Map(sceneOf(graph, viewOf()).cards.map((card, at) => [card.id, at % 3]));
    const open = new Map([...graph.nodes.keys()].map((it, at) => [it, at % 3 === 0]));
    yield sceneOf(graph, viewOf());
    yield sceneOf(graph, viewOf({ focus: id, selected: id }));
    yield sceneOf(graph, viewOf({ focus: `${id}.a`, selected: `${id}.a` }));
    yield sceneOf(graph, viewOf({ selected: `${id}.b` }), { folds: [], groups, open });
    for (const part of graph.parts.slice(0, 6)) yield sceneOf(graph, viewOf(), { ...UNTOUCHED, part: part.id });
  }
}

const places = (layout: Layout) => Object.fromEntries(layout.cards.map(({ card, x, y }) => [card.id, [x, y]]));
const ids = (scene: Scene) => scene.cards.map((card) => card.id).sort();
const CHAIN = graphOf([
  ["source.a", "bronze.a"],
  ["bronze.a", "silver.a"],
  ["bronze.b", "silver.a"],
  ["silver.a", "silver.b"],
  ["silver.b", "gold.a"],
  ["bronze.b", "gold.b"],
]);

test("no wire passes through a card, and no two cards overlap", () => {
  for (const scene of scenes()) {
    const { cards, routes } = layOut(scene);
    const under = ([x, y]: Point) =>
      cards.filter((it) => x > it.x + 0.01 && x < it.x + it.width - 0.01 && y >= it.y && y <= it.y + it.height);
    assert.equal(routes.length, scene.wires.length);
    for (const route of routes) assert.deepEqual(along(drawn(route)[0]).flatMap(under), []);
    for (const it of cards) assert.deepEqual(under([it.x + 1, it.y]), [it]);
  }
});

test("a wire starts on its source's side and ends on its target's", () => {
  for (const scene of scenes()) {
    const { cards, routes } = layOut(scene);
    for (const { wire, points } of routes) {
      for (const [card, [x, y] = [0, 0]] of [
        [wire.source, points[0]],
        [wire.target, points.at(-1)],
      ] as const) {
        const box = cards.find((it) => it.card === card);
        assert.ok(box && (x === box.x || x === box.x + box.width) && y > box.y && y < box.y + box.height);
      }
    }
  }
});

test("lanes run from source to consumer, and hold their own cards, in a graph and in a Sankey diagram", () => {
  for (const scene of [...scenes()].filter((it) => !it.opened)) {
    for (const { cards, lanes } of [layOut(scene), flowOf(scene, { width: 900, height: 500 })]) {
      const used = LAYERS.filter((layer) => cards.some((it) => it.card.layer === layer));
      assert.deepEqual(
        lanes.map((lane) => lane.layer),
        used,
      );
      for (const { card, x, y, width, height } of cards) {
        const lane = lanes.find((it) => it.layer === card.layer);
        assert.ok(lane && x >= lane.x && x + width <= lane.x + lane.width + 0.01 && Number.isFinite(y + height));
      }
    }
  }
});

test("a table that feeds one in its own lane stands to the left of it", () => {
  const at = places(layOut(sceneOf(CHAIN, viewOf())));
  assert.ok((at["silver.a"]?.[0] ?? 0) < (at["silver.b"]?.[0] ?? 0));
});

test("opening a card moves only the cards below it", () => {
  const graph = tangle(7, 30);
  const before = layOut(sceneOf(graph, viewOf()));
  for (const opened of before.cards) {
    const after = layOut(sceneOf(graph, viewOf(), { ...UNTOUCHED, open: new Map([[opened.card.id, true]]) }));
    assert.equal(after.cards.find((it) => it.card.id === opened.card.id)?.card.rows.length, 3);
    for (const { card, x, y } of before.cards.filter((it) => it.x !== opened.x || it.y <= opened.y)) {
      assert.deepEqual(places(after)[card.id], [x, y]);
    }
  }
});

test("direction and depth bound a focus, and badges count what they hide", () => {
  const scene = sceneOf(CHAIN, viewOf({ focus: "silver.a", direction: "upstream", depth: 1 }));
  const hidden = Object.fromEntries(scene.cards.map((card) => [card.id, card.hidden]));
  assert.deepEqual(hidden, { "silver.a": [0, 1], "bronze.a": [1, 0], "bronze.b": [0, 1] });
});

test("a fold hides all that lies on one side, and opens one hop at a time", () => {
  const fold = (open: boolean) => ({ node: "silver.a", way: "downstream" as const, open });
  const shown = (...open: boolean[]) => ids(sceneOf(CHAIN, viewOf(), { ...UNTOUCHED, folds: open.map(fold) }));
  assert.deepEqual(shown(false), ["bronze.a", "bronze.b", "gold.b", "silver.a", "source.a"]);
  assert.deepEqual(shown(false, true), [...shown(false), "silver.b"].sort());
});

test("a column that decides rows lights its target and all below", () => {
  const scene = sceneOf(CHAIN, viewOf({ selected: "bronze.a.b" }));
  const lit = scene.wires.filter((wire) => wire.state === "lit").map((it) => [it.source.id, it.target.id, it.kind]);
  assert.deepEqual(lit, [
    ["bronze.a", "silver.a", "rows"],
    ["silver.a", "silver.b", "lineage"],
    ["silver.b", "gold.a", "lineage"],
  ]);
});

test("a map accounts for every table once, whichever part is open, and that one's frame holds just its own", () => {
  const graph = tangle(5, 400);
  assert.equal(sceneOf(graph, viewOf()).cards.length, 18);
  for (const [at, part] of graph.parts.entries()) {
    const groups = new Map([[part.id, [3, 20, Number.POSITIVE_INFINITY][at % 3] ?? 0]]);
    const { cards, frame } = layOut(sceneOf(graph, viewOf(), { ...UNTOUCHED, groups, part: part.id }));
    const held = (own: Placed[]) => own.flatMap(({ card }) => card.group?.members ?? card.node ?? []);
    assert.deepEqual(
      held(cards)
        .map((node) => node.id)
        .sort(),
      [...graph.nodes.keys()].sort(),
    );
    const framed = held(cards.filter((it) => frame && overlap(frame, it)));
    assert.equal(framed.length, part.count);
    assert.ok(framed.every((node) => graph.parts[node.part ?? -1]?.trail.includes(part)));
  }
});

test("no two names are cut to read alike", () => {
  const kinds = ["pqi_01", "pqi_03", "pqi_03_shared", "adh_diabetes", "Pqi01", "Pqi03"];
  const names = kinds.flatMap((kind) => [
    `ahrq_measures__int_${kind}_final_exclusions`,
    `aaaaaaaaaaaa${kind}zzzzzzzzzzzz`,
  ]);
  for (const room of [110, 150, 194]) {
    const lines = apart([...names, "orders"], String, (_, name) => [shortened(name, room, 13)]);
    assert.equal(new Set([...lines.values()].map(String)).size, names.length + 1);
    assert.deepEqual(lines.get("orders"), ["orders"]);
  }
});

test("a first picture is readable and holds the selection", () => {
  const size = { width: 880, height: 300 };
  for (const scene of scenes()) {
    const { cards } = layOut(scene);
    const selected = cards.find((it) => it.card.state === "selected");
    const camera = firstPicture(cards, selected, size);
    const { x, y, width, height } = seenBy(camera, size);
    const type = (areNames(cards) && nameSize(camera.k)) || 13;
    assert.ok(type * camera.k >= 10 && camera.k <= 1);
    if (selected)
      assert.ok(
        selected.x >= x &&
          selected.x + selected.width <= x + width &&
          selected.y >= y &&
          selected.y + selected.height <= y + height,
      );
  }
});

test("a long name loses its middle", () => {
  const cut = shortened("stg_salesforce__opportunity_history_v2", 120, 13);
  assert.match(cut, /^stg_.*….*_v2$/);
  assert.ok(textWidth(cut, 13) <= 120);
  assert.equal(shortened("orders", 120, 13), "orders");
});

test("a join is a predicate that only matches keys", () => {
  for (const text of ["a.id = b.id", "[o].[id] = [c].[id] AND o.day = c.day"]) assert.ok(isJoin(text), text);
  for (const text of ["o.status = 'paid'", "a.id = b.id AND b.live", "a.rate = 1.5", "a.id > b.id"])
    assert.ok(!isJoin(text), text);
});

test("counts have commas between thousands", () => {
  assert.deepEqual([0, 999, 1000, 120000, 1234567].map(number), ["0", "999", "1,000", "120,000", "1,234,567"]);
});

test("a name is parted where a reader would part it, and no line is wider than its room", () => {
  const cases: [string, string[]][] = [
    ["orders", ["orders"]],
    ["revenue_by_month", ["revenue_by_", "month"]],
    ["CustomerAddresses", ["Customer", "Addresses"]],
    ["checks_a.sql#1", ["checks_a.", "sql#1"]],
  ];
  for (const [name, lines] of cases) assert.deepEqual(inTwoLines(name, 130, 20), lines);
  for (const name of ["x".repeat(200), "表".repeat(30), `a_${"W".repeat(30)}`])
    assert.ok(inTwoLines(name, 130, 20).every((line) => textWidth(line, 20, true) <= 130));
});

test("what is framed holds every wire that loops out of a column", () => {
  for (const layout of [...scenes()].map(layOut)) {
    const { x, width } = around(withLoops(layout));
    for (const { points, loop } of layout.routes) assert.ok((points[0]?.[0] ?? 0) + loop <= x + width + 1e-6);
  }
});
