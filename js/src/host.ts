/** What the surrounding page decides or allows: theme, size, full screen and the clipboard. */
import type { RefObject } from "preact";
import { useEffect, useLayoutEffect, useState } from "preact/hooks";

/** What a browser and a hosted notebook take of the screen's height. */
const FRAMES_CHROME = 250;
const PREFERS_DARK = "(prefers-color-scheme: dark)";

function hostIsDark(): boolean {
  const jupyter = document.body.dataset.jpThemeLight;
  if (jupyter) return jupyter === "false";
  const marks = [document.documentElement, document.body]
    .flatMap((element) => ["class", "theme", "data-theme", "data-bs-theme"].map((name) => element.getAttribute(name)))
    .join(" ");
  if (/\blight\b/.test(marks)) return false;
  return /\bdark\b|vscode-high-contrast/.test(marks) || matchMedia(PREFERS_DARK).matches;
}

export function useHostDark(): boolean {
  const [dark, setDark] = useState(hostIsDark);
  useEffect(() => {
    const update = () => setDark(hostIsDark());
    const observer = new MutationObserver(update);
    for (const element of [document.documentElement, document.body]) observer.observe(element, { attributes: true });
    const media = matchMedia(PREFERS_DARK);
    media.addEventListener("change", update);
    update(); // A frame can learn its scheme between the first render and this effect.
    return () => {
      observer.disconnect();
      media.removeEventListener("change", update);
    };
  }, []);
  return dark;
}

/** Zero until the element is on the page. While a notebook hides it, the last size stays. */
export function useSize(ref: RefObject<HTMLElement | null>): { width: number; height: number } {
  const [size, setSize] = useState({ width: 0, height: 0 });
  const measure = () => {
    const { clientWidth: width = 0, clientHeight: height = 0 } = ref.current ?? {};
    if (width && height) setSize((old) => (old.width === width && old.height === height ? old : { width, height }));
  };
  useLayoutEffect(() => {
    const observer = new ResizeObserver(measure);
    if (ref.current) observer.observe(ref.current);
    measure();
    return () => observer.disconnect();
  }, []);
  return size;
}

/** The height of what scrolls the element, such as the notebook's area. A frame that grows with its content has none. */
export function useRoom(ref: RefObject<HTMLElement | null>, isShown: boolean): number {
  const [room, setRoom] = useState(0);
  useLayoutEffect(() => {
    function measure(): void {
      let height = window.parent === window ? innerHeight : screen.availHeight - FRAMES_CHROME;
      for (let it = hostOf(ref.current); it && it !== document.body; it = it.parentElement) {
        // An output may scroll too, but is as high as its content. So the outermost counts.
        if (
          /auto|scroll/.test(getComputedStyle(it).overflowY) &&
          it.clientHeight > innerHeight / 2 &&
          it.clientHeight < innerHeight
        )
          height = it.clientHeight;
      }
      setRoom(height);
    }
    measure();
    // The host lays itself out after the window has changed.
    const later = () => setTimeout(measure, 100);
    addEventListener("resize", later);
    return () => removeEventListener("resize", later);
  }, [isShown]);
  return room;
}

const hostOf = (element: Element | null) => (element?.getRootNode() as ShadowRoot | undefined)?.host ?? null;

/** Hand a key to the page around the app, as if it had been pressed there. */
export function passToHost(event: KeyboardEvent): void {
  const { key, code, keyCode, ctrlKey, metaKey, shiftKey } = event;
  const copied = new KeyboardEvent("keydown", {
    key,
    code,
    keyCode,
    ctrlKey,
    metaKey,
    shiftKey,
    bubbles: true,
    cancelable: true,
  });
  if (hostOf(event.target as Element)?.parentElement?.dispatchEvent(copied) === false) event.preventDefault();
}

/** Where the host refuses real full screen, the `full` class covers the window instead. */
export function useFullScreen(ref: RefObject<HTMLElement | null>): [boolean, (on: boolean) => void] {
  const [full, setFull] = useState(false);
  useEffect(() => {
    const left = () => document.fullscreenElement || setFull(false);
    document.addEventListener("fullscreenchange", left);
    return () => document.removeEventListener("fullscreenchange", left);
  }, []);
  function set(on: boolean): void {
    setFull(on);
    if (on && document.fullscreenEnabled) ref.current?.requestFullscreen().catch(() => {});
    else if (!on && document.fullscreenElement) void document.exitFullscreen();
  }
  return [full, set];
}

/** Whether the text reached the clipboard. Frames and plain HTTP pages allow only the older way, if any. */
export async function copy(text: string): Promise<boolean> {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    const fill = (event: ClipboardEvent) => {
      event.clipboardData?.setData("text/plain", text);
      event.preventDefault();
      event.stopPropagation();
    };
    document.addEventListener("copy", fill, true);
    const copied = document.execCommand("copy");
    document.removeEventListener("copy", fill, true);
    return copied;
  }
}
