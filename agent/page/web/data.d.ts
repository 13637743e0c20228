// SPDX-License-Identifier: GPL-2.0
// What page.c writes into the page.

/** As at the head of a JSON report. */
interface Facts {
	board: string[];
	model: string[];
	core: string[];
	kernel: string[];
	firmware: string[];
	duration: number | null;
	start: string | null;
	end: string | null;
	span: string | null;
	notes: string[];
}

interface Step {
	/** Milliseconds on an axis that has the boots in their order. */
	start: number | null;
	end: number | null;
	/** What the board's clock said then: a date, or the time since boot. */
	from: string | null;
	to: string | null;
	seconds: number;
	reboots: number;
	lost: number;
	/** One for each lane. */
	values: (number | null)[];
}

interface Incident {
	/** On the axis of the steps. */
	at: number;
	kind: 'mark' | 'reset' | 'unclean' | 'open';
	text: string;
}

/** An operation and its arguments, which for all but a leaf are indexes of earlier ones. */
type Operation = [string, ...(number | null)[]];

/** As in a JSON diff. */
type ComparedRow = Record<string, string | number | boolean | null>;

interface Comparison {
	old: Facts;
	new: Facts;
	per: string | null;
	/** By event and node; 0 if the change is within the noise. */
	points: (number | null)[][];
	totals: ComparedRow[];
	rows: ComparedRow[];
}

/** Step, event, the variance that thinning has added to its cells, and the most that one is worth. */
type Thinning = [number, number, number, number];

interface Data {
	/** The counts of a wait are nanoseconds, and it has no samples. */
	events: { title: string, extrapolation: number, exact: boolean, wait: boolean }[];
	firstEvent: number;
	/** Function, library, and whether it is inlined. */
	sites: [string, string, boolean][];
	/** These two are by node. Node 0 is the root, and each comes after its parent. */
	parents: number[];
	nodeSites: number[];
	/** Runs of five: step, event, node or site, samples, count. A comparison's steps are its sides. */
	nodeCells: number[];
	siteCells: number[];
	nodeThinning: Thinning[];
	siteThinning: Thinning[];
	metrics: { title: string, unit: string, program: Operation[] }[];
	/** Name and unit. */
	lanes: [string, string][];
	steps: Step[];
	incidents?: Incident[];
	stepSeconds?: number;
	facts?: Facts;
	comparison?: Comparison;
}

interface Column {
	title: string;
	numeric: boolean;
}

interface Row {
	name: string;
	tone: string;
	cells: { value: string | number, text: string }[];
}
