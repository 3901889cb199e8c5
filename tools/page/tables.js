// Tables that sort and search. Only the rows on show are in the document.
const FIRST_ROWS = 12;
const MORE_ROWS = 200;

function rowsOf({columns, cells}) {
  const rows = [];
  for (let at = 0; at < cells.length; at += columns.length) {
    rows.push(cells.slice(at, at + columns.length));
  }
  return rows;
}

const isEmpty = (value) => value === null || value === '';
const wholeText = (value) => (typeof value === 'string' ? value : value?.full ?? value?.text ?? '');

function cell(value, {unit}) {
  const made = element('td', unit in show ? 'number' : unit);
  if (isEmpty(value)) return made;
  if (typeof value === 'number') made.append((show[unit] ?? show.count)(value));
  else if (value.sides) made.append(histogram(value));
  else if (value.tone) made.append(element('span', `verdict ${value.tone}`, value.text));
  else made.append(value.text ?? value);
  if (unit === 'percent') made.style.setProperty('--share', `${Math.min(value, 100)}%`);
  return made;
}

function details(row, columns) {
  const parts = columns.flatMap(({unit, index}) => {
    if (isEmpty(row[index])) return [];
    if (unit === 'histogram') return [largeHistogram(row[index])];
    return unit === 'name' ? [element('code', '', wholeText(row[index]))] : [];
  });
  const holder = element('td', '', ...parts);
  holder.colSpan = columns.length;
  return element('tr', 'details', holder);
}

function tableRow(row, columns) {
  const made = element('tr', '', ...columns.map((column) => cell(row[column.index], column)));
  if (!columns.some(({unit}) => unit === 'name' || unit === 'histogram')) return made;
  let opened = null;
  const toggle = () => {
    opened?.remove();
    opened = opened ? null : details(row, columns);
    if (opened) made.after(opened);
  };
  made.tabIndex = 0;
  made.addEventListener('click', toggle);
  made.addEventListener('keydown', (event) => event.key === 'Enter' && toggle());
  return made;
}

const collator = new Intl.Collator('en', {numeric: true});

function sortRows(rows, index, sign) {
  rows.sort(({[index]: a}, {[index]: b}) => {
    if (isEmpty(a) || isEmpty(b)) return isEmpty(a) - isEmpty(b);
    return sign * (typeof a === 'number' ? a - b : collator.compare(a.text ?? a, b.text ?? b));
  });
}

function table(block) {
  const rows = rowsOf(block);
  if (!rows.length) return null;
  const columns = block.columns.map((column, index) => ({...column, index}))
      .filter(({index}) => rows.some((row) => !isEmpty(row[index])));
  const body = element('tbody');
  const search = element('input');
  const status = element('span', 'status');
  const more = element('button', '', 'Show more');
  let limit = FIRST_ROWS;

  function draw() {
    const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
    const found = rows.filter((row) => {
      const text = words.length && row.map((value) => `${wholeText(value)} ${value?.text ?? ''}`);
      return words.every((word) => text.some((part) => part.toLowerCase().includes(word)));
    });
    body.replaceChildren(...found.slice(0, limit).map((row) => tableRow(row, columns)));
    status.textContent = `${show.count(body.children.length)} of ${show.count(found.length)} rows`;
    more.hidden = found.length <= limit;
  }

  const heads = columns.map(({title, unit, index}) => {
    if (unit === 'histogram') return element('th', unit, title);
    const head = element('th', unit in show ? 'number' : unit, element('button', '', title));
    head.addEventListener('click', () => {
      const was = head.getAttribute('aria-sort');
      const descending = was ? was === 'ascending' : unit in show;
      for (const other of heads) other.removeAttribute('aria-sort');
      head.setAttribute('aria-sort', descending ? 'descending' : 'ascending');
      sortRows(rows, index, descending ? -1 : 1);
      draw();
    });
    return head;
  });
  search.type = 'search';
  search.placeholder = search.ariaLabel = 'Search';
  search.addEventListener('input', draw);
  more.addEventListener('click', () => {
    limit += MORE_ROWS;
    draw();
  });
  draw();
  const tools = element('div', 'tools', search, status, more);
  tools.hidden = rows.length < 4;
  const grid = element('table', '', element('thead', '', element('tr', '', ...heads)), body);
  const made = element('div', 'table', tools, element('div', 'scroller', grid));
  if (rows.some((row) => row.some((value) => value?.sides?.length > 1))) {
    made.append(legend([page.first, page.second]));
  }
  return made;
}
