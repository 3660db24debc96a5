use std::time::Duration;

use crate::duration;
use crate::engine::rules::prelude::*;
use crate::engine::rules::read::virtual_service;

pub static RULE: Rule = Rule {
    spec: RuleSpec {
        id: "route/timeout",
        summary: "Every route has a timeout.",
        mode: Mode::Enforce,
        reach: Reach::Content,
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
    },
    explanation: r#"
Every VirtualService `http` route with destinations has `timeout`, and every HTTPRoute rule with backends has
`timeouts.request`: above zero, and at most `max`. Without one, a stalled backend holds its callers for ever.

- Zero switches the timeout off. `perTryTimeout` and `backendRequest` do not count.
- Redirects, direct responses and `delegate` entries need none. A delegate's own routes do, since their value wins
  over the root's.
- For long-lived streams, ask for an Exception.

With `default`, a missing timeout is patched in. It is not patched into a delegate, where it would be below
`backendRequest`, or into an object with a controller `ownerReference`, whose controller would see drift.

```yaml
http:
- timeout: 15s
  route: [{destination: {host: web}}]
```
"#,
    check: Check::Everywhere(check, AlreadyThere::Route),
};

fn check(scan: &Scan<'_>) {
    let spec = scan.spec();
    if scan.kind == VIRTUAL_SERVICE {
        for route in spec.each("http").filter(|route| route.get("route").has_items()) {
            check_timeout(scan, route, route.get("timeout"));
        }
    } else {
        for rule in spec.each("rules").filter(|rule| rule.get("backendRefs").has_items()) {
            check_timeout(scan, rule, rule.get("timeouts").get("request"));
        }
    }
}

fn check_timeout(scan: &Scan<'_>, route: Node<'_>, timeout: Node<'_>) {
    let Some((max, max_text)) = scan.settings.duration("max") else { return };
    let default = scan.settings.duration("default");
    let name =
        || route.peek("name").peek_text().map_or("this route".to_owned(), |name| format!("route {}", quoted(name)));
    let wanted = |floor: Option<&str>| {
        let usual = default.map_or(if max < USUAL.0 { max_text } else { USUAL.1 }, |(_, text)| text);
        let value = floor.unwrap_or(usual);
        let example = if scan.kind == VIRTUAL_SERVICE {
            format!("timeout: {value}")
        } else {
            format!("timeouts: {{request: {value}}}")
        };
        format!("of at most {max_text}, such as `{example}`")
    };
    let Some(text) = timeout.text() else {
        let floor = backend_request(route)
            .filter(|(value, _)| *value > default.map_or(USUAL.0, |(value, _)| value) && *value <= max);
        let mut message = format!("{} has no timeout. Add one {}.", name(), wanted(floor.map(|(_, text)| text)));
        if let Some(owner) = controller(scan) {
            let text = |key: &'static str| owner.peek(key).peek_text().unwrap_or_default();
            message += &format!(
                " Set it in {}, which generates this object.",
                quoted(&format!("{} {}", text("kind"), text("name")))
            );
        }
        let default = default.filter(|(value, _)| takes_default(scan, route, *value));
        let default = default
            .map(|(_, text)| (text.into(), format!("{} has no timeout, so it gets the default of {text}.", name())));
        return scan.report_with_default(timeout, message, default);
    };
    let problem = match duration::parse(text) {
        None => "is not a duration",
        Some(Duration::ZERO) => "switches the timeout off",
        Some(value) if value > max => "is too long",
        Some(value) => {
            if default.is_some_and(|(_, default)| default == text) && takes_default(scan, route, value) {
                scan.saw_default(timeout);
            }
            return;
        }
    };
    let platform = scan.policy.platform();
    scan.report(
        timeout,
        format!(
            "{} {problem}. Give {} one {}. For a stream, ask {platform} for an Exception.",
            quoted(text),
            name(),
            wanted(None)
        ),
    );
}

/// The example in messages, where there is no default.
const USUAL: (Duration, &str) = (Duration::from_secs(15), "15s");

fn takes_default(scan: &Scan<'_>, route: Node<'_>, default: Duration) -> bool {
    controller(scan).is_none()
        && !(scan.kind == VIRTUAL_SERVICE && virtual_service::is_delegate(scan.spec()))
        && backend_request(route).is_none_or(|(value, _)| value <= default)
}

fn backend_request(route: Node<'_>) -> Option<(Duration, &str)> {
    let text = route.peek("timeouts").get("backendRequest").text()?;
    Some((duration::parse(text)?, text))
}

fn controller<'a>(scan: &Scan<'a>) -> Option<Node<'a>> {
    scan.object.get("metadata").each("ownerReferences").find(|owner| owner.get("controller").is_true())
}
