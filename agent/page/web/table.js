// SPDX-License-Identifier: GPL-2.0
// The table of functions.

const TABLE_PAGE = 100;

const table = {
	root: element('table', HTMLTableElement),
	/** A column's title, or empty for the chosen event's own order. */
	sortBy: '',
	descending: true,
	limit: TABLE_PAGE,
};

/** Each site's count in what it calls, without its own. Recursion counts once. */
function sumCallees() {
	const counts = new Float64Array(data.sites.length), open = new Uint32Array(data.sites.length);
	const waiting = [0];
	for (let node; (node = waiting.pop()) !== undefined;) {
		if (node < 0) {
			open[data.nodeSites[~node]]--;
			continue;
		}
		if (!open[data.nodeSites[node]]++)
			counts[data.nodeSites[node]] += flame.sums.counts[node];
		waiting.push(~node, ...flame.children[node]);
	}
	sumCells(data.nodeCells, data.parents.length, view.event).counts.forEach((count, node) => {
		while (data.sites[data.nodeSites[node]][2])
			node = data.parents[node];
		counts[data.nodeSites[node]] -= count;
	});
	return counts;
}

/** @param {string} text */
const textCell = text => ({ value: text, text });

/** @param {number} share */
const shareCell = share => ({ value: share, text: percent(share) });

/** @param {number} ns */
const timeCell = ns => ({ value: ns, text: waitTime(ns) });

function profileTable() {
	const sums = data.events.map((_, event) => sumCells(data.siteCells, data.sites.length, event));
	const totals = sums.map(({ counts }) => counts.reduce(operators.add, 0));
	const seconds = data.steps.slice(view.first, view.last + 1).reduce((sum, step) => sum + step.seconds, 0);
	const callees = sumCallees(), own = sums[view.event];
	const titles = data.events.map(event => event.title);

	/** @type {(site: number, program: Operation[]) => Row['cells'][0]} */
	const metricCell = (site, program) => {
		let uncertain = false;
		const value = evaluate(program, event => {
			uncertain = uncertain || (!data.events[event].exact && sums[event].samples[site] < CERTAIN_SAMPLES);
			return sums[event].counts[site] * data.events[event].extrapolation;
		}, seconds);
		return { value, text: (uncertain && isFinite(value) ? '~' : '') + brief(value) };
	};
	/** @type {Row[]} */
	const rows = [];
	data.sites.forEach(([name, dso, inlined], site) => {
		if (!siteMatches(site) || !(sums.some(({ counts }) => counts[site]) || (dso && callees[site])))
			return;
		rows.push({ name, tone: '', cells: [
			...sums.map(({ counts }, event) => data.events[event].wait ? timeCell(counts[site]) :
				shareCell(counts[site] / totals[event])),
			shareCell(Math.min((callees[site] + own.counts[site]) / totals[view.event], 1)),
			viewsWaits() ? timeCell(callees[site] + own.counts[site]) :
				{ value: own.samples[site], text: digits(own.samples[site]) },
			...data.metrics.map(metric => metricCell(site, metric.program)),
			textCell(name + (inlined ? ' (inlined)' : '')),
			textCell(dso),
		] });
	});
	const numbers = [...titles, 'with callees', viewsWaits() ? 'time with callees' : 'samples',
		...data.metrics.map(metric => metric.title + (metric.unit ? ` (${metric.unit})` : ''))];
	return { numbers, names: ['function', 'library'], rows, usual: viewsWaits() ? titles.length : view.event };
}

/** @param {Comparison} comparison */
function comparisonTable(comparison) {
	const fields = Object.keys(comparison.rows[0] || {});
	const names = fields.slice(0, fields.indexOf('event'));
	const rate = comparison.per ? `per_${comparison.per}` : 'per_second';
	const deciding = `${comparison.per ? rate : 'percent'}:significant`;
	const rows = [...comparison.totals, ...comparison.rows].filter(row =>
		row.event === data.events[view.event].title && names.some(name => matches(String(row[name] ?? ''))));
	return {
		numbers: ['points', 'old', 'new', `old ${rate.replace('_', ' ')}`, `new ${rate.replace('_', ' ')}`],
		names,
		usual: -1,
		rows: rows.map(row => {
			/** @param {string} field */
			const number = field => Number(row[field] ?? NaN);
			const points = number('points'), isTotal = !(names[0] in row);
			return {
				name: String(row.symbol ?? ''),
				tone: !row[deciding] ? '' : points > 0 ? 'rose' : 'fell',
				cells: [
					{ value: points, text: `${points > 0 ? '+' : ''}${points.toFixed(2)}${row[deciding] ? ' *' : ''}` },
					...['old', 'new'].map(side => shareCell(number(`percent:${side}`) / 100)),
					...['old', 'new'].map(side => number(`${rate}:${side}`))
						.map(value => viewsWaits() ? timeCell(value) : { value, text: brief(value) }),
					...names.map((name, i) => textCell(isTotal && !i ? '[total]' : String(row[name] ?? ''))),
				],
			};
		}),
	};
}

/**
 * What has no value comes last, either way.
 * @param {string | number} a
 * @param {string | number} b
 */
function compareValues(a, b) {
	if (Number.isNaN(a) || Number.isNaN(b))
		return Number(Number.isNaN(a)) - Number(Number.isNaN(b));
	return (a < b ? -1 : Number(a > b)) * (table.descending ? -1 : 1);
}

/**
 * @param {Column} column
 * @param {boolean} sorted
 */
function makeHeading({ title, numeric }, sorted) {
	const heading = document.createElement('th'), button = document.createElement('button');
	heading.className = numeric ? 'number' : '';
	if (sorted)
		heading.setAttribute('aria-sort', table.descending ? 'descending' : 'ascending');
	button.textContent = title;
	button.onclick = () => {
		table.descending = sorted ? !table.descending : numeric;
		table.sortBy = title;
		drawTable();
	};
	heading.append(button);
	return heading;
}

function drawTable() {
	const { numbers, names, rows, usual } = data.comparison ? comparisonTable(data.comparison) : profileTable();
	const columns = [...numbers, ...names].map((title, i) => ({ title, numeric: i < numbers.length }));
	const sorted = table.sortBy ? columns.findIndex(column => column.title === table.sortBy) : usual;
	if (sorted >= 0)
		rows.sort((a, b) => compareValues(a.cells[sorted].value, b.cells[sorted].value));

	const headings = document.createElement('tr'), body = table.root.tBodies[0];
	headings.append(...columns.map((column, i) => makeHeading(column, i === sorted)));
	table.root.tHead?.replaceChildren(headings);
	body.replaceChildren();
	for (const row of rows.slice(0, table.limit)) {
		const line = body.insertRow();
		line.className = row.tone;
		line.onclick = () => getSelection()?.isCollapsed && searchFor(row.name);
		row.cells.forEach((cell, i) => Object.assign(line.insertCell(), {
			textContent: cell.text,
			className: columns[i].numeric ? 'number' : '',
		}));
	}
	const uncertain = rows.some(row => row.cells.slice(0, numbers.length).some(cell => cell.text[0] === '~'));
	part('rows').textContent = [
		`${Math.min(rows.length, table.limit)} of ${rows.length}`,
		data.comparison && '* exceeds sampling noise',
		uncertain && `~ marks a metric that rests on fewer than ${CERTAIN_SAMPLES} samples of an event`,
	].filter(Boolean).join('; ');
	part('more').hidden = rows.length <= table.limit;
}

part('more').onclick = () => {
	table.limit *= 4;
	drawTable();
};
