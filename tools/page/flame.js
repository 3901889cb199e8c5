// A flame graph, with callers above what they call. Only boxes wide enough to see are in the document.
const FLAME_ROW = 19;
const NARROWEST_BOX = 0.0008;
const FLAME_KINDS = {user: 'Your code', framework: 'Framework', runtime: 'Runtime', gpu: 'GPU work'};

// Without the runtime's frames, what they call moves up, and joins its like.
function flameTree({boxes, frames}, withRuntime) {
  const nodes = [];
  const images = [];
  for (let at = 0; at < boxes.length; at += 3) {
    const [name, home, kind] = frames[boxes[at + 1]];
    const parent = at ? images[boxes[at]] : null;
    if (kind === 'runtime' && !withRuntime) {
      images.push(parent);
      continue;
    }
    let node = parent?.byFrame.get(boxes[at + 1]);
    if (!node) {
      nodes.push(node = {name, home, kind, parent, weight: 0, byFrame: new Map()});
      parent?.byFrame.set(boxes[at + 1], node);
    }
    node.weight += boxes[at + 2];
    images.push(node);
  }
  for (const node of nodes) {
    node.children = [...node.byFrame.values()].sort((a, b) => b.weight - a.weight);
  }
  return nodes;
}

function flame(block) {
  // Launches all pass through the runtime, but a sample may well be in it.
  const runtime = element('input');
  runtime.type = 'checkbox';
  runtime.checked = !block.frames.some(([, , kind]) => kind === 'gpu');
  let nodes = flameTree(block, runtime.checked);
  let [root] = nodes;
  const amount = (weight) => `${show[block.unit](weight)} (${show.percent(100 * weight / root.weight)})`;
  const graph = element('div', 'boxes');
  const search = element('input');
  const status = element('output', 'status');
  const reset = element('button', '', 'Show all');
  let zoomed = root;

  function box(node, depth, left, width) {
    const made = element('div', `box ${node.kind}`, width > 0.015 ? node.name : '');
    made.classList.toggle('faded', search.value !== '' && !node.matches);
    made.style.cssText = `top: ${depth * FLAME_ROW}px; left: ${100 * left}%; width: ${100 * width}%`;
    if (width > 0.015) made.tabIndex = 0;
    made.node = node;
    return made;
  }

  function draw() {
    const above = [];
    for (let node = zoomed.parent; node; node = node.parent) above.unshift(node);
    const made = document.createDocumentFragment();
    above.forEach((node, depth) => made.appendChild(box(node, depth, 0, 1)).classList.add('above'));
    let rows = 0;
    for (const waiting = [[zoomed, above.length, 0]]; waiting.length;) {
      let [node, depth, left] = waiting.pop();
      made.append(box(node, depth, left, node.weight / zoomed.weight));
      rows = Math.max(rows, depth + 1);
      for (const child of node.children) {
        if (child.weight >= NARROWEST_BOX * zoomed.weight) waiting.push([child, depth + 1, left]);
        left += child.weight / zoomed.weight;
      }
    }
    graph.replaceChildren(made);
    graph.style.height = `${rows * FLAME_ROW}px`;
    reset.hidden = zoomed === root;
  }

  function zoom(node) {
    zoomed = node ?? zoomed;
    hideTip();
    draw();
  }

  // A match inside another counts once.
  function match() {
    const word = search.value.toLowerCase();
    let found = 0;
    for (const node of nodes.slice(1)) {
      node.matches = `${node.name} ${node.home ?? ''}`.toLowerCase().includes(word);
      node.covered = node.matches || node.parent.covered;
      if (node.matches && !node.parent.covered) found += node.weight;
    }
    status.textContent = word ? `Matches: ${amount(found)}` : '';
    draw();
  }

  search.addEventListener('input', match);
  runtime.addEventListener('change', () => {
    nodes = flameTree(block, runtime.checked);
    zoomed = root = nodes[0];
    match();
  });
  graph.addEventListener('mousemove', (event) => {
    const {node} = event.target;
    if (!node) return hideTip();
    const own = node.weight - sum(node.children.map((child) => child.weight));
    const itself = node.children.length && own ? [`Itself: ${amount(own)}`] : [];
    showTip(event, node.name, ...(node.home ? [node.home] : []), amount(node.weight), ...itself);
  });
  graph.addEventListener('mouseleave', hideTip);
  graph.addEventListener('click', (event) => zoom(event.target.node));
  graph.addEventListener('keydown', (event) => event.key === 'Enter' && zoom(event.target.node));
  reset.addEventListener('click', () => zoom(root));
  search.type = 'search';
  search.placeholder = search.ariaLabel = 'Search';
  draw();
  const kinds = Object.entries(FLAME_KINDS).filter(([kind]) => block.frames.some((frame) => frame[2] === kind));
  const key = element('div', 'legend hint', ...kinds.map(([kind, name]) => element('span', kind, name)));
  const scroller = element('div', 'scroller', graph);
  // A graph that does not fit opens past the runtime's start-up, which all stacks share.
  let trunk = 0;
  for (let node = root.children[0]; node?.kind === 'runtime' && node.weight > 0.8 * root.weight; trunk++) {
    [node] = node.children;
  }
  requestAnimationFrame(() => scroller.scrollTo(0, trunk * FLAME_ROW));
  const choice = element('label', 'status', runtime, ' Runtime frames');
  return element('div', 'flame', element('div', 'tools', search, choice, reset, status, key), scroller);
}
