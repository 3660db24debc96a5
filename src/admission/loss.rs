//! A write by which a loop lost a value to another team. It holds paths and names, and never a
//! value.

use std::fmt::{self, Display, Formatter};

use serde::{Deserialize, Serialize};

use crate::engine::{Finding, Parties, UNCLAIMED};
use crate::gitops::Attempt;
use crate::k8s::ObjectId;
use crate::text::{clipped, one_line};

const MAX_FIELDS: usize = 8;
const MAX_PATH_LENGTH: usize = 200;

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Loss {
    pub object: ObjectId,
    /// The loop, as the write's marks name it. Whoever reads the loss checks that against the loop.
    #[serde(rename = "loop")]
    pub loser: ObjectId,
    pub user: String,
    pub team: String,
    /// What the loop was attempting, where that could be read.
    #[serde(flatten)]
    pub attempt: Option<Attempt>,
    pub age_seconds: u64,
    #[serde(flatten)]
    pub lost: LostFields,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct LostFields {
    pub fields: Vec<LostField>,
    /// How many more fields were lost than are listed.
    pub omitted: usize,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct LostField {
    pub path: String,
    pub owner: String,
    pub claim: String,
}

/// What became of a loop's write.
pub enum LoopWrite {
    /// It declared values that another team's stayed in place of.
    Lost(Box<Loss>),
    /// It lost nothing, which ends any earlier loss on this object.
    Unopposed { user: String, object: ObjectId },
}

fn lost_values(findings: &[Finding]) -> impl Iterator<Item = (&Finding, &Parties)> {
    findings
        .iter()
        .filter(|it| it.is_overruled)
        .filter_map(|it| Some((it, it.conflict.as_ref()?)))
}

impl LostField {
    fn new(finding: &Finding, parties: &Parties) -> Self {
        Self {
            path: one_line(&clipped(&finding.path.to_string(), MAX_PATH_LENGTH)).into_owned(),
            owner: parties.owner.clone(),
            claim: parties.claim.clone(),
        }
    }
}

impl LostFields {
    /// The fields that the findings say were lost, or `None` if none was.
    pub fn of(findings: &[Finding]) -> Option<Self> {
        let fields: Vec<LostField> = lost_values(findings)
            .take(MAX_FIELDS)
            .map(|(finding, parties)| LostField::new(finding, parties))
            .collect();
        let omitted = lost_values(findings).count() - fields.len();
        (!fields.is_empty()).then_some(Self { fields, omitted })
    }
}

impl Display for LostFields {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let each =
            self.fields
                .iter()
                .map(|LostField { path, owner, claim }| match claim.as_str() {
                    UNCLAIMED => format!("{path} stays as {owner} declares it, by precedence"),
                    _ => format!("{path} belongs to {owner}, by claim {claim}"),
                });
        let more = (self.omitted > 0).then(|| format!("and {} more", self.omitted));
        f.write_str(&Vec::from_iter(each.chain(more)).join("; "))
    }
}

impl Loss {
    pub(super) fn new(
        object: ObjectId,
        loser: ObjectId,
        user: String,
        findings: &[Finding],
    ) -> Option<Self> {
        let team = lost_values(findings).next()?.1.writer.clone();
        Some(Self {
            object,
            loser,
            user,
            team,
            attempt: None,
            age_seconds: 0,
            lost: LostFields::of(findings)?,
        })
    }
}
