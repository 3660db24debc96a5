//! The drift report for a terminal.

use std::collections::BTreeMap;

use super::table::table;
use crate::analysis::drift::report::{
    INFERENCE, LoopState, Mesh, ObjectState, ObjectStatus, Proxy, ProxyStatus, Replica, Report,
    Suspect, namespace_of, summary,
};
use crate::text::{counted, listed, one_line};

const MAX_ALIKE: usize = 5;

pub fn render(report: &Report) -> String {
    let mut parts = vec![
        table(
            ["LOOP", "STATUS", "APPLIED", "ATTEMPTED", "DETAIL"],
            report.loops.iter().map(loop_row),
            "",
        ),
        table(
            ["OBJECT", "STATUS", "COMMIT", "AUTHORITY", "DETAIL"],
            object_rows(&report.objects).into_iter(),
            "",
        ),
    ];
    let mut totals = vec![
        summary("objects", report.objects.iter().map(|it| it.status))
            .unwrap_or("objects: none".into()),
    ];
    if let Some(Mesh {
        replicas,
        proxies,
        suspects,
        ..
    }) = &report.mesh
    {
        let of_suspect = |it: &Suspect| [it.object.clone(), it.tenant.clone(), it.reason.clone()];
        let (others, converged) =
            proxies.split_at(proxies.partition_point(|it| it.status != ProxyStatus::Converged));
        let namespaces =
            converged.chunk_by(|a, b| namespace_of(&a.proxy) == namespace_of(&b.proxy));
        parts.extend([
            table(
                ["REPLICA", "STATUS", "PROXIES", "DETAIL"],
                replicas.iter().map(replica_row),
                "",
            ),
            table(
                ["PROXY", "STATUS", "REPLICA", "DETAIL"],
                others.iter().map(proxy_row),
                "",
            ),
            table(
                ["MAY CAUSE THE REJECTION", "TEAM", "REASON"],
                suspects.iter().map(of_suspect),
                "",
            ),
            table(
                ["NAMESPACE", "CONVERGED PROXIES", "INFERRED COMMITS"],
                namespaces.filter_map(namespace_row),
                "",
            ),
        ]);
        if !converged.is_empty() {
            parts.push(format!("{INFERENCE}\n"));
        }
        totals.push(
            summary("proxies", proxies.iter().map(|it| it.status))
                .unwrap_or("proxies: none".into()),
        );
    }
    let unknown = report
        .objects
        .iter()
        .filter(|it| it.status == ObjectStatus::Unknown)
        .count();
    let doubt = if unknown > 0 {
        format!(" Of {}, nothing can be told.", counted(unknown, "object"))
    } else {
        String::new()
    };
    let verdict = match (report.in_effect, &report.mesh) {
        (true, Some(_)) => format!("In effect.{doubt}"),
        (true, None) => format!("No drift was found.{doubt} The proxies were not asked."),
        (false, _) => report
            .obstacles
            .iter()
            .fold("Not in effect:".to_owned(), |all, it| {
                format!("{all}\n  {}", one_line(it))
            }),
    };
    parts.push(format!("{}\n{verdict}\n", totals.join("; ")));
    parts.retain(|part| !part.is_empty());
    parts.join("\n")
}

/// A revision, with a whole hash at its end cut to 12 digits.
fn shortened(revision: &str) -> &str {
    let digits = revision
        .bytes()
        .rev()
        .take_while(u8::is_ascii_hexdigit)
        .count();
    if digits < 40 {
        return revision;
    }
    revision
        .get(..revision.len() - digits + 12)
        .unwrap_or(revision)
}

fn loop_row(it: &LoopState) -> [String; 5] {
    [
        it.label.clone(),
        it.status.to_string(),
        commit(&it.applied),
        commit(&it.attempted),
        remark(&it.detail),
    ]
}

/// Mesh objects that are `unknown` for one reason share a row once they are many, so that they do
/// not bury the drift.
fn object_rows(objects: &[ObjectState]) -> Vec<[String; 5]> {
    let mut rows: Vec<[String; 5]> = Vec::new();
    let mut unknown: BTreeMap<String, Vec<&ObjectState>> = BTreeMap::new();
    for it in objects {
        if it.status == ObjectStatus::Unknown && it.version.is_some() {
            unknown.entry(remark(&it.detail)).or_default().push(it);
        } else {
            rows.push(object_row(it));
        }
    }
    for (detail, alike) in unknown {
        if alike.len() <= MAX_ALIKE {
            rows.extend(alike.into_iter().map(object_row));
        } else {
            let status: String = ObjectStatus::Unknown.to_string();
            let count: String = counted(alike.len(), "object");
            rows.push([count, status, cell(&None), cell(&None), detail]);
        }
    }
    rows
}

fn object_row(it: &ObjectState) -> [String; 5] {
    [
        it.id.to_string(),
        it.status.to_string(),
        commit(&it.commit),
        cell(&it.authority),
        remark(&it.detail),
    ]
}

fn replica_row(it: &Replica) -> [String; 4] {
    [
        it.replica.clone(),
        it.status.to_string(),
        it.proxies.to_string(),
        remark(&it.detail),
    ]
}

fn proxy_row(it: &Proxy) -> [String; 4] {
    [
        it.proxy.clone(),
        it.status.to_string(),
        cell(&it.replica),
        remark(&it.detail),
    ]
}

/// One row for all the converged proxies of a namespace.
fn namespace_row(all: &[Proxy]) -> Option<[String; 3]> {
    let first = all.first()?;
    let commits = listed(
        first
            .inferred_commits
            .as_deref()?
            .iter()
            .map(|it| shortened(it)),
    );
    let commits = format!("{commits} {}", remark(&first.detail));
    Some([
        namespace_of(&first.proxy).to_owned(),
        all.len().to_string(),
        commits,
    ])
}

fn cell(text: &Option<String>) -> String {
    text.clone().unwrap_or("-".to_owned())
}

fn commit(revision: &Option<String>) -> String {
    // An Application has a revision for each of its sources.
    let all = revision.as_deref().unwrap_or("-").split(',');
    Vec::from_iter(all.map(shortened)).join(",")
}

fn remark(text: &Option<String>) -> String {
    text.clone().unwrap_or_default()
}
