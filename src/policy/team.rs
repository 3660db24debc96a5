//! Teams and zones.

use std::fmt::{self, Display, Formatter};

use super::tenant::Tenant;
use crate::source::Location;

/// An index into one policy's teams.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TeamId(pub(super) usize);

/// An Authority or a Tenant.
pub struct Team {
    pub id: TeamId,
    pub name: String,
    /// Its position in `precedence`, so a lower number outranks a higher. All tenants share the
    /// last rank.
    pub rank: usize,
    pub contact: Option<String>,
    pub repository: Option<String>,
    pub tenant: Option<Tenant>,
    pub location: Location,
}

#[derive(Clone, Copy)]
pub enum Zone<'p> {
    Platform,
    Tenant(&'p Team, &'p Tenant),
    Unassigned,
}

/// The team's name and how to reach it.
impl Display for Team {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match (&self.contact, &self.repository) {
            (Some(contact), Some(repository)) => {
                write!(f, "{} ({contact}, {repository})", self.name)
            }
            (Some(one), None) | (None, Some(one)) => write!(f, "{} ({one})", self.name),
            (None, None) => f.write_str(&self.name),
        }
    }
}
