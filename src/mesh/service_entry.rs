//! How ztunnel treats a ServiceEntry.

use crate::k8s::Node;

/// The label that keeps istiod from allotting an address to the entry.
pub const ALLOTS_ADDRESS: &str = "networking.istio.io/enable-autoallocate-ip";

/// Whether ztunnel answers for the entry's hosts, and then connects to whatever they resolve to.
/// It answers only for a name that has an address, and calls an entry with endpoints at those.
pub fn is_called_by_name(entry: Node<'_>) -> bool {
    let spec = entry.peek("spec");
    let has_address = spec.peek("addresses").has_items()
        || (!matches!(spec.text_at("resolution"), "" | "NONE")
            && entry.label(ALLOTS_ADDRESS) != Some("false"));
    has_address && !spec.peek("endpoints").has_items()
}
