//! Checks a parsed expression's names, and wraps its operands in calls that meter them.

use cel::common::ast::{
    CallExpr, ComprehensionExpr, EntryExpr, Expr, IdedExpr, LiteralValue, operators,
};

use super::functions::{LIBRARY, MATCHES, PRODUCTS, WEIGH, WEIGH_RANGE, WEIGH_SEARCHED};
use super::pattern::Pattern;
use super::values::NAMES;
use crate::text::{listed, quoted};

const TYPES: [&str; 10] = [
    "bool",
    "bytes",
    "double",
    "int",
    "list",
    "map",
    "null_type",
    "string",
    "type",
    "uint",
];

/// The functions whose work does not depend on the size of their operands.
const CHEAP: [&str; 9] = [
    operators::CONDITIONAL,
    operators::LOGICAL_AND,
    operators::LOGICAL_OR,
    operators::LOGICAL_NOT,
    operators::NOT_STRICTLY_FALSE,
    "hasValue",
    "or",
    "orValue",
    "dyn",
];

/// The operators that copy what they return.
const OPTIONAL_ACCESS: [&str; 2] = [operators::OPT_INDEX, operators::OPT_SELECT];

/// The interpreter calls itself for each level. A chain such as `a + b + c` has one for each
/// operator.
const MAX_DEPTH: usize = 64;

/// Checks and meters the tree in place, and returns whether it reads `request.userInfo`.
pub fn prepare(tree: &mut IdedExpr, patterns: &mut Vec<Pattern>) -> Result<bool, String> {
    let mut preparer = Preparer {
        patterns,
        bound: Vec::new(),
        accumulators: Vec::new(),
        steps: 0,
        depth: 0,
        reads_writer: false,
    };
    preparer.visit(tree)?;
    Ok(preparer.reads_writer)
}

struct Preparer<'a> {
    patterns: &'a mut Vec<Pattern>,
    /// The variables of the loops around the current node.
    bound: Vec<String>,
    accumulators: Vec<String>,
    /// The number of nodes visited so far.
    steps: usize,
    depth: usize,
    reads_writer: bool,
}

