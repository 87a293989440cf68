/** Pan and zoom. The wheel belongs to the notebook unless Ctrl is held. */
import { select } from "d3-selection";
import { type D3ZoomEvent, zoom, zoomIdentity, zoomTransform } from "d3-zoom";
import type { RefObject } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Size } from "../layout/layout";
import { type Camera, ZOOM } from "./framing";

export type Lens = ReturnType<typeof useCamera>;

export function useCamera(ref: RefObject<HTMLElement | null>, size: Size, ownsWheel: boolean) {
  const [camera, setCamera] = useState<Camera>({ x: 0, y: 0, k: 1 });
  /** Whether the reader has moved the camera or used the picture since it was framed. */
  const touched = useRef(false);
  const behaviour = useMemo(
    () =>
      zoom<HTMLElement, unknown>()
        .scaleExtent(ZOOM)
        .clickDistance(4)
        .filter((event: WheelEvent) => (event.type === "wheel" ? event.ctrlKey || event.metaKey : !event.button))
        // A mouse's notch is many times a touchpad's pinch, and d3 would zoom fourfold for it.
        .wheelDelta((event: WheelEvent) =>
          Math.max(-0.3, Math.min(0.3, -event.deltaY * (event.deltaMode ? 0.1 : 0.02))),
        )
        .on("zoom", (event: D3ZoomEvent<HTMLElement, unknown>) => {
          if (event.sourceEvent) touched.current = true;
          setCamera(event.transform);
        }),
    [],
  );
  // Left to itself d3 measures the element at each move, which lays out a picture that is about to change.
  behaviour.extent([
    [0, 0],
    [size.width, size.height],
  ]);

  useLayoutEffect(() => {
    const element = ref.current;
    if (!element) return;
    const selection = select(element).call(behaviour).on("dblclick.zoom", null);
    function onWheel(event: WheelEvent): void {
      const zooms = event.ctrlKey || event.metaKey;
      const sideways = Math.abs(event.deltaX) > Math.abs(event.deltaY);
      if (zooms || sideways || ownsWheel) event.preventDefault();
      if (zooms || !event.defaultPrevented || !element) return;
      const { k } = zoomTransform(element);
      touched.current = true;
      behaviour.translateBy(selection, -event.deltaX / k, ownsWheel ? -event.deltaY / k : 0);
    }
    element.addEventListener("wheel", onWheel, { passive: false });
    return () => {
      selection.on(".zoom", null);
      element.removeEventListener("wheel", onWheel);
    };
  }, [ref, behaviour, ownsWheel]);

  return {
    camera,
    touched,
    now: (): Camera => (ref.current ? zoomTransform(ref.current) : camera),
    move({ x, y, k }: Camera): void {
      if (ref.current) behaviour.transform(select(ref.current), zoomIdentity.translate(x, y).scale(k));
    },
    zoomBy(factor: number): void {
      touched.current = true;
      if (ref.current) behaviour.scaleBy(select(ref.current), factor);
    },
  };
}
