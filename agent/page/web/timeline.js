// SPDX-License-Identifier: GPL-2.0
// The timeline: a lane for each thing that was measured, with marks, resets, reboots, gaps and losses.

const LANE_HEIGHT = 34;
const LANE_MARGIN = 170;
const MARKS_HEIGHT = 14;
const AXIS_HEIGHT = 20;
/** Of marks and resets, in a tip or below the chart. */
const MAX_INCIDENTS_NAMED = 8;
const MIN_GAP_MS = 1000;
/** No step or gap takes more of the width than this, however long it is. */
const MAX_STEP_SHARE = 0.02;
/** These are shown even if they stayed at 0. */
const MAIN_LANES = ['load', 'clock', 'temperature'];

function makeLanes() {
	const lanes = data.lanes.map(([name, unit], i) =>
		({ name, unit, values: data.steps.map(step => step.values[i] ?? NaN) }));
	const rates = data.steps.map(() => 0);
	for (let i = 0; i < data.siteCells.length; i += CELL_NUMBERS)
		if (data.siteCells[i + 1] === view.event)
			rates[data.siteCells[i]] += data.siteCells[i + 4] / data.steps[data.siteCells[i]].seconds;
	const [unit, divisor] = viewsWaits() ? ['ms/s', 1e6] : ['/s', 1];
	lanes.unshift({ name: data.events[view.event].title, unit, values: rates.map(rate => rate / divisor) });
	return lanes.filter(lane => lane.values.some(value =>
		isFinite(value) && (value || MAIN_LANES.includes(lane.name))));
}

/** Where each step lies, from 0 to 1, and the milliseconds that are missing before and within it. */
function layOutSteps() {
	const lengths = data.steps.map(step => Math.max((step.end ?? 0) - (step.start ?? 0), 1));
	const all = lengths.reduce(operators.add, 0);
	const widest = Math.max(all * MAX_STEP_SHARE, all / lengths.length);
	let x = 0, reached = Infinity;
	const places = data.steps.map((step, i) => {
		const before = (step.start ?? 0) - reached, within = lengths[i] - step.seconds * 1000;
		const gap = before >= MIN_GAP_MS ? before : 0, from = x;
		const left = x += gap && Math.min(Math.max(gap, all / 300), widest);
		x += Math.min(Math.max(lengths[i], all / 1000), widest);
		reached = step.end === null ? Infinity : Math.max(step.end, isFinite(reached) ? reached : 0);
		return { from, left, right: x, gap, within: within >= MIN_GAP_MS ? within : 0 };
	});
	return places.map(place => ({ ...place, from: place.from / x, left: place.left / x, right: place.right / x }));
}

/** Each goes to the last step that begins before it, and lies at `share` of that step's width. */
function placeIncidents() {
	return (data.incidents ?? []).map(incident => {
		const step = data.steps.reduce((found, { start }, i) => start !== null && start < incident.at ? i : found, 0);
		const start = data.steps[step]?.start ?? 0, end = data.steps[step]?.end ?? 0;
		const isBad = incident.kind === 'reset' || incident.kind === 'unclean';
		return { ...incident, step, isBad, share: Math.min(Math.max((incident.at - start) / (end - start || 1), 0), 1) };
	});
}

const timeline = {
	canvas: element('timeline', HTMLCanvasElement),
	places: layOutSteps(),
	incidents: placeIncidents(),
	/** @type {ReturnType<makeLanes>} */
	lanes: [],
	/** The step at which a drag began, or the keys did. */
	anchor: -1,
	dragging: false,
};

