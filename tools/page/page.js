// Lays out the blocks.
const drawers = {
  note: ({tone, text}) => element('p', `note ${tone}`, text),
  figure: ({label, unit, value}) =>
    value === null ? null : element('div', 'figure', element('b', '', show[unit](value)), label),
  table,
  steps: stepChart,
  timeline,
  flame,
};

const main = element('main');
const links = element('nav');
let holder = main;
let title = null;
for (const block of page.blocks) {
  if (block.type === 'section') {
    title = block.title;
    continue;
  }
  const drawn = drawers[block.type](block);
  if (!drawn) continue;
  if (title !== null) {
    holder = main.appendChild(element('section', '', element('h2', '', title)));
    holder.id = title.toLowerCase().replace(/\W+/g, '-');
    links.appendChild(element('a', '', title)).href = `#${holder.id}`;
    title = null;
  }
  if (block.type === 'figure' && holder.lastChild?.className !== 'figures') {
    holder.append(element('div', 'figures'));
  }
  (block.type === 'figure' ? holder.lastChild : holder).append(drawn);
}
document.title = `${page.title} - gtrace`;
document.body.append(element('header', '', element('h1', '', page.title), links), main,
    element('footer', '', `gtrace ${page.version}`), tip);
