//! A traffic policy of a DestinationRule, or its settings for one port.

use super::values::{self, MAX_HEADER_BYTES};
use crate::engine::prelude::*;

const MAX_RING_SIZE: f64 = 8_388_608.0;
const MAX_TABLE_SIZE: f64 = 5_000_011.0;
const MAX_SNI_BYTES: usize = 255;

pub fn check(scan: &Scan<'_>, settings: Node<'_>) {
    let balancer = settings.get("loadBalancer");
    let outliers = settings.get("outlierDetection");
    check_hash(scan, balancer.get("consistentHash"));
    let sni = settings.get("tls").get("sni");
    values::max_bytes(scan, sni, sni.text(), MAX_SNI_BYTES);
    if let Some(text) = sni.text().filter(|text| text.contains('\0')) {
        values::report(
            scan,
            sni,
            &format!("{} holds a NUL. Remove it.", quoted(text)),
        );
    }
    let tcp = settings.get("connectionPool").get("tcp");
    values::positive_duration(scan, tcp.get("connectTimeout"));
    values::non_negative_duration(scan, tcp.get("idleTimeout"));
    values::non_negative_duration(scan, settings.get("retryBudget").get("budgetInterval"));
    values::positive_duration(scan, outliers.get("interval"));
    values::positive_duration(scan, outliers.get("baseEjectionTime"));
    for percentage in [
        balancer.get("warmup").get("minimumPercent"),
        settings.get("retryBudget").get("percent"),
    ] {
        values::within(scan, percentage, 0.0..=100.0);
    }
}

fn check_hash(scan: &Scan<'_>, hash: Node<'_>) {
    let header = hash.get("httpHeaderName");
    let parameter = hash.get("httpQueryParameterName");
    let cookie = hash.get("httpCookie");
    values::header_name(scan, header, header.text());
    values::name(scan, parameter, parameter.text(), "query parameter");
    if cookie.exists() {
        values::name(
            scan,
            cookie.get("name"),
            cookie.get("name").text().or(Some("")),
            "cookie",
        );
    }
    values::non_negative_duration(scan, cookie.get("ttl"));
    for attribute in cookie.each("attributes") {
        values::name(
            scan,
            attribute.get("name"),
            attribute.get("name").text().or(Some("")),
            "attribute",
        );
        for node in [attribute.get("name"), attribute.get("value")] {
            values::single_line(scan, node, node.text());
            values::max_bytes(scan, node, node.text(), MAX_HEADER_BYTES);
        }
    }
    for size in destination_rule::ring_sizes(hash) {
        values::within(scan, size, 0.0..=MAX_RING_SIZE);
    }
    let table = hash.get("maglev").get("tableSize");
    if let Some(size) = table
        .number()
        .filter(|size| *size != 0.0 && !(*size <= MAX_TABLE_SIZE && is_prime(*size as u32)))
    {
        values::report(
            scan,
            table,
            &format!(
                "{size} is not a prime of at most {MAX_TABLE_SIZE}. Write one, such as 65537."
            ),
        );
    }
}

fn is_prime(number: u32) -> bool {
    number >= 2 && (2..=number.isqrt()).all(|divisor| !number.is_multiple_of(divisor))
}
