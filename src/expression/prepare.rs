//! Checks a parsed expression's names, and wraps its operands in calls that meter them.

use cel::common::ast::{
    CallExpr, ComprehensionExpr, EntryExpr, Expr, IdedExpr, LiteralValue, operators,
};

use super::functions::{
    WEIGH, WEIGH_COPY, WEIGH_COUNT, WEIGH_MADE, WEIGH_ORDERED, WEIGH_RANGE, WEIGH_SEARCHED,
    WEIGH_SIZED, WEIGH_TURN, has_twin,
};
use super::library::LIBRARY;
use super::meter::{BYTES_PER_UNIT, MAKING_FACTOR};
use super::pattern::Pattern;
use super::search::Search;
use super::setting::{NAMESPACE, PARAMS};
use super::values::NAMES;
use super::{fields, presence, scope};
use crate::text::quoted;

const TYPES: [&str; 11] = [
    "bool",
    "bytes",
    "double",
    "int",
    "list",
    "map",
    "null_type",
    "optional_type",
    "string",
    "type",
    "uint",
];

/// The operators that copy what they return.
const OPTIONAL_ACCESS: [&str; 2] = [operators::OPT_INDEX, operators::OPT_SELECT];

/// The interpreter calls itself for each level. A chain such as `a + b + c` has one for each
/// operator.
const MAX_DEPTH: usize = 64;

/// What an expression needs, itself and through the variables that it reads.
#[derive(Clone, Copy, Default)]
pub struct Needs {
    pub writer: bool,
    pub namespace: bool,
    /// A bit for each of the Rule's variables, by its position.
    pub variables: u64,
    depth: usize,
}

/// Checks and meters the tree in place. `variables` are those that it may read.
pub fn prepare(
    tree: &mut IdedExpr,
    patterns: &mut Vec<Pattern>,
    variables: &[(&str, Needs)],
) -> Result<Needs, String> {
    let mut preparer = Preparer {
        patterns,
        variables,
        bound: Vec::new(),
        accumulators: Vec::new(),
        steps: 0,
        depth: 0,
        is_in_chain: false,
        needs: Needs::default(),
    };
    preparer.visit(tree)?;
    Ok(preparer.needs)
}

/// Charges for the value of a prepared tree, which is about to be copied.
pub fn weigh_result(tree: &mut IdedExpr) {
    wrap(tree, WEIGH_COPY, None);
}

struct Preparer<'a> {
    patterns: &'a mut Vec<Pattern>,
    variables: &'a [(&'a str, Needs)],
    /// The variables of the loops around the current node.
    bound: Vec<String>,
    accumulators: Vec<String>,
    /// The number of nodes visited so far.
    steps: usize,
    depth: usize,
    /// Whether the current node is the start of a longer chain of fields.
    is_in_chain: bool,
    needs: Needs,
}

