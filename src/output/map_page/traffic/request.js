// A request as a client sends it for a URL.

const USUAL_PORTS = { http: 80, https: 443 };

/**
 * What was typed, or `null` if it is no URL of HTTP. The scheme and the port are `null` where the text leaves them open.
 * `headers` has one `name: value` on each line.
 */
export function parseRequest(typed, method = "GET", headers = "") {
  const text = typed.trim();
  const scheme = /^([a-z][a-z0-9+.-]*):\/\//i.exec(text)?.[1].toLowerCase() ?? null;
  const rest = scheme ? text.slice(scheme.length + 3) : text;
  if ((scheme && !Object.hasOwn(USUAL_PORTS, scheme)) || !URL.canParse(`http://${rest}`)) return null;
  const url = new URL(`http://${rest}`);
  const port = /^[^/?#]*:(\d+)(?:[/?#]|$)/.exec(rest)?.[1];
  const fields = headers.split("\n").flatMap((line) => {
    const [, name, value] = /^\s*([^\s:]+)\s*:(.*)$/.exec(line.trimEnd()) ?? [];
    return name ? [[name.toLowerCase(), value.trim()]] : [];
  });
  return {
    scheme,
    host: url.hostname,
    port: port ? Number(port) : (USUAL_PORTS[scheme] ?? null),
    hasPath: /[/?]/.test(rest),
    path: url.pathname,
    query: url.search.slice(1),
    method: method.trim().toUpperCase() || "GET",
    headers: new Map(fields),
  };
}

/** The request once its scheme and port are settled. */
export function sentTo(request, scheme, port) {
  return {
    ...request,
    scheme,
    port,
    authority: port === USUAL_PORTS[scheme] ? request.host : `${request.host}:${port}`,
  };
}

/** A header's value: `null` if the request has none, and `undefined` if a proxy or a token may supply it. */
export function headerOf(request, written) {
  const name = written.toLowerCase();
  const known = new Map([
    ["host", request.authority],
    [":authority", request.authority],
    [":method", request.method],
  ]);
  if (known.has(name)) return known.get(name);
  if (!request.headers || request.editedHeaders?.includes(name)) return undefined;
  if (/^(?:[@:]|x-envoy-|x-forwarded-|x-request-id$|x-b3-|trace(?:parent|state)$)/.test(name)) return undefined;
  return request.headers.get(name) ?? null;
}

/** A query parameter's value: `null` if there is none, and `undefined` if it is repeated or escaped. */
export function parameterOf(request, name) {
  const values = request.query.split("&").flatMap((pair) => {
    const [key, ...value] = pair.split("=");
    return key === name ? [value.join("=")] : [];
  });
  if (!values.length) return null;
  return values.length > 1 || /[%+]/.test(values[0]) ? undefined : values[0];
}

/** What makes a request itself one for which the page has no answer. */
export function requestDoubts({ path, query, host, method, headers }) {
  const doubts = [];
  if (/%|\/\//.test(path)) doubts.push("The path has an escape or a double slash, which a proxy may normalize.");
  if (host.endsWith(".")) doubts.push("The host ends in a dot.");
  if (method === "CONNECT" || (method === "OPTIONS" && headers.has("origin"))) {
    doubts.push("A proxy may answer a preflight or a CONNECT itself.");
  }
  if (headers.has("host")) doubts.push("A Host header is given. Put the host in the URL instead.");
  if (headers.has("authorization") || /(?:^|&)access_token=/.test(query))
    doubts.push("A RequestAuthentication may reject the request's token.");
  return doubts;
}
