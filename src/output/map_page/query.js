// Reads what is typed into the search as `demarc who` and kubectl would: as an object, a field, a label or an address.

import { data, indexBy } from "./model.js";

const kindsSpelled = indexBy(data.kinds, (kind) => [...new Set(kind.spellings)]);

export const keyStep = (key) => ({ type: "key", key });

/** The kinds that a word such as `deploy`, `deployments.apps` or `Deployment.v1.apps` can mean. */
function kindsMeantBy(word) {
  const [, name, group] = /^([^.]*)(?:\.v\d\w*)?\.?(.*)$/s.exec(word.toLowerCase());
  const named = kindsSpelled(name);
  const exact = named.filter((kind) => group && kind.group === group);
  return exact.length ? exact : named.filter((kind) => !group || kind.group.startsWith(`${group}.`));
}

const withoutQuotes = (text) => text.replace(/^(['"])(.*)\1$/s, "$2");

function bracketStep(inside) {
  const filter = /^\?\(?\s*@\.?\[?(.+?)\]?\s*==\s*(.+?)\s*\)?$/s.exec(inside);
  if (filter) return { type: "where", key: withoutQuotes(filter[1]), value: withoutQuotes(filter[2]) };
  if (/^\d+$/.test(inside)) return { type: "index" };
  return inside === "*" ? { type: "any" } : keyStep(withoutQuotes(inside));
}

/** The steps of a field, written as in a denial or as JSONPath. `null` if it is neither. */
export function fieldSteps(text) {
  const path = text.replace(/^\{(.*)\}$/s, "$1").replace(/^\$/, "");
  const tokens = [...path.matchAll(/\.?\[([^\]]+)\]|\.?((?:\\\.|[^.[\]\s])+)/gy)];
  if (!tokens.length || tokens.map(([token]) => token).join("") !== path) return null;
  const steps = tokens.map(([, inside, name]) => {
    if (inside) return bracketStep(inside);
    return name === "*" ? { type: "any" } : keyStep(name.replaceAll("\\.", "."));
  });
  // The key of a label may have dots.
  const [metadata, map, ...rest] = steps;
  const isMark = metadata.key === "metadata" && ["labels", "annotations"].includes(map?.key) && rest.length > 1;
  return isMark ? [metadata, map, keyStep(rest.map((step) => step.key).join("."))] : steps;
}

/** Takes `KIND/NAME`, `KIND NAME`, `KIND NAMESPACE/NAME` or `KIND` from the start of the words. */
function takeTarget(words) {
  const [spelled, ...names] = words[0].split("/");
  const kinds = kindsMeantBy(spelled);
  if (!kinds.length) return null;
  words.shift();
  if (!names.length && /^[a-z\d][\w.:/-]*$/i.test(words[0] ?? "") && !/^(spec|metadata|data)\./.test(words[0])) {
    names.push(...words.shift().split("/"));
  }
  return { kinds, name: names.at(-1)?.toLowerCase(), namespace: names.at(-2) };
}

/** A URL, or a host with or without a port and a path. */
function addressIn(text) {
  const found = /^([a-z]+:\/\/)?([a-z\d][a-z\d.-]*?)\.?(:\d+)?([/?#]\S*)?$/i.exec(text);
  if (!found) return null;
  const [, scheme, host, port, path] = found;
  if (!scheme && !port && !host.includes(".")) return null;
  return { host: host.toLowerCase(), isUrl: Boolean(scheme), hasPort: Boolean(port), path };
}

/**
 * Every reading of the text. `target` is the objects that it names. What follows that is in `key`, and in `field` if
 * it can be a path. `value` is what follows a `=`.
 */
export function readQuery(typed) {
  let namespace;
  const text = typed
    .trim()
    .replace(/^(kubectl\s+(get|describe|edit)|demarc\s+who)\s+/, "")
    .replace(/(?:^|\s)(?:-n|--namespace)[\s=]+(\S+)/, (_, name) => {
      namespace = name;
      return "";
    })
    .replace(/(?:^|\s)(?:(?:--policy|-o|--output)[\s=]+\S+|(?:-l|--selector|-A)(?:=|(?=\s|$)))/g, " ")
    .trim();
  const words = text.split(/\s+/);
  const target = takeTarget(words);
  if (target) target.namespace ??= namespace;
  const rest = withoutQuotes(words.join(" "));
  const [, key = rest, value] = /^((?:\[[^\]]*\]|[^=[\s])+?)(?:\s*==?\s*|:\s+)(\S*)$/.exec(rest) ?? [];
  return {
    folded: text.toLowerCase(),
    target,
    key,
    value: value && withoutQuotes(value),
    field: fieldSteps(key),
    url: addressIn(text),
  };
}
