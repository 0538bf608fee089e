// The data that report.c writes into the page. Times are RFC 3339, in the site's zone. Positions
// are metres east and south of the plan's north-western corner.

interface SiteReport {
  site: string;
  period: string;
  /** Why there are no figures, or "". */
  lack: string;
  notes: string[];
  measures: Measure[];
  /** The measure that colours the map at first. */
  measure: number;
  /** The seconds at which each place's `lengths` are cut. */
  lengthBounds: number[];
  buckets: [begin: string, end: string][];
  places: Place[];
  /** The site as one place, unless the report is about chosen cells. */
  whole: Place | null;
  floors: Floor[];
  replay?: Replay;
}

/** A column of `scoii range`. */
interface Measure {
  name: string;
  title: string;
  meaning: string;
  unit: "count" | "seconds" | "ratio";
  /** Whether it has no value where there is no visit. */
  needsVisit: boolean;
  totalScale: Shade[];
  bucketScale: Shade[];
}

interface Shade {
  from: number;
  label: string;
  colour: string;
}

/** A value for each measure, less any zeros at the end. A first value of -1 means withheld. */
type Figures = number[];

/** The other place and the count. The largest come first. */
type Flow = [place: number, count: number];

/** A cell, or a group of cells. */
interface Place {
  id: string;
  name: string;
  floor: string;
  category: string;
  passage: boolean;
  /** Whether the report has its figures. */
  wanted: boolean;
  total: Figures;
  rows: [bucket: number, ...figures: Figures][];
  lengths: number[];
  came: Flow[];
  went: Flow[];
}

interface Floor {
  name: string;
  /** From the largest. */
  shapes: Shape[];
}

interface Shape {
  name: string;
  /** -1 for a cell that is in no group. */
  place: number;
  anchor: [x: number, y: number];
  /** Free rectangles around the anchor: one level, and one along the walls. */
  rooms: [clockwiseRadians: number, length: number, breadth: number][];
  /** Each is x, y, x, y and so on. */
  rings: number[][];
}

interface Replay {
  object: string;
  /** The floor is -1 if the report lacks it. A joined step continues the line. */
  steps: [time: string, floor: number, x: number, y: number, joined: 0 | 1][];
  stays: [place: number, begin: string, end: string][];
}
