// SPDX-License-Identifier: GPL-2.0
// The heading, the controls, and the first drawing.

const MAX_NAMES = 4;

function drawAll() {
	drawTimeline();
	drawFlame();
	drawTable();
	drawMargins();
}

/** @param {string} text */
function searchFor(text) {
	element('search', HTMLInputElement).value = text;
	view.search = text.trim().toLowerCase();
	drawFlame();
	drawTable();
}

/** @param {string[]} names */
const someOf = names => names.slice(0, MAX_NAMES).join(', ') +
	(names.length > MAX_NAMES ? ` and ${names.length - MAX_NAMES} more` : '');

/** @param {Facts} facts */
function describeFacts(facts) {
	return [
		...[facts.model, facts.core, facts.kernel, facts.firmware].map(someOf),
		facts.duration && `${duration(facts.duration)} recorded`,
		facts.span,
	].filter(Boolean).join(' \u00b7 ');
}

/**
 * @param {Element | null} parent
 * @param {string} tag
 * @param {string} textContent
 */
const addText = (parent, tag, textContent) =>
	parent?.append(Object.assign(document.createElement(tag), { textContent }));

function drawHeading() {
	/** @type {[string, Facts][]} */
	const sides = data.facts ? [['', data.facts]] :
		data.comparison ? [['Old: ', data.comparison.old], ['New: ', data.comparison.new]] : [];
	const notes = sides.flatMap(([side, facts]) => facts.notes.map(note => side + note));
	const subject = data.comparison ? 'what has changed' : someOf(data.facts?.board || []);
	document.title = part('title').textContent = ['fieldprof', subject].filter(Boolean).join(': ');
	for (const [side, facts] of sides)
		addText(part('facts'), 'div', side + (describeFacts(facts) || 'imported'));
	part('notes').hidden = !notes.length;
	addText(part('notes').firstElementChild, 'span', `${counted(notes.length, 'note')} on losses, fallbacks or stacks`);
	// A reset must not hide behind a click.
	part('notes').toggleAttribute('open', timeline.incidents.some(({ isBad }) => isBad));
	for (const note of notes)
		addText(part('notes').lastElementChild, 'li', note);
}

/**
 * By how many points, 19 times in 20, thinning has moved a share of a half in the chosen steps.
 * @param {Thinning[]} thinning
 */
function margin(thinning) {
	const chosen = thinning.filter(([step, event]) => step >= view.first && step <= view.last && event === view.event);
	const variance = chosen.reduce((sum, entry) => sum + entry[2], 0);
	const grain = Math.max(0, ...chosen.map(entry => entry[3]));
	return variance && 196 * Math.sqrt(variance / 4 + grain * grain) / flame.sums.counts[0];
}

function drawMargins() {
	const stacks = margin(data.nodeThinning), own = margin(data.siteThinning);
	part('dropped').textContent = [
		data.comparison && 'Red has risen and blue has fallen, with all that it calls; grey is within sampling noise.',
		stacks && 'To save space, the stacks were thinned; ' +
			`shares that include callees have a margin of about ${stacks.toFixed(2)} points.`,
		own && `Functions' own shares have a margin of about ${own.toFixed(2)} points.`,
		!stacks && !own && 'This page dropped no call path or function.',
	].filter(Boolean).join(' ');
}

function wireControls() {
	const event = element('event', HTMLSelectElement), side = element('side', HTMLSelectElement);
	const search = element('search', HTMLInputElement);
	event.append(...data.events.map(({ title }) => new Option(title)));
	event.selectedIndex = view.event;
	event.onchange = () => {
		view.event = event.selectedIndex;
		Object.assign(table, { sortBy: '', descending: true });
		drawAll();
	};
	part('side-label').hidden = !data.comparison;
	side.onchange = () => chooseSteps(Number(side.value), Number(side.value));
	search.oninput = () => searchFor(search.value);
	onkeydown = ({ key }) => key === 'Escape' ? zoomFlame(0) : undefined;
	onresize = matchMedia('(prefers-color-scheme: dark)').onchange = drawAll;
}

drawHeading();
if (data.events.length) {
	wireControls();
	drawAll();
}
