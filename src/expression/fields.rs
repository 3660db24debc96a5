//! What a chain of fields, such as `request.userInfo.groups`, means for a Rule.

use cel::common::ast::{Expr, LiteralValue, operators};

const ACCESSES: [&str; 3] = [
    operators::INDEX,
    operators::OPT_INDEX,
    operators::OPT_SELECT,
];

/// The variable and the fields below it, also where they are written with `.?` or in brackets.
pub fn chain(expr: &Expr) -> Option<Vec<&str>> {
    let (mut names, mut rest): (Vec<&str>, &Expr) = (Vec::new(), expr);
    loop {
        match rest {
            Expr::Ident(name) => {
                names.push(name);
                names.reverse();
                return Some(names);
            }
            Expr::Select(select) => {
                names.push(&select.field);
                rest = &select.operand.expr;
            }
            Expr::Call(call) if ACCESSES.contains(&call.func_name.as_str()) => {
                let Expr::Literal(LiteralValue::String(field)) = &call.args.get(1)?.expr else {
                    return None;
                };
                names.push(field.inner());
                rest = &call.args.first()?.expr;
            }
            _ => return None,
        }
    }
}

/// Whether the value holds the writer. All of `request` does, wherever it is passed on to.
pub fn holds_writer(chain: &[&str]) -> bool {
    matches!(chain, ["request"] | ["request", "userInfo", ..])
}

/// Whether the value takes the Namespace itself. Its name comes with the request.
pub fn needs_namespace(chain: &[&str]) -> bool {
    matches!(chain, ["namespaceObject", rest @ ..] if rest != ["metadata", "name"])
}

/// Whether the API server gives a policy this field, and demarc gives a Rule none.
pub fn is_withheld(chain: &[&str]) -> bool {
    match chain {
        ["request", "options", field, ..] => !matches!(*field, "kind" | "apiVersion"),
        ["request", "dryRun" | "uid", ..]
        | ["request", "userInfo", "uid" | "extra", ..]
        | ["object" | "oldObject", "metadata", "managedFields", ..] => true,
        _ => false,
    }
}

pub fn is_type(chain: &[&str]) -> bool {
    matches!(
        chain,
        ["google", "protobuf", "Duration" | "Timestamp"] | ["net", "IP" | "CIDR"]
    )
}
