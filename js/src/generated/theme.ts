// Written by js/generate.py from lineage_widget/diagram/theme.py.

export const FONT = "Inter, -apple-system, \"Segoe UI\", Roboto, \"Helvetica Neue\", Arial, \"Liberation Sans\", sans-serif" as const;

export const MONO = "ui-monospace, Menlo, Consolas, \"DejaVu Sans Mono\", \"Liberation Mono\", monospace" as const;

export const COLOURS = {
  "page": [
    "#ffffff",
    "#14171d"
  ],
  "card": [
    "#ffffff",
    "#1e232c"
  ],
  "well": [
    "#f2f4f8",
    "#282e39"
  ],
  "border": [
    "#d3d9e3",
    "#3a4352"
  ],
  "rule": [
    "#e5e9ef",
    "#2b323d"
  ],
  "text": [
    "#1b2332",
    "#e7ebf2"
  ],
  "muted": [
    "#5f6b80",
    "#9ca8ba"
  ],
  "edge": [
    "#97a3b6",
    "#66738a"
  ],
  "accent": [
    "#2260e6",
    "#7aa7ff"
  ],
  "on-accent": [
    "#ffffff",
    "#0d1526"
  ],
  "lit": [
    "#e5edfe",
    "#243657"
  ],
  "good": [
    "#157a3c",
    "#62d28d"
  ],
  "warn": [
    "#b04f08",
    "#f3ad5a"
  ],
  "bad": [
    "#c0262d",
    "#ff8d8d"
  ],
  "tag": [
    "#b3247c",
    "#f58ccb"
  ],
  "source": [
    "#4b8577",
    "#6fb8a6"
  ],
  "bronze": [
    "#b5622a",
    "#dd9157"
  ],
  "silver": [
    "#6a7f98",
    "#a3b4ca"
  ],
  "gold": [
    "#b38600",
    "#e3bd45"
  ],
  "model": [
    "#7c56d0",
    "#ad92f2"
  ],
  "consumer": [
    "#0d84a8",
    "#55bfe0"
  ]
} as const;

export const LAYER_NAMES = {
  "source": "Source",
  "bronze": "Bronze",
  "silver": "Silver",
  "gold": "Gold",
  "model": "Model",
  "consumer": "Consumer"
} as const;

export const KIND_ICONS = {
  "table": "M3.5 2h9A1.5 1.5 0 0 1 14 3.5v9a1.5 1.5 0 0 1-1.5 1.5h-9A1.5 1.5 0 0 1 2 12.5v-9A1.5 1.5 0 0 1 3.5 2zM2 6h12M6.5 6v8",
  "view": "M1.5 8S4 3.5 8 3.5 14.5 8 14.5 8 12 12.5 8 12.5 1.5 8 1.5 8zM8 6.2a1.8 1.8 0 1 0 0 3.6 1.8 1.8 0 0 0 0-3.6z",
  "file": "M3.5 1.75h6l3.5 3.5v9H3.5zM9.25 2v3.5h3.5",
  "query": "M3.5 2h9A1.5 1.5 0 0 1 14 3.5v9a1.5 1.5 0 0 1-1.5 1.5h-9A1.5 1.5 0 0 1 2 12.5v-9A1.5 1.5 0 0 1 3.5 2zM5 6l2 2-2 2M8.5 10.5H11",
  "notebook": "M4 1.75h9.5v12.5H4zM2.25 5h3M2.25 8h3M2.25 11h3M8 5h3",
  "procedure": "M5 4.5 1.75 8 5 11.5M11 4.5 14.25 8 11 11.5M9.2 3 6.8 13",
  "job": "M8 1.75a6.25 6.25 0 1 0 0 12.5 6.25 6.25 0 0 0 0-12.5zM6.75 5.5v5l4-2.5z",
  "model-object": "M8 1.5 14 4.75v6.5L8 14.5 2 11.25v-6.5zM2.2 4.9 8 8l5.8-3.1M8 8v6.3",
  "metric": "M2 2v12h12M4.5 10.5 7.5 7l2 2L14 4",
  "dimension": "M6 10V2M6 10h8M6 10l-4 4M4.25 3.75 6 2l1.75 1.75M12.25 8.25 14 10l-1.75 1.75",
  "term": "M8 4C6.5 2.75 4 2.5 1.75 3v9.5C4 12 6.5 12.25 8 13.5c1.5-1.25 4-1.5 6.25-1V3C12 2.5 9.5 2.75 8 4zv9.5",
  "block": "M2 9h5v5H2zM9 9h5v5H9zM5.5 2h5v5h-5z",
  "business_view": "M2 5h12v8.5H2zM5.5 5V2.5h5V5M2 9h12",
  "dashboard": "M3.5 2h9A1.5 1.5 0 0 1 14 3.5v9a1.5 1.5 0 0 1-1.5 1.5h-9A1.5 1.5 0 0 1 2 12.5v-9A1.5 1.5 0 0 1 3.5 2zM5 11V8.5M8 11V5M11 11V7",
  "app": "M2 2h4.5v4.5H2zM9.5 2H14v4.5H9.5zM2 9.5h4.5V14H2zM9.5 9.5H14V14H9.5z",
  "frame": "M4.5 2h-2v12h2M11.5 2h2v12h-2M5.5 5.25h5M5.5 8h5M5.5 10.75h5",
  "ml-model": "M2 2h3v3H2zM2 11h3v3H2zM11 6.5h3v3h-3zM5 3.5l6 4M5 12.5l6-4M2 8h9",
  "chart": "M2 2v12h12M5.5 11.5V8M8.75 11.5v-7M12 11.5v-5"
} as const;

export const TRANSFORM_ICONS = {
  "direct": "M4.5 6.25h7M4.5 9.75h7",
  "renamed": "M3 8h10M9.5 4.5 13 8l-3.5 3.5",
  "derived": "M11.5 3C9.5 2.25 8.75 3.25 8.5 5l-1 6c-.25 1.75-1 2.75-3 2M5.5 6.75h5.5",
  "aggregate": "M11.75 3.5h-7.5L8.5 8l-4.25 4.5h7.5",
  "constant": "M6.75 3.5l-1 9M10.25 3.5l-1 9M4 6.25h8.5M3.5 9.75H12",
  "star": "M8 3.5v9M4.1 5.75l7.8 4.5M11.9 5.75l-7.8 4.5",
  "unknown": "M5.75 5.75a2.25 2.25 0 1 1 3.5 1.9C8.4 8.2 8 8.6 8 9.5M8 12.25v.1"
} as const;

export const MARK_ICONS = {
  "rows": "M3 4h10l-5 8.5z",
  "key": "M5 5.5a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5zM7.5 8H14v2.5M11.25 8v2",
  "group": "M8 2 14.25 5.25 8 8.5 1.75 5.25zM1.75 8.25 8 11.5l6.25-3.25M1.75 11.25 8 14.5l6.25-3.25",
  "tag": "M2.5 2.5h5l6 6-5 5-6-6zM5.5 5.5v.1",
  "down": "M5 6.75l3 3 3-3",
  "up": "M5 9.5l3-3 3 3"
} as const;
