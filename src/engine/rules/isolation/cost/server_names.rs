//! SNI names that are harmless alone, but that istiod would not see repeated in a second
//! VirtualService.

use crate::engine::prelude::*;

const REASON: &str = "If another VirtualService had such a name too, other teams' proxies \
     would reject the listener.";

pub fn check(scan: &Scan<'_>) {
    let spec = scan.spec();
    for node in spec
        .each("tls")
        .flat_map(|route| route.each("match"))
        .flat_map(|one| one.each("sniHosts"))
    {
        if let Some(name) = node
            .text()
            .filter(|name| name.contains(|letter: char| letter.is_ascii_uppercase()))
        {
            scan.report(
                node,
                format!(
                    "{} has capitals. Write it in lower case. {REASON}",
                    quoted(name)
                ),
            );
        }
    }
    for one in virtual_service::matches_on(spec, "tls", |gateway| gateway == "mesh") {
        if one.each("sniHosts").count() > 1 {
            scan.report(
                one.get("sniHosts"),
                format!("this match has several names. Write one match for each. {REASON}"),
            );
        }
    }
}
