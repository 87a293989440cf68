/** The whole layout in a corner, with the part that is on screen. */
import { useMemo, useRef } from "preact/hooks";
import type { Layout, Size } from "../layout/layout";
import { type Camera, LANE_HEADER, seenBy } from "./framing";

interface Props {
  layout: Layout;
  camera: Camera;
  size: Size;
  /** The reader has moved the picture, so the map keeps its corner unless it hides the selection. */
  settled: boolean;
  move(camera: Camera): void;
}

/** It stands in the first of these that hides least of the cards. */
const CORNERS: Record<string, number>[] = [
  { right: 8, bottom: 8 },
  { left: 8, bottom: 8 },
  { right: 8, top: LANE_HEADER + 4 },
  { left: 8, top: LANE_HEADER + 4 },
];

/** How much it matters that a card stays in view. */
const WORTH = { dim: 1, plain: 2, lit: 4, selected: 100 };

export function Minimap({ layout, camera, size, settled, move }: Props) {
  const [mostWide, mostHigh] = [132, Math.min(96, size.height / 5)];
  const scale = Math.min(mostWide / layout.width, mostHigh / layout.height);
  // A long thin layout is stretched across, or there would be nothing to point at.
  const [width, height] = [Math.max(64, layout.width * scale), Math.max(28, layout.height * scale)];
  const [scaleX, scaleY] = [width / layout.width, height / layout.height];
  const shapes = useMemo(() => {
    const paths = new Map<string, string>();
    for (const { card, ...box } of layout.cards) {
      const name = `${card.layer} ${card.state}`;
      const [w, h] = [box.width * scaleX, Math.max(box.height * scaleY, 0.6)];
      paths.set(name, `${paths.get(name) ?? ""}M${box.x * scaleX} ${box.y * scaleY}h${w}v${h}h${-w}z`);
    }
    return [...paths].map(([name, d]) => <path key={name} class={name} d={d} />);
  }, [layout, scaleX, scaleY]);

  function onPointer(event: PointerEvent): void {
    if (event.buttons !== 1) return;
    const map = event.currentTarget as HTMLElement;
    map.setPointerCapture(event.pointerId);
    const { left, top } = map.getBoundingClientRect();
    const [x, y] = [(event.clientX - left - 5) / scaleX, (event.clientY - top - 5) / scaleY];
    move({ k: camera.k, x: size.width / 2 - x * camera.k, y: size.height / 2 - y * camera.k });
  }

  const seen = seenBy(camera, size);
  const corner = useRef({ layout, at: 0 }).current;
  const covered = ({ left, top }: Record<string, number> = {}, only?: string) => {
    const [across, down] = [(width + 20) / camera.k, (height + 20) / camera.k];
    const x = left ? seen.x : seen.x + seen.width - across;
    const y = top ? seen.y + top / camera.k : seen.y + seen.height - down;
    return layout.cards.reduce((sum, it) => {
      const wide = Math.min(it.x + it.width, x + across) - Math.max(it.x, x);
      const high = Math.min(it.y + it.height, y + down) - Math.max(it.y, y);
      return wide > 0 && high > 0 && (!only || it.card.state === only) ? sum + wide * high * WORTH[it.card.state] : sum;
    }, 0);
  };
  if (!settled || (corner.layout !== layout && covered(CORNERS[corner.at], "selected"))) {
    const hidden = CORNERS.map((it) => covered(it));
    corner.at = hidden.indexOf(Math.min(...hidden));
  }
  corner.layout = layout;
  // The frame keeps its size, so that a pan only moves it, and stays on the map.
  const wide = Math.max(4, Math.min(width + 6, seen.width * scaleX));
  const high = Math.max(4, Math.min(height + 6, seen.height * scaleY));
  const x = Math.round(Math.max(2, Math.min(width + 8 - wide, seen.x * scaleX + 5)));
  const y = Math.round(Math.max(2, Math.min(height + 8 - high, seen.y * scaleY + 5)));
  return (
    <div
      class="minimap"
      style={Object.entries(CORNERS[corner.at] ?? {})
        .map(([side, px]) => `${side}:${px}px`)
        .join(";")}
      aria-hidden="true"
      onPointerDown={onPointer}
      onPointerMove={onPointer}
    >
      <svg width={width + 10} height={height + 10} viewBox={`-5 -5 ${width + 10} ${height + 10}`} aria-hidden="true">
        {shapes}
      </svg>
      <div style={{ width: `${wide}px`, height: `${high}px`, transform: `translate(${x}px, ${y}px)` }} />
    </div>
  );
}