/** @param {string | null} time */
function timeText(time) {
	const step = data.stepSeconds || 1;
	if (time === null)
		return 'no date';
	if (!time.endsWith('Z'))
		return step < 1 ? time : time.slice(0, -2);
	return time.slice(0, step < 1 ? 21 : step < 60 ? 19 : 16).replace('T', ' ');
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {(place: number) => number} x
 */
function drawLanes(pen, x) {
	timeline.lanes.forEach(({ name, unit, values }, lane) => {
		const known = values.filter(isFinite), floor = MARKS_HEIGHT + (lane + 1) * LANE_HEIGHT;
		const low = Math.min(0, ...known), high = Math.max(...known);
		pen.fillStyle = themed('rule');
		pen.fillRect(0, floor - 1, x(1), 1);
		pen.fillStyle = themed('ink');
		pen.fillText(name, 0, floor - 24, LANE_MARGIN - 8);
		pen.fillStyle = themed('faint');
		pen.fillText(`${brief(Math.min(...known))} to ${brief(high)} ${unit}`, 0, floor - 10, LANE_MARGIN - 8);
		pen.fillStyle = themed('accent');
		timeline.places.forEach(({ left, right }, step) => {
			const height = Math.max((LANE_HEIGHT - 6) * (values[step] - low) / (high - low || 1), 1);
			pen.globalAlpha = step >= view.first && step <= view.last ? 0.85 : 0.22;
			pen.fillRect(x(left), floor - 1 - height, Math.max(x(right) - x(left), 1), height);
		});
		pen.globalAlpha = 1;
	});
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {(place: number) => number} x
 * @param {number} bottom
 */
function drawMarks(pen, x, bottom) {
	let labelled = -Infinity;
	timeline.places.forEach(({ from, left, right, within }, i) => {
		const step = data.steps[i], label = timeText(step.from), room = pen.measureText(label).width;
		pen.fillStyle = themed('gap');
		pen.globalAlpha = 0.35;
		pen.fillRect(x(from), 0, x(left) - x(from), bottom);
		pen.fillRect(x(left), 0, within ? Math.max(x(right) - x(left), 3) : 0, MARKS_HEIGHT - 2);
		pen.globalAlpha = 1;
		pen.fillStyle = themed('ink');
		pen.fillRect(x(left) - 1, 0, step.reboots ? 2 : 0, bottom);
		pen.fillStyle = themed('bad');
		pen.fillRect(x(left), 3, step.lost ? Math.max(x(right) - x(left), 4) : 0, 6);
		if (x(left) < labelled + 24 || x(left) + room > x(1))
			return;
		pen.fillStyle = themed('faint');
		pen.fillRect(x(left), bottom, 1, 4);
		pen.fillText(label, x(left), bottom + 12);
		labelled = x(left) + room;
	});
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {(place: number) => number} x
 * @param {number} bottom
 */
function drawIncidents(pen, x, bottom) {
	for (const { step, share, kind, isBad } of timeline.incidents) {
		const { left, right } = timeline.places[step];
		const at = Math.min(x(left + share * (right - left)), x(1) - 1);
		pen.fillStyle = themed(isBad ? 'bad' : kind === 'mark' ? 'ink' : 'gap');
		pen.fillRect(at, 0, 1, isBad ? bottom : 0);
		pen.beginPath();
		pen.moveTo(at - 4.5, 0);
		pen.lineTo(at + 5.5, 0);
		pen.lineTo(at + 0.5, MARKS_HEIGHT - 3);
		pen.fill();
	}
}

/**
 * @param {number} first
 * @param {number} last
 */
function nameIncidents(first, last) {
	const texts = timeline.incidents.filter(({ step }) => step >= first && step <= last).map(({ text }) => text);
	const earlier = texts.length - MAX_INCIDENTS_NAMED;
	return earlier > 0 ? [`${earlier} earlier ones`, ...texts.slice(earlier)] : texts;
}

function drawTimeline() {
	part('time').hidden = data.steps.length < 2;
	if (part('time').hidden)
		return;
	timeline.lanes = makeLanes();
	const bottom = MARKS_HEIGHT + timeline.lanes.length * LANE_HEIGHT;
	const { pen, width } = beginDrawing(timeline.canvas, bottom + AXIS_HEIGHT);
	/** @param {number} place */
	const x = place => Math.round(LANE_MARGIN + place * (width - LANE_MARGIN));
	drawLanes(pen, x);
	drawMarks(pen, x, bottom);
	drawIncidents(pen, x, bottom);

	const steps = data.steps.slice(view.first, view.last + 1), whole = steps.length === data.steps.length;
	const gaps = timeline.places.slice(view.first, view.last + 1).filter(place => place.gap || place.within);
	const last = steps.reduce((latest, step) => (step.end ?? 0) > (latest.end ?? 0) ? step : latest);
	const zone = [steps[0].from, last.to].some(time => time?.endsWith('Z')) ? ' UTC' : '';
	part('span').textContent = `${timeText(steps[0].from)} to ${timeText(last.to)}${zone}${whole ? '; drag to narrow' : ''}`;
	part('whole').hidden = whole;
	const incidents = nameIncidents(view.first, view.last).join('; ');
	part('marks').textContent =
		(incidents && `Marks and ends (triangles): ${incidents}. `) +
		`Reboots (lines): ${steps.reduce((sum, step) => sum + step.reboots, 0)}. ` +
		`Gaps (grey): ${gaps.length}. ` +
		`Lost samples (red): ${digits(steps.reduce((sum, step) => sum + step.lost, 0))}. ` +
		`Steps are ${duration(data.stepSeconds || 0)}, or a window if that is longer; long steps and gaps are drawn narrower.`;
}

/** @param {MouseEvent} where */
function stepAt(where) {
	const place = (where.offsetX - LANE_MARGIN) / (timeline.canvas.clientWidth - LANE_MARGIN);
	const step = timeline.places.findIndex(({ right }) => place < right);
	return step < 0 ? data.steps.length - 1 : step;
}

/** @param {number} index */
function describeStep(index) {
	const step = data.steps[index], { gap, within } = timeline.places[index];
	return [
		`${timeText(step.from)} to ${timeText(step.to)}`,
		...timeline.lanes.map(({ name, unit, values }) => `${name} ${brief(values[index])} ${unit}`),
		step.reboots && `reboots: ${step.reboots}`,
		gap && `after a gap of ${duration(gap / 1000)}`,
		within && `${duration(within / 1000)} are missing`,
		step.lost && `${counted(step.lost, 'sample')} lost`,
		...nameIncidents(index, index),
	].filter(Boolean).join('\n');
}

/**
 * @param {number} from
 * @param {number} to
 */
function chooseSteps(from, to) {
	const first = Math.min(from, to), last = Math.max(from, to);
	if (first === view.first && last === view.last)
		return;
	Object.assign(view, { first, last });
	drawAll();
}

timeline.canvas.addEventListener('pointerdown', where => {
	timeline.canvas.setPointerCapture(where.pointerId);
	timeline.dragging = true;
	timeline.anchor = stepAt(where);
	chooseSteps(timeline.anchor, timeline.anchor);
});
timeline.canvas.addEventListener('pointermove', where => {
	if (timeline.dragging)
		chooseSteps(timeline.anchor, stepAt(where));
	showTip(where, describeStep(stepAt(where)));
});
timeline.canvas.addEventListener('lostpointercapture', () => {
	timeline.dragging = false;
});
timeline.canvas.addEventListener('pointerleave', where => showTip(where, ''));
timeline.canvas.addEventListener('keydown', ({ key, shiftKey }) => {
	const move = Number(key === 'ArrowRight') - Number(key === 'ArrowLeft');
	const from = timeline.anchor < 0 ? -1 : timeline.anchor === view.first ? view.last : view.first;
	const to = Math.min(Math.max(from + move, 0), data.steps.length - 1);
	if (!move)
		return;
	if (!shiftKey || timeline.anchor < 0)
		timeline.anchor = to;
	chooseSteps(timeline.anchor, to);
});
part('whole').onclick = () => {
	timeline.anchor = -1;
	chooseSteps(0, data.steps.length - 1);
};