impl Preparer<'_> {
    fn visit(&mut self, tree: &mut IdedExpr) -> Result<(), String> {
        self.steps += 1 + cost_of_making(&tree.expr);
        self.depth += 1;
        self.reach(self.depth)?;
        let was_in_chain: bool = self.is_in_chain;
        let chain: Vec<&str> = fields::chain(&tree.expr).unwrap_or_default();
        self.is_in_chain = !chain.is_empty();
        let is_global: bool = chain
            .first()
            .is_some_and(|name| !self.bound.iter().any(|it| it == name));
        if is_global && !was_in_chain {
            self.needs.writer |= fields::holds_writer(&chain);
            self.needs.namespace |= fields::needs_namespace(&chain);
            if fields::is_withheld(&chain) {
                return Err(format!("a Rule is not given {}", quoted(&chain.join("."))));
            }
        }
        match (chain.as_slice(), &tree.expr) {
            (["variables", name], Expr::Select(select)) if is_global => {
                let is_test: bool = select.test;
                *tree = self.variable(name)?;
                if is_test {
                    wrap(tree, scope::HAS, None);
                }
            }
            (chain, _) if is_global && fields::is_type(chain) => {}
            (chain, expr) => {
                // The interpreter copies what it finds in an optional value, and no object has one.
                let is_of_object: bool = is_global && chain.first() != Some(&"variables");
                let may_copy: bool = !is_of_object && is_link(expr);
                self.visit_parts(tree)?;
                if may_copy {
                    wrap(tree, WEIGH_MADE, None);
                }
            }
        }
        (self.depth, self.is_in_chain) = (self.depth - 1, was_in_chain);
        Ok(())
    }

    fn reach(&mut self, depth: usize) -> Result<(), String> {
        self.needs.depth = self.needs.depth.max(depth);
        if depth > MAX_DEPTH {
            return Err(format!(
                "an expression nests at most {MAX_DEPTH} deep, with the variables that it reads"
            ));
        }
        Ok(())
    }

    /// The tree that reads one of the Rule's variables.
    fn variable(&mut self, name: &str) -> Result<IdedExpr, String> {
        let mut all = self.variables.iter().enumerate();
        let Some((position, (_, needs))) = all.find(|(_, it)| it.0 == name) else {
            return Err(format!(
                "{} is not among the `variables` that come before this. A match condition sees none.",
                quoted(name)
            ));
        };
        self.reach(self.depth + needs.depth)?;
        self.needs.writer |= needs.writer;
        self.needs.namespace |= needs.namespace;
        self.needs.variables |= needs.variables | 1 << position;
        let mut tree = IdedExpr {
            id: 0,
            expr: Expr::Ident(scope::key(position)),
        };
        wrap(&mut tree, scope::READ, None);
        Ok(tree)
    }

    fn visit_parts(&mut self, tree: &mut IdedExpr) -> Result<(), String> {
        match &mut tree.expr {
            Expr::Literal(_) => {}
            Expr::Ident(name) if self.is_known(name) => {}
            Expr::Ident(name) if name == "variables" => {
                return Err(
                    "a variable is read as `variables.NAME`, and in no other way".to_owned(),
                );
            }
            Expr::Ident(name) => {
                return Err(format!(
                    "unknown variable {}. A Rule sees {}.",
                    quoted(name),
                    [&NAMES[..], &[NAMESPACE, PARAMS]].concat().join(", ")
                ));
            }
            Expr::Select(select) => {
                self.visit(&mut select.operand)?;
                if select.test {
                    wrap(&mut select.operand, presence::CONTAINER, None);
                }
            }
            Expr::List(list) => list
                .elements
                .iter_mut()
                .try_for_each(|element| self.visit_operand(element))?,
            Expr::Map(map) => {
                for entry in &mut map.entries {
                    if let EntryExpr::MapEntry(entry) = &mut entry.expr {
                        self.visit_weighed(&mut entry.key, WEIGH)?;
                        self.visit_operand(&mut entry.value)?;
                    }
                }
            }
            Expr::Comprehension(comprehension) => self.visit_loop(comprehension)?,
            Expr::Call(call) if presence::has_alternative(call) => {
                for operand in call
                    .target
                    .iter_mut()
                    .map(|it| &mut **it)
                    .chain(&mut call.args)
                {
                    self.visit_operand(operand)?;
                }
                tree.expr = presence::lazily(call);
            }
            Expr::Call(call) => {
                let copies: bool = OPTIONAL_ACCESS.contains(&call.func_name.as_str());
                self.visit_call(call)?;
                if let Some(operand) = call.args.first_mut().filter(|_| copies) {
                    wrap(operand, presence::CONTAINER, None);
                }
                if let Some(target) = call.target.as_mut().filter(|_| call.func_name == "orValue") {
                    wrap(target, presence::OPTIONAL, None);
                }
                if copies {
                    wrap(tree, WEIGH_COPY, None);
                }
            }
            Expr::Struct(_) | Expr::Unspecified => {
                return Err("a Rule cannot construct a message".to_owned());
            }
        }
        Ok(())
    }

    fn is_known(&self, name: &String) -> bool {
        self.bound.contains(name)
            || self.accumulators.contains(name)
            || [&NAMES[..], &[NAMESPACE, PARAMS], &TYPES]
                .concat()
                .contains(&name.as_str())
    }

    fn visit_operand(&mut self, operand: &mut IdedExpr) -> Result<(), String> {
        self.visit_weighed(operand, WEIGH_COPY)
    }

    /// A loop's result grows in place, by entries that are charged for as they come.
    fn visit_weighed(&mut self, operand: &mut IdedExpr, scale: &str) -> Result<(), String> {
        self.visit(operand)?;
        match &operand.expr {
            Expr::List(_) | Expr::Map(_) if scale == WEIGH_COPY => {}
            Expr::Literal(LiteralValue::String(it)) if it.inner().len() < BYTES_PER_UNIT => {}
            Expr::Ident(name) if self.accumulators.contains(name) => {}
            _ => wrap(operand, scale, None),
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
        let is_grown = it.accu_var.starts_with('@');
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
        let steps: usize = std::mem::replace(&mut self.steps, before) - before;
        // The interpreter grows a result in place only if the condition is a plain `true`.
        if matches!(it.loop_cond.expr, Expr::Literal(_)) {
            wrap(&mut it.iter_range, WEIGH_RANGE, Some(steps));
            return Ok(());
        }
        wrap(&mut it.iter_range, WEIGH_MADE, None);
        wrap(&mut it.loop_cond, WEIGH_TURN, Some(steps));
        if let Expr::Call(turn) = &mut it.loop_cond.expr {
            let names = [&it.iter_var].into_iter().chain(&it.iter_var2);
            turn.args.extend(names.map(|name| IdedExpr {
                id: 0,
                expr: Expr::Ident(name.clone()),
            }));
        }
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
        let search: Option<Search> = call.func_name.parse().ok();
        if let Some(search) = search {
            self.compile_pattern(search, call)?;
        } else {
            check_declared(call)?;
        }
        let name = call.func_name.as_str();
        let grows_result: bool = matches!(call.args.first().map(|it| &it.expr), Some(Expr::Ident(it)) if self.accumulators.contains(it));
        let is_replaced: bool = has_twin(name) && !grows_result;
        let operands = call.target.as_deref_mut().into_iter().chain(&mut call.args);
        for (position, operand) in operands.enumerate() {
            match scale(name, position).filter(|_| !is_replaced && search.is_none()) {
                Some(scale) => self.visit_weighed(operand, scale)?,
                None => self.visit(operand)?,
            }
        }
        if is_replaced {
            call.args
                .splice(0..0, call.target.take().map(|target| *target));
            call.func_name.insert(0, '@');
        }
        Ok(())
    }

    fn compile_pattern(&mut self, search: Search, call: &mut CallExpr) -> Result<(), String> {
        call.args
            .splice(0..0, call.target.take().map(|target| *target));
        let is_called_well: bool = search.takes(call.args.len());
        let Some(IdedExpr { expr: pattern, .. }) = call.args.get_mut(1).filter(|_| is_called_well)
        else {
            return Err(format!("`{}` takes a text and a pattern", call.func_name));
        };
        let Expr::Literal(LiteralValue::String(text)) = pattern else {
            call.func_name = search.computed();
            return Ok(());
        };
        let compiled = Pattern::compile(text.inner(), search.locates());
        self.patterns.push(
            compiled.map_err(|why| format!("{} is no pattern: {why}", quoted(text.inner())))?,
        );
        *pattern = number(self.patterns.len() - 1).expr;
        call.func_name = search.compiled();
        Ok(())
    }
}

