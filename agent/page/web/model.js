// SPDX-License-Identifier: GPL-2.0
// The data, what the reader has chosen of it, and what the views have in common.
'use strict';

const CELL_NUMBERS = 5;
const CERTAIN_SAMPLES = 100;

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} kind
 */
function element(id, kind) {
	const found = document.getElementById(id);
	if (!(found instanceof kind))
		throw new Error(`the page has no ${id}`);
	return found;
}

/** @param {string} id */
const part = id => element(id, HTMLElement);

/** @type {Data} */
const data = JSON.parse(part('data').textContent || '');

const view = {
	event: data.firstEvent,
	/** The chosen steps. */
	first: data.comparison ? 1 : 0,
	last: data.comparison ? 1 : data.steps.length - 1,
	zoom: 0,
	search: '',
};

/**
 * Each node's or site's own sums in the chosen steps.
 * @param {number[]} cells
 * @param {number} size
 * @param {number} event
 */
function sumCells(cells, size, event, first = view.first, last = view.last) {
	const samples = new Float64Array(size), counts = new Float64Array(size);
	for (let i = 0; i < cells.length; i += CELL_NUMBERS) {
		if (cells[i] < first || cells[i] > last || cells[i + 1] !== event)
			continue;
		samples[cells[i + 2]] += cells[i + 3];
		counts[cells[i + 2]] += cells[i + 4];
	}
	return { samples, counts };
}

/** Each node's sums with all that it calls. */
function sumTree(first = view.first, last = view.last) {
	const sums = sumCells(data.nodeCells, data.parents.length, view.event, first, last);
	for (let node = data.parents.length - 1; node; node--) {
		sums.samples[data.parents[node]] += sums.samples[node];
		sums.counts[data.parents[node]] += sums.counts[node];
	}
	return sums;
}

/** @param {string} text */
const matches = text => text.toLowerCase().includes(view.search);

/** @param {number} site */
const siteMatches = site => matches(data.sites[site][0]) || matches(data.sites[site][1]);

/** @type {Record<string, (a: number, b: number) => number>} */
const operators = {
	negate: a => -a,
	or: (a, b) => Number(a !== 0 || b !== 0),
	xor: (a, b) => Number((a !== 0) !== (b !== 0)),
	and: (a, b) => Number(a !== 0 && b !== 0),
	less: (a, b) => Number(a < b),
	greater: (a, b) => Number(a > b),
	add: (a, b) => a + b,
	subtract: (a, b) => a - b,
	multiply: (a, b) => a * b,
	divide: (a, b) => b ? a / b : NaN,
	modulo: (a, b) => Math.trunc(a) % Math.trunc(b),
	min: Math.min,
	max: Math.max,
	ratio: (a, b) => b ? a / b : 0,
};

/**
 * @param {Operation[]} program
 * @param {(event: number) => number} count
 * @param {number} seconds
 */
function evaluate(program, count, seconds) {
	/** @type {number[]} */
	const values = [];
	for (const [name, ...given] of program) {
		const numbers = given.map(number => number ?? NaN);
		const taken = numbers.map(index => values[index]);
		if (name === 'number')
			values.push(numbers[0]);
		else if (name === 'seconds')
			values.push(seconds || NaN);
		else if (name === 'events')
			values.push(numbers.length ? numbers.map(count).reduce(operators.add) : NaN);
		else if (name === 'if')
			values.push(isNaN(taken[1]) ? NaN : taken[taken[1] ? 0 : 2]);
		else
			values.push(taken.some(isNaN) ? NaN : operators[name](taken[0], taken[1]));
	}
	return values[values.length - 1];
}

/** @param {number} share */
const percent = share => isFinite(share) ? `${(100 * share).toFixed(2)}%` : '-';

const digits = new Intl.NumberFormat('en').format;
/** @param {number} count @param {string} noun */
const counted = (count, noun) => `${digits(count)} ${noun}${count === 1 ? '' : 's'}`;
const fewDigits = new Intl.NumberFormat('en', { maximumSignificantDigits: 4 }).format;
const compact = new Intl.NumberFormat('en', { maximumSignificantDigits: 4, notation: 'compact' }).format;

/** @param {number} value */
const brief = value => !isFinite(value) ? 'n/a' : Math.abs(value) < 1e4 ? fewDigits(value) : compact(value);

/** @param {number} seconds */
function duration(seconds) {
	/** @type {[number, string][]} */
	const units = [[86400, 'd'], [3600, 'h'], [60, 'min']];
	const [size, name] = units.find(unit => seconds >= unit[0]) || [1, 's'];
	return `${Number((seconds / size).toPrecision(3))} ${name}`;
}

/** @param {number} ns */
const waitTime = ns => !isFinite(ns) ? 'n/a' : ns < 1e9 ? `${(ns / 1e6).toFixed(3)} ms` : `${(ns / 1e9).toFixed(3)} s`;

const viewsWaits = () => data.events[view.event].wait;

/** @param {number} samples @param {number} count */
const amount = (samples, count) => viewsWaits() ? waitTime(count) : counted(samples, 'sample');

/** @param {string} name */
const themed = name => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

/**
 * Clears a canvas, for drawing in CSS pixels.
 * @param {HTMLCanvasElement} canvas
 * @param {number} height
 */
function beginDrawing(canvas, height) {
	canvas.style.height = `${height}px`;
	const width = canvas.clientWidth;
	/* Browsers draw nothing on a canvas of more than about 16,000 pixels a side. */
	const scale = Math.min(devicePixelRatio, 16000 / height);
	canvas.width = width * scale;
	canvas.height = height * scale;
	const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
	pen.scale(scale, scale);
	pen.font = '12px system-ui, sans-serif';
	pen.textBaseline = 'middle';
	return { pen, width };
}

/**
 * @param {MouseEvent} where
 * @param {string} text Empty to hide it.
 */
function showTip(where, text) {
	const tip = part('tip');
	tip.textContent = text;
	tip.hidden = !text;
	tip.style.left = '0';
	tip.style.left = `${Math.max(0, Math.min(where.clientX + 14, innerWidth - tip.offsetWidth - 24))}px`;
	tip.style.top = `${Math.max(0, Math.min(where.clientY + 18, innerHeight - tip.offsetHeight - 4))}px`;
}
