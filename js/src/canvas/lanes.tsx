/** The lanes behind the picture, and their names above it. A pan changes only transforms, so nothing is repainted. */
import { LAYER_NAMES } from "../generated/theme";
import type { Layout, Size } from "../layout/layout";
import { number, textWidth } from "../layout/text";
import type { Camera } from "./framing";

interface Props {
  layout: Layout;
  camera: Camera;
  size: Size;
}

const INSET = 10;
const shifted = (x: number) => ({ transform: `translateX(${Math.round(x)}px)` });

/** Where each lane begins and ends on screen. The outer ones reach the edges. */
function spans({ layout: { lanes }, camera, size }: Props) {
  const onScreen = (x: number) => Math.max(-1, Math.min(size.width, camera.x + x * camera.k));
  return lanes.map((lane, index) => ({
    ...lane,
    left: index ? onScreen(lane.x) : -1,
    right: index === lanes.length - 1 ? size.width : onScreen(lane.x + lane.width),
    inner: onScreen(lane.inner),
  }));
}

/** Each is as wide as the screen, and lies over the one before. */
export function Lanes(props: Props) {
  return (
    <div class="lanes">
      {spans(props).map(({ layer, left }) => (
        <div key={layer} class={`lane ${layer}`} style={shifted(left)} />
      ))}
    </div>
  );
}

/** They stay at the top, and in view for as long as their lane is. */
export function LaneNames(props: Props) {
  return (
    <div class="lanes named">
      {spans(props).map(({ layer, left, right, inner, count }) => {
        const name = textWidth(LAYER_NAMES[layer], 13, true) + 16;
        const counted = name + textWidth(number(count), 12) + 7;
        const width = right - left > counted + INSET ? counted : name;
        const indent = Math.max(INSET, Math.min(inner, right - width - INSET) - left);
        return (
          <div key={layer} class={`lane ${layer}`} style={shifted(left)}>
            <span style={{ ...shifted(indent), opacity: right - left > width + INSET ? 1 : 0 }}>
              {LAYER_NAMES[layer]}
              <small style={{ opacity: width === counted ? 1 : 0 }}>{number(count)}</small>
            </span>
          </div>
        );
      })}
    </div>
  );
}
