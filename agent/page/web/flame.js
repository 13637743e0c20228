// SPDX-License-Identifier: GPL-2.0
// The flame graph. Callers are at the top, so that it starts where the page does.

const FLAME_ROW = 18;
const FLAME_MIN_WIDTH = 0.5;
const FLAME_MAX_DEPTH = 800;

const flame = {
	canvas: element('flame', HTMLCanvasElement),
	sums: sumTree(),
	/** @type {{node: number, x: number, width: number, depth: number}[]} x and width are 0 to 1 */
	boxes: [],
	/** @type {number[][]} */
	children: data.parents.map(() => []),
};

/** @param {number} node */
const nodeName = node => data.sites[data.nodeSites[node]][0];

data.parents.forEach((parent, node) => node && flame.children[parent].push(node));
for (const list of flame.children)
	list.sort((a, b) => nodeName(a) < nodeName(b) ? -1 : Number(nodeName(a) > nodeName(b)));

/** @param {number} pixels */
function layOutFlame(pixels) {
	const counts = flame.sums.counts, path = [view.zoom];
	while (path[0])
		path.unshift(data.parents[path[0]]);
	const boxes = path.slice(-FLAME_MAX_DEPTH / 2).map((node, depth) => ({ node, x: 0, width: 1, depth }));
	for (let i = boxes.length - 1; i < boxes.length && boxes[i].depth < FLAME_MAX_DEPTH; i++) {
		let x = boxes[i].x;
		for (const node of flame.children[boxes[i].node]) {
			const width = counts[node] / counts[view.zoom];
			if (width * pixels >= FLAME_MIN_WIDTH)
				boxes.push({ node, x, width, depth: boxes[i].depth + 1 });
			x += width;
		}
	}
	return boxes;
}

/**
 * @param {number} node
 * @param {number} lightness
 */
function nodeColour(node, lightness) {
	const site = data.nodeSites[node], [name, dso] = data.sites[site];
	const neutral = `hsl(215 8% ${lightness > 50 ? 88 : 24}%)`;
	if (view.search)
		return node && siteMatches(site) ? `hsl(290 70% ${lightness}%)` : neutral;
	if (data.comparison) {
		const points = data.comparison.points[view.event][node] || 0;
		const depth = Math.min(Math.abs(points), 10) * (lightness > 50 ? -1 : 0.8);
		return points ? `hsl(${points > 0 ? 6 : 205} 78% ${lightness + depth}%)` : neutral;
	}
	if (!dso || name.startsWith('['))
		return neutral;
	let hash = 0;
	for (let i = 0; i < name.length; i++)
		hash = (hash * 31 + name.charCodeAt(i)) % 1009;
	return `hsl(${(dso.startsWith('[') ? 175 : 12) + hash % 36} 68% ${lightness}%)`;
}

/** The share of the samples that have a matching frame. */
function matchedShare() {
	const within = new Uint8Array(data.parents.length);
	let count = 0;
	for (let node = 1; node < within.length; node++) {
		const inherited = within[data.parents[node]];
		within[node] = inherited || Number(siteMatches(data.nodeSites[node]));
		count += within[node] && !inherited ? flame.sums.counts[node] : 0;
	}
	return count / flame.sums.counts[0];
}

function drawFlame() {
	flame.sums = sumTree();
	while (view.zoom && !flame.sums.counts[view.zoom])
		view.zoom = data.parents[view.zoom];
	flame.boxes = layOutFlame(flame.canvas.clientWidth);

	const depth = flame.boxes[flame.boxes.length - 1].depth + 1;
	const { pen, width } = beginDrawing(flame.canvas, depth * FLAME_ROW);
	const lightness = Number(themed('lightness')), ink = themed('ink');
	for (const box of flame.boxes) {
		const x = box.x * width, y = box.depth * FLAME_ROW, room = box.width * width;
		pen.fillStyle = nodeColour(box.node, lightness);
		pen.fillRect(x, y, Math.max(room - 1, FLAME_MIN_WIDTH), FLAME_ROW - 1);
		if (room < 28)
			continue;
		pen.save();
		pen.beginPath();
		pen.rect(x, y, room - 4, FLAME_ROW);
		pen.clip();
		pen.fillStyle = ink;
		pen.fillText(nodeName(box.node).slice(0, room / 3), x + 4, y + FLAME_ROW / 2);
		pen.restore();
	}
	const counts = flame.sums.counts;
	part('zoom').textContent = view.zoom ?
		`${nodeName(view.zoom)}: ${percent(counts[view.zoom] / counts[0])}` :
		`${amount(flame.sums.samples[0], counts[0])}; click to zoom`;
	part('unzoom').hidden = !view.zoom;
	part('found').textContent = view.search ? `${percent(matchedShare())} matched` : '';
}

/** @param {MouseEvent} where */
function boxAt(where) {
	const x = where.offsetX / flame.canvas.clientWidth, depth = Math.floor(where.offsetY / FLAME_ROW);
	return flame.boxes.find(box => box.depth === depth && x >= box.x && x < box.x + box.width);
}

/** @param {number} node */
function describeNode(node) {
	const [name, dso, inlined] = data.sites[data.nodeSites[node]], { samples, counts } = flame.sums;
	const lines = [name + (inlined ? ' (inlined)' : ''), dso];
	lines.push(`${percent(counts[node] / counts[0])}, ${amount(samples[node], counts[node])}`);
	if (data.comparison) {
		const points = data.comparison.points[view.event][node];
		const [before, after] = [0, 1].map(side => sumTree(side, side).counts);
		lines.push(`${percent(before[node] / before[0])} before, ${percent(after[node] / after[0])} after`);
		lines.push(points ? `${points > 0 ? '+' : ''}${points.toFixed(2)} points` : 'within sampling noise');
	}
	return lines.filter(Boolean).join('\n');
}

/** @param {number} node */
function zoomFlame(node) {
	view.zoom = node;
	drawFlame();
}

flame.canvas.addEventListener('mousemove', where => {
	const box = boxAt(where);
	showTip(where, box ? describeNode(box.node) : '');
});
flame.canvas.addEventListener('mouseleave', where => showTip(where, ''));
flame.canvas.addEventListener('click', where => zoomFlame(boxAt(where)?.node ?? view.zoom));
part('unzoom').onclick = () => zoomFlame(0);
