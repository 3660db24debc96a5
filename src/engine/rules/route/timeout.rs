use std::time::Duration;

use crate::engine::prelude::*;
use crate::k8s::duration;
use crate::mesh::route::{self, Route};

pub static RULE: Rule = Rule {
    spec: RuleSpec {
        id: "route/timeout",
        summary: "Every route has a timeout.",
        mode: Mode::Enforce,
        kinds: &[VIRTUAL_SERVICE, HTTP_ROUTE],
        parameters: &[
            Parameter {
                name: "max",
                of_type: ParameterType::Duration,
                default: Some(r#""1h""#),
                meaning: "The longest timeout.",
            },
            Parameter {
                name: "default",
                of_type: ParameterType::Duration,
                default: None,
                meaning: "Patched into a route that has no timeout.",
            },
        ],
        ..RuleSpec::CONTENT
    },
    explanation: r#"
Every VirtualService `http` route with destinations has `timeout`, and every HTTPRoute rule with backends has
`timeouts.request`: above zero, and at most `max`. Without one, a stalled backend holds its callers for ever.

- Zero switches the timeout off. `perTryTimeout` and `backendRequest` do not count.
- Redirects, direct responses and `delegate` entries need none. A delegate's own routes do, since their value wins
  over the root's.
- For long-lived streams, ask for an Exception.

With `default`, a missing timeout is patched in. It is not patched into a delegate, where it would be below
`backendRequest`, or into an object that a controller generates, which would undo the patch.

```yaml
http:
- timeout: 15s
  route: [{destination: {host: web}}]
```
"#,
    check: Check::Everywhere(check, AlreadyThere::Route),
};

/// The example in messages, where there is no default.
const USUAL: (Duration, &str) = (Duration::from_secs(15), "15s");

/// What holds for all routes of one object.
struct Terms<'a> {
    max: (Duration, &'a str),
    default: Option<(Duration, &'a str)>,
    is_delegate: bool,
}

fn check(scan: &Scan<'_>) {
    let (spec, is_istio) = (scan.spec(), scan.request.kind == VIRTUAL_SERVICE);
    let Some(max) = scan.settings.duration("max") else {
        return;
    };
    let terms = Terms {
        max,
        default: scan.settings.duration("default"),
        is_delegate: is_istio && virtual_service::is_delegate(spec),
    };
    for route in
        route::routes(scan.request.kind, spec).filter(|route| route.backends().next().is_some())
    {
        let timeout = route.timeout();
        match timeout.text() {
            Some(text) => check_written(scan, &terms, route, timeout, text),
            None => report_missing(scan, &terms, route, timeout),
        }
    }
}

fn check_written(
    scan: &Scan<'_>,
    terms: &Terms<'_>,
    route: Route<'_>,
    timeout: Node<'_>,
    text: &str,
) {
    let problem = match duration::parse(text) {
        None => "is not a duration",
        Some(Duration::ZERO) => "switches the timeout off",
        Some(value) if value > terms.max.0 => "is too long",
        Some(_) if terms.default_for(route) == Some(text) => return scan.saw_default(timeout),
        Some(_) => return,
    };
    let text = quoted(text);
    let name = name(route);
    let wanted = terms.wanted(scan, route);
    let platform = scan.policy.platform();
    let message = format!(
        "{text} {problem}. Give {name} one {wanted}. For a stream, ask {platform} for an \
         Exception."
    );
    scan.report(timeout, message);
}

fn report_missing(scan: &Scan<'_>, terms: &Terms<'_>, route: Route<'_>, timeout: Node<'_>) {
    let name = name(route);
    let message = format!(
        "{name} has no timeout. Add one {}.",
        terms.wanted(scan, route)
    );
    let default = terms.default_for(route);
    let default = default.map(|text| DefaultValue {
        value: text.into(),
        remedy: format!("{name} has no timeout, so it gets the default of {text}."),
    });
    scan.report_missing(timeout, message, default);
}

impl<'a> Terms<'a> {
    fn default_for(&self, route: Route<'_>) -> Option<&'a str> {
        if self.is_delegate {
            return None;
        }
        let (default, text) = self.default?;
        backend_request(route)
            .is_none_or(|(floor, _)| floor <= default)
            .then_some(text)
    }

    /// The bounds, with an example that is valid on this route.
    fn wanted(&self, scan: &Scan<'_>, route: Route<'_>) -> String {
        let usual = self.default.unwrap_or(USUAL);
        let (_, value) = backend_request(route)
            .map_or(usual, |floor| floor.max(usual))
            .min(self.max);
        let example = if scan.request.kind == HTTP_ROUTE {
            format!("timeouts: {{request: {value}}}")
        } else {
            format!("timeout: {value}")
        };
        format!("of at most {}, such as `{example}`", self.max.1)
    }
}

fn name(route: Route<'_>) -> String {
    route.name().map_or("this route".to_owned(), |name| {
        format!("route {}", quoted(name))
    })
}

fn backend_request(route: Route<'_>) -> Option<(Duration, &str)> {
    let text = route.backend_timeout().text()?;
    Some((duration::parse(text)?, text))
}
