//! Kubernetes quantities, compared exactly. A float would take 8Ei and 8Ei less one byte for equal.

use super::kinds;
use super::object::{Content, Node};

/// The value in billionths, the finest that Kubernetes keeps. `None` if it is no quantity, or is
/// too fine or too large.
pub fn nanos(text: &str) -> Option<i128> {
    let (number, suffix) = text.split_at(
        text.find(|c: char| c.is_ascii_alphabetic())
            .unwrap_or(text.len()),
    );
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let digits: i128 = format!("{whole}{fraction}").parse().ok()?;
    let position = |names: &[&str]| {
        names
            .iter()
            .position(|name| *name == suffix)
            .map(|position| position as i32)
    };
    let binary: Option<i32> = position(&["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"]);
    let decimal: Option<i32> = position(&["n", "u", "m", "", "k", "M", "G", "T", "P", "E"]);
    let (twos, tens) = match (binary, decimal) {
        (Some(step), _) => (10 * step, 0),
        (_, Some(step)) => (0, 3 * step - 9),
        _ => (
            0,
            i32::from(suffix.strip_prefix(['e', 'E'])?.parse::<i8>().ok()?),
        ),
    };
    let scaled = digits.checked_mul(1 << twos)?;
    let exponent = tens + 9 - i32::try_from(fraction.len()).ok()?;
    let power = 10_i128.checked_pow(exponent.unsigned_abs())?;
    if exponent >= 0 {
        scaled.checked_mul(power)
    } else {
        (scaled % power == 0).then(|| scaled / power)
    }
}

/// Whether two values of one field are the same amount, such as `1Gi` and `1024Mi`. Other text is
/// never an amount.
pub fn is_same(a: Node<'_>, b: Node<'_>) -> bool {
    is_quantity(b) && amount(a).is_some() && amount(a) == amount(b)
}

fn amount(value: Node<'_>) -> Option<i128> {
    match value.content()? {
        Content::Text(text) => nanos(text),
        Content::Number(number) => nanos(&number.to_string()),
        _ => None,
    }
}

/// Whether Kubernetes reads this field as a quantity.
pub fn is_quantity(field: Node<'_>) -> bool {
    let Some(map) = field.parent() else {
        return false;
    };
    match (map.key(), field.key()) {
        (
            "limits" | "requests" | "hard" | "capacity" | "allocatable" | "overhead" | "podFixed",
            _,
        ) => true,
        // A VerticalPodAutoscaler's bounds.
        ("minAllowed" | "maxAllowed", _) => true,
        // A LimitRange's bounds.
        ("default" | "defaultRequest" | "max" | "min" | "maxLimitRequestRatio", _) => {
            is_below(map, "limits")
        }
        // A HorizontalPodAutoscaler's targets.
        ("target", "value" | "averageValue") => is_below(map, "metrics"),
        ("scaleUp" | "scaleDown", "tolerance") | ("resourceFieldRef", "divisor") => true,
        // A CSIStorageCapacity has these at its root.
        (_, "capacity" | "maximumVolumeSize") => map.parent().is_none(),
        (_, "sizeLimit" | "storage") => !kinds::is_map_of_text(map.key()),
        _ => false,
    }
}

fn is_below(node: Node<'_>, key: &str) -> bool {
    node.lineage().any(|above| above.key() == key)
}

/// As people write an amount of that resource, rounded up.
pub fn describe(nanos: i128, resource: &str) -> String {
    let is_bytes = resource.ends_with("memory") || resource.ends_with("storage");
    let (unit, size) = match () {
        () if is_bytes && nanos % (1_000_000_000 << 30) == 0 => ("Gi", 1_000_000_000 << 30),
        () if is_bytes => ("Mi", 1_000_000_000 << 20),
        () if nanos % 1_000_000_000 == 0 => ("", 1_000_000_000),
        () => ("m", 1_000_000),
    };
    format!("{}{unit}", nanos.unsigned_abs().div_ceil(size))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::nanos;
    use crate::k8s::{Extent, Object, list};

    /// Whether `1Gi` and `1024Mi` are the same at these dotted keys.
    fn is_amount_at(keys: &str) -> bool {
        let [a, b] = ["1Gi", "1024Mi"].map(|it| {
            keys.rsplit('.')
                .fold(json!(it), |below, key| json!({key: below}))
        });
        let [a, b] = [a.to_string(), b.to_string()];
        let [a, b] = [&a, &b].map(|json| Object::parse(json, Extent::Claimable).unwrap());
        assert!(!list::are_equal(a.root(), b.root()));
        list::are_same(a.root(), b.root())
    }

    #[test]
    fn quantity_fields_compare_by_value() {
        for keys in [
            "spec.resources.requests.storage",
            "spec.capacity.storage",
            "spec.volumes.emptyDir.sizeLimit",
            "spec.limits.max.memory",
            "spec.metrics.resource.target.averageValue",
            "spec.env.valueFrom.resourceFieldRef.divisor",
            "maximumVolumeSize",
        ] {
            assert!(is_amount_at(keys), "{keys}");
        }
    }

    #[test]
    fn other_fields_compare_as_text() {
        for keys in [
            "data.sizeLimit",
            "metadata.labels.storage",
            "spec.env.value",
            "spec.max.memory",
            "spec.capacity",
        ] {
            assert!(!is_amount_at(keys), "{keys}");
        }
    }

    #[test]
    fn spellings_of_one_value_are_equal() {
        for (a, b) in [
            ("1Gi", "1073741824"),
            ("1000m", "1"),
            ("0.5", "500m"),
            ("1e3", "1k"),
            ("1.5Ki", "1536"),
            ("1E", "1e18"),
        ] {
            assert!(nanos(a).is_some() && nanos(a) == nanos(b), "{a} {b}");
        }
    }

    #[test]
    fn near_values_differ() {
        assert_ne!(nanos("8Ei"), nanos("9223372036854775807"));
        assert_ne!(nanos("1G"), nanos("1Gi"));
    }

    #[test]
    fn other_text_is_no_quantity() {
        for text in ["", "Gi", "1GB", "1.2.3", "1e", "1e999", "one"] {
            assert_eq!(nanos(text), None, "{text}");
        }
    }
}
