/** Keep the camera, and the part of the layout that is drawn, in step with a layout that changes. */
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Box, Layout, Size } from "../layout/layout";
import { READABLE } from "../layout/text";
import type { AppState } from "../state";
import type { Lens } from "./camera";
import { columnPart, stopAt } from "./cursor";
import { areNames, contains, firstPicture, grown, onFrame, revealing, seenBy, withLoops } from "./framing";

const MANY = 30;
/** How far a badge or a label reaches beyond its box. */
const OVERHANG = 40;

/**
 * Frame a new picture, and otherwise hold the pressed card still while the layout changes around it.
 * Gives whether there is a camera yet.
 */
export function useFraming(app: AppState, layout: Layout, size: Size, lens: Lens): boolean {
  const { view, pressed } = app;
  const key = `${app.framing}${view.view}${app.scene.opened?.part.id}`;
  const last = useRef<{ layout: Layout; key: string; selected: string | null; size: Size } | null>(null);
  useLayoutEffect(() => {
    if (!size.width) return;
    const before = last.current;
    last.current = { layout, key, selected: view.selected, size };
    const selected = layout.cards.find((it) => it.card.state === "selected");
    const chosenElsewhere = before?.selected !== view.selected && selected && pressed.current !== selected.card.id;
    if (!before || before.key !== key || chosenElsewhere || !lens.touched.current || view.view === "sankey") {
      const cards = withLoops(layout);
      lens.move(layout.frame && !selected ? onFrame(layout.frame, cards, size) : firstPicture(cards, selected, size));
      lens.touched.current = false;
      pressed.current = null;
      return;
    }
    const id = pressed.current ?? before.layout.cards.find((it) => it.card.state === "selected")?.card.id;
    const [old, now] = [before.layout, layout].map(({ cards }) => cards.find((it) => it.card.id === id));
    let camera = lens.now();
    // The names were large. Now that a card lists its columns, the same zoom would be too small to read.
    if (now && camera.k < READABLE && areNames(before.layout.cards) && !areNames(layout.cards)) {
      lens.move(firstPicture(withLoops(layout), now, size));
      lens.touched.current = !selected;
      return;
    }
    if (old && now)
      camera = { k: camera.k, x: camera.x + (old.x - now.x) * camera.k, y: camera.y + (old.y - now.y) * camera.k };
    // The pane has opened, perhaps over what was pressed.
    const stop =
      selected && stopAt([selected], { card: selected.card.id, part: columnPart(app.selected?.column ?? "") });
    if (stop && before.size !== size) camera = revealing(camera, stop, size);
    lens.move(camera);
  }, [layout, size]);
  return last.current !== null;
}

/**
 * The part of the layout to draw. A large new picture gets little more than the screen, so that it shows soon.
 * Once the reader moves it the window is wider, so that most frames of a pan only move one layer.
 */
export function useWindow(layout: Layout, size: Size, lens: Lens): Box {
  const { camera } = lens;
  const seen = seenBy(camera, size);
  const held = useRef({ layout, box: seen, framedAt: camera }).current;
  useLayoutEffect(() => {
    held.framedAt = lens.now();
  }, [layout, size]);
  const fresh = held.layout !== layout;
  if (fresh || !contains(held.box, seen) || held.box.width > seen.width * 4) {
    const hurried = layout.cards.length > MANY && (fresh || camera === held.framedAt);
    held.box = grown(seenBy(camera, size, hurried ? 0 : 0.5), OVERHANG);
    held.layout = layout;
  }
  return held.box;
}
