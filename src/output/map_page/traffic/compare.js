// Comparisons as Envoy makes them. What the page cannot tell is `MAYBE`.

export const NO = 0;
export const MAYBE = 0.5;
export const YES = 1;

export const allOf = (values) => values.reduce((least, value) => Math.min(least, value), YES);
export const anyOf = (values) => values.reduce((most, value) => Math.max(most, value), NO);
export const not = (value) => YES - value;
export const surely = (isTrue) => (isTrue ? YES : NO);

/** Whether a domain of a virtual host takes a host. */
export const takesHost = (domain, host) => (domain.startsWith("*") ? host.endsWith(domain.slice(1)) : domain === host);

const specificity = (domain) => (domain.startsWith("*") ? domain.length : Number.MAX_SAFE_INTEGER);

/** The items that take a host, the most specific first. `domainOf` gives an item's domain. */
export function byDomain(items, domainOf, host) {
  const taking = items.filter((item) => takesHost(domainOf(item), host));
  return taking.sort((a, b) => specificity(domainOf(b)) - specificity(domainOf(a)));
}

/** `text` is `null` where the request has no such part, and `undefined` where it is not known. */
export function compare(mesh, { comparison, value }, text) {
  if (text === undefined || comparison === "unknown") return MAYBE;
  if (text === null) return NO;
  switch (comparison) {
    case "exact":
      return surely(text === value);
    case "prefix":
      return surely(text.startsWith(value));
    case "suffix":
      return surely(text.endsWith(value));
    case "glob":
      return surely(globMatches(value, text));
    case "template":
      return templateMatches(value, text);
    case "regex":
      return runAutomaton(mesh.automata.get(value), text);
    default:
      return YES;
  }
}

/** `*` stands for any text. */
export function globMatches(glob, text) {
  const [first, ...others] = glob.split("*");
  if (!others.length) return glob === text;
  let position = text.startsWith(first) ? first.length : -1;
  const last = others.pop();
  for (const part of others) {
    const found = position < 0 ? -1 : text.indexOf(part, position);
    position = found < 0 ? -1 : found + part.length;
  }
  return position >= 0 && text.slice(position).endsWith(last);
}

/** A wildcard takes only the characters that a path may have unescaped. */
function templateMatches(template, path) {
  if (/[^\w/.~!$&'()+,;:@=-]/.test(path)) return MAYBE;
  const [wanted, segments] = [template.split("/"), path.split("/")];
  const wide = wanted.indexOf("{**}");
  if (wide >= 0 && segments.length >= wanted.length) segments.splice(wide, segments.length - wanted.length + 1, "{**}");
  const fits = (part, index) => (part === "{*}" ? segments[index] !== "" : part === segments[index]);
  return surely(segments.length === wanted.length && wanted.every(fits));
}

/** Follows every path through the automaton at once, so the time is linear in the text. */
function runAutomaton(states, text) {
  if (!states || /[^ -~]/.test(text)) return MAYBE;
  let current = new Set([0]);
  for (let position = 0; ; position++) {
    const edges = { start: position === 0, end: position === text.length };
    // A Set's loop also visits what is added during it.
    for (const number of current) {
      const { next = [], onlyAt } = states[number];
      if (!onlyAt || edges[onlyAt]) for (const target of next) current.add(target);
    }
    if (edges.end) return surely([...current].some((number) => states[number].isFinal));
    const byte = text.charCodeAt(position);
    const ranges = [...current].flatMap((number) => states[number].ranges ?? []);
    current = new Set(ranges.filter(([first, last]) => first <= byte && byte <= last).map(([, , target]) => target));
  }
}