impl Preparer<'_> {
    fn visit(&mut self, tree: &mut IdedExpr) -> Result<(), String> {
        (self.steps, self.depth) = (self.steps + 1, self.depth + 1);
        if self.depth > MAX_DEPTH {
            return Err(format!("an expression nests at most {MAX_DEPTH} deep"));
        }
        self.reads_writer |= is_writer(&tree.expr);
        match &mut tree.expr {
            Expr::Literal(_) => {}
            Expr::Ident(name) if self.is_known(name) => {}
            Expr::Ident(name) => {
                return Err(format!(
                    "unknown variable {}. A Rule sees {}.",
                    quoted(name),
                    listed(NAMES)
                ));
            }
            Expr::Select(select) => self.visit(&mut select.operand)?,
            Expr::List(list) => list
                .elements
                .iter_mut()
                .try_for_each(|element| self.visit_operand(element))?,
            Expr::Map(map) => {
                for entry in &mut map.entries {
                    if let EntryExpr::MapEntry(entry) = &mut entry.expr {
                        self.visit_operand(&mut entry.key)?;
                        self.visit_operand(&mut entry.value)?;
                    }
                }
            }
            Expr::Comprehension(comprehension) => self.visit_loop(comprehension)?,
            Expr::Call(call) => {
                self.visit_call(call)?;
                if OPTIONAL_ACCESS.contains(&call.func_name.as_str()) {
                    wrap(tree, WEIGH, None);
                }
            }
            Expr::Struct(_) | Expr::Unspecified => {
                return Err("a Rule cannot construct a message".to_owned());
            }
        }
        self.depth -= 1;
        Ok(())
    }

    fn is_known(&self, name: &String) -> bool {
        self.bound.contains(name)
            || self.accumulators.contains(name)
            || [&NAMES[..], &TYPES].concat().contains(&name.as_str())
    }

    /// A loop's result grows in place, by entries that are charged for as they come.
    fn visit_operand(&mut self, operand: &mut IdedExpr) -> Result<(), String> {
        self.visit(operand)?;
        match &operand.expr {
            Expr::List(_) | Expr::Map(_) => {}
            Expr::Ident(name) if self.accumulators.contains(name) => {}
            _ => wrap(operand, WEIGH, None),
        }
        Ok(())
    }

    fn visit_loop(&mut self, it: &mut ComprehensionExpr) -> Result<(), String> {
        self.visit(&mut it.iter_range)?;
        self.visit_operand(&mut it.accu_init)?;
        let (outer, before) = (self.bound.len(), self.steps);
        self.bound.extend(
            [it.iter_var.clone()]
                .into_iter()
                .chain(it.iter_var2.clone()),
        );
        // `optMap` binds its variable as an accumulator, in a loop over nothing.
        let is_grown = it.accu_var.starts_with('@') || it.accu_var.starts_with("__");
        if is_grown {
            &mut self.accumulators
        } else {
            &mut self.bound
        }
        .push(it.accu_var.clone());
        [&mut it.loop_cond, &mut it.loop_step, &mut it.result]
            .into_iter()
            .try_for_each(|part| self.visit(part))?;
        self.bound.truncate(outer);
        wrap(&mut it.iter_range, WEIGH_RANGE, Some(self.steps - before));
        Ok(())
    }

    fn visit_call(&mut self, call: &mut CallExpr) -> Result<(), String> {
        // In `sets.contains(a, b)`, `sets` is part of the name.
        if let Some(Expr::Ident(prefix)) = call.target.as_ref().map(|target| &target.expr)
            && !self.is_known(prefix)
            && LIBRARY
                .function(&format!("{prefix}.{}", call.func_name))
                .is_some()
        {
            (call.func_name, call.target) = (format!("{prefix}.{}", call.func_name), None);
        }
        if call.func_name == "matches" {
            self.compile_pattern(call)?;
        } else {
            check_declared(call)?;
        }
        let name = call.func_name.as_str();
        let is_access = name == operators::INDEX || OPTIONAL_ACCESS.contains(&name);
        let is_metered_elsewhere =
            CHEAP.contains(&name) || PRODUCTS.contains(&name) || name == MATCHES;
        for (position, operand) in call
            .target
            .iter_mut()
            .map(|it| &mut **it)
            .chain(&mut call.args)
            .enumerate()
        {
            let is_field_name = name == operators::OPT_SELECT;
            if is_metered_elsewhere || (is_access && (position == 0 || is_field_name)) {
                self.visit(operand)?;
            } else if name == operators::IN && position == 1 {
                self.visit(operand)?;
                wrap(operand, WEIGH_SEARCHED, None);
            } else {
                self.visit_operand(operand)?;
            }
        }
        if PRODUCTS.contains(&name) {
            call.args
                .splice(0..0, call.target.take().map(|target| *target));
            call.func_name.insert(0, '@');
        }
        Ok(())
    }

    fn compile_pattern(&mut self, call: &mut CallExpr) -> Result<(), String> {
        call.args
            .splice(0..0, call.target.take().map(|target| *target));
        let [_, IdedExpr { expr: pattern, .. }] = call.args.as_mut_slice() else {
            return Err("`matches` takes a text and a pattern".to_owned());
        };
        let Expr::Literal(LiteralValue::String(text)) = pattern else {
            return Err(
                "the pattern of `matches` must be written out, so that it is compiled at load"
                    .to_owned(),
            );
        };
        let compiled = Pattern::compile(text.inner());
        self.patterns.push(
            compiled.map_err(|why| format!("{} is no pattern: {why}", quoted(text.inner())))?,
        );
        *pattern = number(self.patterns.len() - 1).expr;
        call.func_name = MATCHES.to_owned();
        Ok(())
    }
}

/// Whether it is `request.userInfo`, also where that is written with `.?` or in brackets.
fn is_writer(expr: &Expr) -> bool {
    let (operand, field): (&IdedExpr, &str) = match expr {
        Expr::Select(select) => (&select.operand, &select.field),
        Expr::Call(call) => match call.args.as_slice() {
            [
                operand,
                IdedExpr {
                    expr: Expr::Literal(LiteralValue::String(field)),
                    ..
                },
            ] => (operand, field.inner()),
            _ => return false,
        },
        _ => return false,
    };
    field == "userInfo" && matches!(&operand.expr, Expr::Ident(name) if name == "request")
}

fn check_declared(call: &CallExpr) -> Result<(), String> {
    let (name, is_member) = (&call.func_name, call.target.is_some());
    let is_operator = !name.starts_with(|c: char| c.is_ascii_alphabetic()) || name.contains('@');
    if is_operator || (is_member && matches!(name.as_str(), "or" | "orValue")) {
        return Ok(());
    }
    let Some(function) = LIBRARY.function(name) else {
        return Err(format!(
            "unknown function {}. `demarc explain custom` lists those that a Rule has.",
            quoted(name)
        ));
    };
    let count = call.args.len() + usize::from(is_member);
    if !function
        .overloads()
        .any(|it| it.is_member_function() == is_member && it.arg_types().len() == count)
    {
        return Err(format!(
            "the function {} is not called in this form, or with this many arguments",
            quoted(name)
        ));
    }
    Ok(())
}

fn number(value: usize) -> IdedExpr {
    IdedExpr {
        id: 0,
        expr: Expr::Literal(LiteralValue::Int((value as i64).into())),
    }
}

fn wrap(tree: &mut IdedExpr, function: &str, steps: Option<usize>) {
    let args = [std::mem::take(tree)]
        .into_iter()
        .chain(steps.map(number))
        .collect();
    tree.expr = Expr::Call(CallExpr {
        func_name: function.to_owned(),
        target: None,
        args,
    });
}
