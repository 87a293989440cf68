/** The whole layout in a corner, with the part that is on screen. */
import { useMemo, useRef } from "preact/hooks";
import type { Layout, Size } from "../layout/layout";
import { type Camera, LANE_HEADER, overlap, seenBy } from "./framing";

/** A corner of the picture, or the strip under it. */
type Spot = Record<string, number> | "strip";

interface Props {
  layout: Layout;
  camera: Camera;
  size: Size;
  spot: Spot;
  move(camera: Camera): void;
}

const CORNERS: Record<string, number>[] = [
  { right: 8, bottom: 8 },
  { left: 8, bottom: 8 },
  { right: 8, top: LANE_HEADER + 4 },
  { left: 8, top: LANE_HEADER + 4 },
];

/**
 * The first corner that hides no card, or else the strip.
 * Once the reader has moved the picture (`settled`), the map stays put until a new layout puts a card under it.
 */
export function useSpot(layout: Layout, camera: Camera, size: Size, settled: boolean): Spot {
  const held = useRef({ layout, size, spot: "strip" as Spot }).current;
  const seen = seenBy(camera, size);
  const isFree = (spot: Spot) => {
    if (spot === "strip") return true;
    const [wide, high] = mapSize(layout, size, spot);
    const [width, height] = [(wide + 20) / camera.k, (high + 20) / camera.k];
    const x = spot.left ? seen.x : seen.x + seen.width - width;
    const y = spot.top ? seen.y + spot.top / camera.k : seen.y + seen.height - height;
    return !layout.cards.some((it) => overlap(it, { x, y, width, height }));
  };
  const isChanged = held.layout !== layout || held.size !== size;
  if (!settled || (isChanged && !isFree(held.spot))) held.spot = CORNERS.find(isFree) ?? "strip";
  Object.assign(held, { layout, size });
  return held.spot;
}

function mapSize(layout: Layout, size: Size, spot: Spot): [width: number, height: number] {
  if (spot === "strip") return [64, 16];
  const scale = Math.min(132 / layout.width, Math.min(96, size.height / 5) / layout.height);
  // A long thin layout is stretched across, or there would be nothing to point at.
  return [Math.max(64, layout.width * scale), Math.max(28, layout.height * scale)];
}

export function Minimap({ layout, camera, size, spot, move }: Props) {
  const [width, height] = mapSize(layout, size, spot);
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
  // The frame keeps its size, so that a pan only moves it, and stays on the map.
  const wide = Math.max(4, Math.min(width + 6, seen.width * scaleX));
  const high = Math.max(4, Math.min(height + 6, seen.height * scaleY));
  const x = Math.round(Math.max(2, Math.min(width + 8 - wide, seen.x * scaleX + 5)));
  const y = Math.round(Math.max(2, Math.min(height + 8 - high, seen.y * scaleY + 5)));
  return (
    <div
      class="minimap"
      style={Object.entries(spot === "strip" ? {} : spot)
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
