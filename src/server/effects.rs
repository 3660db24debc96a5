//! What a review leaves behind beside its answer: in the list of losses, the metrics and the log.

use std::time::Duration;

use jiff::Timestamp;

use crate::admission::{Decision, LoopWrite, Notice, Phase};
use crate::engine::Finding;
use crate::k8s::{ObjectId, Step};

/// The parts whose length is limited: names, a change record, and the fields of a loss.
const FIXED_BYTES: usize = 4 << 10;
/// What the allocator adds to a short text.
const TEXT_BYTES: usize = 16;

pub struct Effects {
    pub phase: Phase,
    pub time: Timestamp,
    pub took: Duration,
    pub decision: Option<Decision>,
    pub loop_write: Option<LoopWrite>,
    pub notice: Option<Box<Notice>>,
    pub unread_revision: Option<UnreadRevision>,
}

/// A loop whose revision could not be read, so that its write has no commit.
pub struct UnreadRevision {
    pub source: String,
    pub error: String,
}

impl Effects {
    /// Drops what only the answer needed.
    pub fn shrink(&mut self) {
        let Some(decision) = &mut self.decision else {
            return;
        };
        decision.offers = Vec::new();
        decision.findings.shrink_to_fit();
        for finding in &mut decision.findings {
            finding.message = String::new();
            finding.remedy = None;
            finding.liftable = None;
        }
    }

    /// About how much memory it takes once it has been shrunk.
    pub fn bytes(&self) -> usize {
        let findings = self.decision.iter().flat_map(|it| &it.findings);
        let of_write: usize = match &self.loop_write {
            Some(LoopWrite::Lost(loss)) => {
                loss.user.len() + id_bytes(&loss.object) + id_bytes(&loss.loser)
            }
            Some(LoopWrite::Unopposed { user, object }) => user.len() + id_bytes(object),
            None => 0,
        };
        let of_read: usize = match &self.unread_revision {
            Some(unread) => unread.source.len() + unread.error.len(),
            None => 0,
        };
        let of_notice: usize = self.notice.as_deref().map_or(0, notice_bytes);
        FIXED_BYTES + findings.map(finding_bytes).sum::<usize>() + of_write + of_read + of_notice
    }
}

fn notice_bytes(notice: &Notice) -> usize {
    let texts = notice.lines.iter().chain([&notice.user, &notice.team]);
    let ids = notice.marked.iter().chain([&notice.object]);
    texts.map(String::len).chain(ids.map(id_bytes)).sum()
}

fn id_bytes(id: &ObjectId) -> usize {
    let kind = id.kind();
    kind.group.len() + kind.name.len() + id.namespace.len() + id.name.len()
}

fn finding_bytes(finding: &Finding) -> usize {
    let mut bytes: usize = size_of::<Finding>() + finding.path.0.capacity() * size_of::<Step>();
    for step in &finding.path.0 {
        if let Step::Key(key) = step {
            bytes += TEXT_BYTES + key.len();
        }
    }
    if let Some(parties) = &finding.conflict {
        bytes += 3 * TEXT_BYTES + parties.claim.len() + parties.owner.len() + parties.writer.len();
    }
    bytes
}
