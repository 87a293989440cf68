/** Facts about a view that several parts of the app need. */
import type { View } from "./generated/wire";

export const FILTERS = ["layers", "domains", "kinds", "tags", "jobs"] as const;

export const UNFILTERED: Partial<View> = { layers: [], domains: [], kinds: [], tags: [], jobs: [] };
export const EVERYTHING: Partial<View> = { ...UNFILTERED, focus: null, selected: null };