/// Whether it is `a.b` or `a[b]`.
fn is_link(expr: &Expr) -> bool {
    match expr {
        Expr::Select(select) => !select.test,
        Expr::Call(call) => call.func_name == operators::INDEX,
        _ => false,
    }
}

/// What a list or map that is written out costs, beside its entries' expressions. It follows the
/// memory that one takes, since a loop may keep one from each turn.
fn cost_of_making(expression: &Expr) -> usize {
    match expression {
        Expr::List(list) => MAKING_FACTOR * (1 + list.elements.len()),
        Expr::Map(map) => MAKING_FACTOR * (7 + 2 * map.entries.len()),
        _ => 0,
    }
}

/// The function that charges for an operand, if the work depends on its size.
fn scale(function: &str, position: usize) -> Option<&'static str> {
    use operators::{
        ADD, CONDITIONAL, GREATER, GREATER_EQUALS, IN, INDEX, LESS, LESS_EQUALS, LOGICAL_AND,
        LOGICAL_NOT, LOGICAL_OR, NOT_STRICTLY_FALSE, OPT_INDEX, OPT_SELECT,
    };
    Some(match (function, position) {
        (
            CONDITIONAL | LOGICAL_AND | LOGICAL_OR | LOGICAL_NOT | NOT_STRICTLY_FALSE | OPT_SELECT,
            _,
        )
        | (INDEX | OPT_INDEX, 0) => return None,
        (ADD | "orValue" | "value" | "optional.of", _) | ("cel.@mapInsert", 2) => WEIGH_COPY,
        ("hasValue" | "dyn" | "type", _) | ("startsWith" | "endsWith", 0) => WEIGH_MADE,
        (LESS | LESS_EQUALS | GREATER | GREATER_EQUALS, _) => WEIGH_ORDERED,
        (IN, 1) => WEIGH_SEARCHED,
        ("size", _) => WEIGH_SIZED,
        ("lists.range", _) => WEIGH_COUNT,
        _ => WEIGH,
    })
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
