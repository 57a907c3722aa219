// The explorer of languages. Its data is made by languages.py. All text goes in as text nodes.
(async () => {
  const PAGE = 12, MAX_CHOICES = 100, MAX_LISTS = 12, MAX_COLUMNS = 8, FEW_COLUMNS = 4;
  const SHORT = 8;  // characters in a cell that is never wrapped
  const part = name => document.getElementById(`explorer-${name}`);
  const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
  const distinct = list => [...new Set(list)];
  const inOrder = new Intl.Collator("en", {numeric: true}).compare;
  const symbolsOf = message => message ? message.split(" ") : [];

  function element(tag, properties, ...children) {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
  }
  const button = (onclick, ...children) => element("button", {type: "button", onclick}, ...children);

  async function unpacked(text) {
    const bytes = Uint8Array.from(atob(text), character => character.charCodeAt(0));
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
    return new Response(stream).json();
  }
  const {values, conditions, side, ...rest} = await unpacked(part("data").textContent);
  const sheets = await Promise.all(rest.sheets.map(jpeg => new Promise(resolve => {
    const image = element("img", {onload: () => resolve(image), onerror: () => resolve(null)});
    image.src = `data:image/jpeg;base64,${jpeg}`;
  })));

  const choices = part("choices").elements, search = part("lookup").elements.text;
  const wanted = {};  // what the reader chose, which holds wherever another language has it too
  const filters = new Map();  // a value for each column's name
  let language;  // the one that is shown
  let subset = null;  // {text, has}: the items with one message or one word
  let found = [], page = 0, item = 0;

  // Choosing a language

  // Fills a menu, and returns the option that is chosen in it.
  function choose(name, options, {key, label, fallback}) {
    const select = choices[name], keys = options.map(key);
    const at = keys.includes(wanted[name]) ? keys.indexOf(wanted[name]) : fallback;
    const labels = options.map(label);
    if (String(labels) !== String([...select.options].map(option => option.textContent))) {
      select.replaceChildren(...labels.map(text => new Option(text)));
    }
    select.selectedIndex = at;
    select.onchange = () => {
      wanted[name] = keys[select.selectedIndex];
      showLanguage();
    };
    return options[at];
  }

  function chosenLanguage() {
    const condition = choose("condition", conditions, {key: c => c.label, label: c => c.label, fallback: 0});
    const median = Math.max(0, condition.runs.findIndex(run => run.isMedian));
    const run = choose("run", condition.runs, {key: r => r.key, label: r => r.label, fallback: median});
    let left = run.languages;
    for (const name of ["stage", "sender", "task"]) {
      const options = distinct(left.map(each => each[name]));
      if (name === "sender") options.sort(inOrder);
      const fallback = name === "stage" ? options.length - 1 : options.indexOf(left[0][name]);
      const chosen = choose(name, options, {key: o => o, label: o => o || "all in turn", fallback});
      choices[name].parentNode.hidden = options.length < 2 && (name === "stage" || !chosen);
      left = left.filter(each => each[name] === chosen);
    }
    return opened(run, left[0]);
  }

  function opened(run, stored) {
    const table = values[stored.table], messages = values[stored.messages];
    const groups = values[stored.groups] ?? messages, shown = new Map();
    for (const group of groups) shown.set(group, (shown.get(group) ?? 0) + 1);
    const columns = table.columns.map(([name, cells]) => ({name, cells: values[cells]}));
    return {
      run, stored, messages, groups, columns, shown,
      attributes: columns.slice(0, table.attributes),
      details: columns.slice(table.attributes),
      total: table.total,
      sizes: values[stored.sizes] ?? groups.map(group => shown.get(group)),
      thumbnails: sheets[run.sheet] ? values[table.thumbnails] : undefined,
      turns: stored.turns?.map(([speaker, said]) => ({speaker, said: values[said]})),
      dictionary: values[stored.dictionary],
    };
  }

  function showLanguage() {
    const before = language && meaningOf(item);
    language = chosenLanguage();
    const {run, stored, messages, total, shown} = language;
    if (!(item in messages) || meaningOf(item) !== before) {
      item = Math.max(0, messages.findIndex((_, row) => meaningOf(row) === before));
    }
    const isJoined = !stored.task && run.languages.some(each => each.task);
    part("language").textContent = [
      `${count(total, "item")} with ${count(stored.distinct ?? shown.size, "distinct message")},`,
      `from ${run.folder}/${stored.file} (${stored.stage}).`,
      messages.length < total && `The page has a fixed sample of ${count(messages.length, "item")}, and that file has them all.`,
      stored.isRounded && "Vectors are rounded here, and shared only if they are exactly equal.",
      isJoined && "A message is all of the sender's replies, task after task. Choose a task to see the dialogues.",
      stored.task && "A message is the sender's replies in this task, and the words are of these alone.",
      run.note,
    ].filter(Boolean).join(" ");
    subset = null;
    showLists();
    showWords();
    lookUp();
  }

  // Looking a meaning up

  const pairs = (columns, row) => columns.map(({name, cells}) => `${name}=${cells[row]}`).join(", ");
  const meaningOf = row => pairs(language.attributes, row) || `row ${row + 1}`;

  function showLists() {
    const lists = [...language.attributes.slice(0, MAX_LISTS), ...language.details.filter(c => c.name === "split")]
      .map(({name, cells}) => ({name, options: distinct(cells)}))
      .filter(({options}) => options.length > 1 && options.length <= MAX_CHOICES);
    for (const [name, value] of filters) {
      if (!lists.some(list => list.name === name && list.options.includes(value))) filters.delete(name);
    }
    part("attributes").replaceChildren(...lists.map(({name, options}) => {
      options.sort(inOrder);
      const select = element("select", {}, new Option("any"), ...options.map(value => new Option(value)));
      select.selectedIndex = options.indexOf(filters.get(name)) + 1;
      select.onchange = () => {
        if (select.selectedIndex) filters.set(name, options[select.selectedIndex - 1]);
        else filters.delete(name);
        subset = null;
        lookUp();
      };
      return element("label", {}, name, select);
    }));
  }

  // The text is a column's exact value, as in "shape=2", or else a part of any cell.
  function matcher(text) {
    const columns = [...language.columns, {name: "message", cells: language.messages}];
    for (const {name, cells} of columns) {
      const after = text.slice(name.length).trimStart();
      if (text.startsWith(name) && after.startsWith("=")) return row => cells[row] === after.slice(1).trim();
    }
    const lower = text.toLowerCase();
    return row => columns.some(({cells}) => cells[row].toLowerCase().includes(lower));
  }

  function lookUp() {
    const chosen = language.columns.filter(({name}) => filters.has(name));
    const matches = subset?.has ?? matcher(search.value.trim());
    found = [...language.messages.keys()]
      .filter(row => matches(row) && chosen.every(({name, cells}) => cells[row] === filters.get(name)));
    if (found.length && !found.includes(item)) item = found[0];
    page = Math.floor(Math.max(0, found.indexOf(item)) / PAGE);
    const isAll = !subset && !filters.size && !search.value;
    const [output, clear] = part("found").children;
    output.value = isAll ? count(found.length, "item")
      : `${found.length.toLocaleString("en")} of ${count(language.messages.length, "item")}${subset ? ` ${subset.text}` : ""}`;
    clear.hidden = isAll;
    showItem();
    showItems();
  }

  function showOnly(next) {
    subset = next;
    filters.clear();
    search.value = "";
    showLists();
    lookUp();
  }

  // Words

  function startsOf(word, symbols) {
    const places = word.position === null ? [...symbols.keys()] : [word.position];
    return places.filter(at => word.symbols.every((symbol, i) => symbols[at + i] === symbol));
  }

  // As `parse` in metrics/lexicon/words.py: the word that each symbol is in, and where that starts.
  function parsed(symbols) {
    const {words, order} = language.dictionary ?? {order: []};
    const read = symbols.map(() => null), told = new Set();
    for (const word of order.map(number => words[number])) {
      const start = startsOf(word, symbols).find(at => word.symbols.every((_, i) => !read[at + i]));
      if (start === undefined || word.attributes.some(attribute => told.has(attribute))) continue;
      read.fill({word, start}, start, start + word.symbols.length);
      word.attributes.forEach(attribute => told.add(attribute));
    }
    return read;
  }

  function showWord(word) {
    const where = word.position === null ? "anywhere" : `at position ${word.position + 1}`;
    const has = row => startsOf(word, symbolsOf(language.messages[row])).length > 0;
    showOnly({text: `with ${word.form} ${where}`, has});
    part("found").lastElementChild.focus();
  }

  function showWords() {
    const {dictionary, stored} = language, words = dictionary?.words ?? [];
    part("dictionary").replaceChildren(...dictionary ? [dictionary.text] : stored.task
      ? ["Its words were not looked for. A report on fewer runs has them."]
      : ["Its words were not looked for. To find them, give its file to ", element("code", {}, "gamebias dictionary"), "."]);
    fill(part("words"), ["word", "at", "stands for", "NPMI", "p", "items"], 3, words.map(word => [
      button(() => showWord(word), word.form), word.position === null ? "any" : word.position + 1, word.sense, ...word.numbers,
    ]));
    part("words").className = "few";
  }

  // One item, and the table of items

  // The symbols from `from` to `to`, piece by piece. A piece leads to the items that have it too.
  function gloss(symbols, from, to) {
    const read = parsed(symbols), pieces = [];
    for (let at = from, end; at < to; at = end) {
      const word = read[at]?.word, own = {form: symbols[at], symbols: [symbols[at]], position: at};
      end = word ? Math.min(to, read[at].start + word.symbols.length) : at + 1;
      const sense = word?.sense ?? (language.dictionary?.words.length ? "no word" : "");
      const form = element("b", {}, symbols.slice(at, end).join(" "));
      pieces.push(button(() => showWord(word ?? own), form, element("small", {}, sense)));
    }
    return pieces.length ? pieces : ["(empty)"];
  }

  function glossLines(row) {
    const symbols = symbolsOf(language.messages[row]);
    const line = (...children) => element("p", {className: "gloss"}, ...children);
    if (!language.turns) return [line(...gloss(symbols, 0, symbols.length))];
    let end = 0;
    return language.turns.map(({speaker, said}) => {
      const name = element("small", {}, speaker), start = end;
      if (speaker !== "sender") return line(name, element("b", {}, said[row] || "(empty)"));
      end += symbolsOf(said[row]).length;
      return line(name, ...gloss(symbols, start, end));
    });
  }

  function thumbnail(row) {
    const place = language.thumbnails?.[row] ?? null;
    if (place === null) return "";
    const sheet = sheets[language.run.sheet], across = sheet.width / side;
    const canvas = element("canvas", {width: side, height: side, role: "img", ariaLabel: meaningOf(row)});
    canvas.getContext("2d").drawImage(sheet, -(place % across) * side, -Math.floor(place / across) * side);
    return canvas;
  }

  function sharers(row) {
    const {groups, sizes, shown} = language, others = sizes[row] - 1;
    if (!others) return ["No other item has this message."];
    const here = shown.get(groups[row]) - 1;
    const text = `${count(others, "other item")} ${others === 1 ? "has" : "have"} this message`;
    const show = () => {
      showOnly({text: "with this message", has: other => groups[other] === groups[row]});
      part("found").lastElementChild.focus();
    };
    return [here < others ? `${text}, ${here} of them on this page. ` : `${text}. `, here ? button(show, "Show them") : ""];
  }

  function showItem() {
    part("item").replaceChildren(...found.length ? [
      thumbnail(item),
      element("p", {}, element("b", {}, meaningOf(item)), " ", element("span", {className: "quiet"}, pairs(language.details, item))),
      ...glossLines(item),
      element("p", {}, ...sharers(item)),
    ] : []);
  }

  // The last `numbers` columns are numbers.
  function fill(table, names, numbers, rows) {
    const kind = (i, content) => {
      const isLong = String(content.textContent ?? content).length > SHORT;
      return {className: i >= names.length - numbers ? "n" : isLong ? "long" : "short"};
    };
    const cell = (content, i) => {
      const made = element("td", kind(i, content), content);
      made.dataset.name = names[i];
      return made;
    };
    table.hidden = !rows.length;
    table.replaceChildren(
      element("thead", {}, element("tr", {}, ...names.map((name, i) => element("th", kind(i, name), name)))),
      element("tbody", {}, ...rows.map(cells => element("tr", {}, ...cells.map(cell)))),
    );
  }

  function showItems() {
    const {attributes, details, messages, sizes, thumbnails} = language;
    const rows = found.slice(page * PAGE, (page + 1) * PAGE), listed = attributes.slice(0, MAX_COLUMNS);
    const buttons = rows.map(row => button(() => {
      item = row;
      mark();
      showItem();
    }, messages[row] || "(empty)"));
    const mark = () => buttons.forEach((each, i) => each.ariaPressed = rows[i] === item);
    mark();
    const meaning = listed.map(({name}) => name).join(", ") + (attributes.length > listed.length ? ", …" : "");
    const names = [...thumbnails ? ["picture"] : [], meaning, ...details.map(({name}) => name), "message", "shared by"];
    fill(part("items"), names, 1, rows.map((row, i) => [
      ...thumbnails ? [thumbnail(row)] : [],
      listed.map(({cells}) => cells[row]).join(", "),
      ...details.map(({cells}) => cells[row]),
      buttons[i],
      sizes[row].toLocaleString("en"),
    ]));
    part("items").className = names.length <= FEW_COLUMNS ? "few" : "";
    const [previous, label, next] = part("pages").children, pages = Math.ceil(found.length / PAGE);
    part("pages").hidden = pages < 2;
    label.textContent = `Page ${page + 1} of ${pages}`;
    // A button that is disabled outright would lose the keyboard's focus.
    for (const [control, to] of [[previous, page - 1], [next, page + 1]]) {
      control.ariaDisabled = to < 0 || to >= pages;
      control.onclick = () => {
        page = Math.min(Math.max(to, 0), pages - 1);
        showItems();
      };
    }
  }

  search.oninput = () => {
    subset = null;
    lookUp();
  };
  part("lookup").onsubmit = event => event.preventDefault();
  part("found").lastElementChild.onclick = () => {
    showOnly(null);
    part("items").querySelector("[aria-pressed=true]").focus({preventScroll: true});
  };
  part("unavailable").hidden = true;
  if (conditions.length) {
    showLanguage();
    part("parts").hidden = false;
  }
})();
