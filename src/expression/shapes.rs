//! The types that show in an expression's text, for the few answers that depend on them.

use cel::common::ast::{
    CallExpr, ComprehensionExpr, EntryExpr, Expr, IdedExpr, LiteralValue, operators,
};

use super::functions::{NUMBER, SUM};

/// `prepare` refuses a tree that is deeper.
const MAX_DEPTH: usize = 64;

#[derive(Clone, PartialEq)]
pub enum Shape {
    /// Known only in an evaluation, or of no interest.
    Any,
    /// Of the entries of `[]`, which fit any others.
    Open,
    Int,
    Uint,
    Double,
    Duration,
    Timestamp,
    Quantity,
    List(Box<Shape>),
    /// A map, by the shape of its values.
    Map(Box<Shape>),
    Optional(Box<Shape>),
}

impl Shape {
    fn is_number(&self) -> bool {
        matches!(self, Self::Int | Self::Uint | Self::Double)
    }

    fn inner(&self) -> Self {
        match self {
            Self::List(it) | Self::Map(it) | Self::Optional(it) => (**it).clone(),
            _ => Self::Any,
        }
    }

    /// The shape of a value that is one or the other.
    fn or(self, other: Self) -> Self {
        match (self, other) {
            (Self::Open, it) | (it, Self::Open) => it,
            (Self::List(a), Self::List(b)) => Self::List(a.or(*b).into()),
            (Self::Map(a), Self::Map(b)) => Self::Map(a.or(*b).into()),
            (Self::Optional(a), Self::Optional(b)) => Self::Optional(a.or(*b).into()),
            (Self::Quantity, it) | (it, Self::Quantity) if it.is_number() => Self::Quantity,
            (a, b) if a == b => a,
            _ => Self::Any,
        }
    }
}

/// Rewrites the calls that depend on a type, and gives the shape of the whole. `variables` are the
/// Rule's.
pub fn infer(tree: &mut IdedExpr, variables: &[(&str, &Shape)]) -> Result<Shape, String> {
    Inference {
        variables,
        bound: Vec::new(),
        depth: 0,
    }
    .visit(tree)
}

struct Inference<'a> {
    variables: &'a [(&'a str, &'a Shape)],
    bound: Vec<(String, Shape)>,
    depth: usize,
}

impl Inference<'_> {
    fn visit(&mut self, tree: &mut IdedExpr) -> Result<Shape, String> {
        if self.depth > MAX_DEPTH {
            return Ok(Shape::Any);
        }
        self.depth += 1;
        let shape: Shape = self.visit_parts(&mut tree.expr)?;
        self.depth -= 1;
        Ok(shape)
    }

    fn visit_parts(&mut self, expr: &mut Expr) -> Result<Shape, String> {
        Ok(match expr {
            Expr::Literal(LiteralValue::Int(_)) => Shape::Int,
            Expr::Literal(LiteralValue::UInt(_)) => Shape::Uint,
            Expr::Literal(LiteralValue::Double(_)) => Shape::Double,
            Expr::Ident(name) => {
                let found = self.bound.iter().rfind(|it| it.0 == *name);
                found.map_or(Shape::Any, |it| it.1.clone())
            }
            Expr::Select(select) if matches!(&select.operand.expr, Expr::Ident(name) if name == "variables") =>
            {
                let found = self.variables.iter().find(|it| it.0 == select.field);
                found.map_or(Shape::Any, |it| it.1.clone())
            }
            Expr::Select(select) => {
                let operand: Shape = self.visit(&mut select.operand)?;
                if select.test || !matches!(operand, Shape::Optional(_)) {
                    return Ok(if select.test {
                        Shape::Any
                    } else {
                        operand.inner()
                    });
                }
                // A field or an index of an optional value is optional too.
                let field = IdedExpr {
                    id: 0,
                    expr: Expr::Literal(LiteralValue::String(select.field.clone().into())),
                };
                *expr = Expr::Call(CallExpr {
                    func_name: operators::OPT_SELECT.to_owned(),
                    target: None,
                    args: vec![std::mem::take(&mut select.operand), field],
                });
                result(operators::OPT_SELECT, &[operand])
            }
            Expr::List(list) => {
                let mut all: Shape = Shape::Open;
                for (position, element) in list.elements.iter_mut().enumerate() {
                    let shape: Shape = self.visit(element)?;
                    let is_optional: bool = list.optional_indices.contains(&position);
                    all = all.or(if is_optional { shape.inner() } else { shape });
                }
                Shape::List(all.into())
            }
            Expr::Map(map) => {
                let mut all: Shape = Shape::Open;
                for entry in &mut map.entries {
                    if let EntryExpr::MapEntry(entry) = &mut entry.expr {
                        check_key(&self.visit(&mut entry.key)?)?;
                        let shape: Shape = self.visit(&mut entry.value)?;
                        all = all.or(if entry.optional { shape.inner() } else { shape });
                    }
                }
                Shape::Map(all.into())
            }
            Expr::Comprehension(it) => self.visit_loop(it)?,
            Expr::Call(call) => self.visit_call(call)?,
            _ => Shape::Any,
        })
    }

    fn visit_loop(&mut self, it: &mut ComprehensionExpr) -> Result<Shape, String> {
        let range: Shape = self.visit(&mut it.iter_range)?;
        let start: Shape = self.visit(&mut it.accu_init)?;
        let outer: usize = self.bound.len();
        let first: Shape = match (&range, &it.iter_var2) {
            (Shape::List(_), None) => range.inner(),
            _ => Shape::Any,
        };
        self.bound.push((it.accu_var.clone(), start.clone()));
        self.bound.push((it.iter_var.clone(), first));
        self.bound
            .extend(it.iter_var2.clone().map(|name| (name, range.inner())));
        let step: Shape = self.visit(&mut it.loop_step)?;
        self.bound.truncate(outer);
        self.bound.push((it.accu_var.clone(), start.or(step)));
        let result: Shape = self.visit(&mut it.result)?;
        self.bound.truncate(outer);
        Ok(result)
    }

    fn visit_call(&mut self, call: &mut CallExpr) -> Result<Shape, String> {
        let mut shapes: Vec<Shape> = Vec::new();
        for operand in operands(call) {
            shapes.push(self.visit(operand)?);
        }
        if call.func_name == operators::INDEX && matches!(shapes.first(), Some(Shape::Optional(_)))
        {
            call.func_name = operators::OPT_INDEX.to_owned();
        }
        mix_quantities_and_numbers(call, &mut shapes);
        let shape: Shape = result(&call.func_name, &shapes);
        if call.func_name == "sum" && call.args.is_empty() {
            sum_from_zero(call, &shape);
        }
        Ok(shape)
    }
}

fn operands(call: &mut CallExpr) -> impl Iterator<Item = &mut IdedExpr> {
    call.target.as_deref_mut().into_iter().chain(&mut call.args)
}

fn check_key(shape: &Shape) -> Result<(), String> {
    match shape {
        Shape::Any | Shape::Open | Shape::Int | Shape::Uint => Ok(()),
        _ => Err("the key of a map is a string, an integer or a bool".to_owned()),
    }
}

fn result(function: &str, operands: &[Shape]) -> Shape {
    use Shape::{Any, Double, Duration, Int, List, Map, Open, Optional, Quantity, Timestamp, Uint};
    use operators::{
        ADD, CONDITIONAL, DIVIDE, INDEX, MODULO, MULTIPLY, NEGATE, OPT_INDEX, OPT_SELECT, SUBSTRACT,
    };
    match (function, operands) {
        ("int" | "size" | "asInteger", _) => Int,
        ("uint", _) => Uint,
        ("double" | "asApproximateFloat", _) => Double,
        ("duration", _)
        | (SUBSTRACT, [Timestamp | Any, Timestamp] | [Duration, _])
        | (ADD, [Duration, Duration]) => Duration,
        ("timestamp", _)
        | (ADD, [Timestamp, _] | [_, Timestamp])
        | (SUBSTRACT, [Timestamp, Duration]) => Timestamp,
        ("quantity" | "add" | "sub", _) => Quantity,
        (ADD | SUBSTRACT | MULTIPLY | DIVIDE | MODULO | NEGATE, [it, ..] | [_, it])
            if it.is_number() =>
        {
            it.clone()
        }
        (ADD, [a @ List(_), b]) | (CONDITIONAL, [_, a, b]) | ("or", [a, b]) => {
            a.clone().or(b.clone())
        }
        ("orValue", [a, b]) => a.inner().or(b.clone()),
        (INDEX | "sum" | "min" | "max" | "value", [it, ..]) => it.inner(),
        (OPT_INDEX | OPT_SELECT, [Optional(it), ..]) => Optional(it.inner().into()),
        (OPT_INDEX | OPT_SELECT | "first" | "last", [it, ..]) => Optional(it.inner().into()),
        ("of" | "ofNonZeroValue" | "optional.of", [.., it]) => Optional(it.clone().into()),
        ("none" | "optional.none", _) => Optional(Open.into()),
        ("unwrap" | "unwrapOpt", [.., it]) => List(it.inner().inner().into()),
        ("flatten", [List(it), ..]) if matches!(**it, List(_)) => (**it).clone(),
        ("sort" | "distinct" | "reverse" | "slice", [it, ..]) => it.clone(),
        ("cel.@mapInsert", [_, _, it]) => Map(it.clone().into()),
        ("cel.@mapInsert", [_, it]) => it.clone(),
        _ => Any,
    }
}

/// The sum of an empty list has the type of the entries that it would have had.
fn sum_from_zero(call: &mut CallExpr, shape: &Shape) {
    let conversion: &str = match shape {
        Shape::Uint => "uint",
        Shape::Double => "double",
        Shape::Duration => "duration",
        _ => return,
    };
    let Some(list) = call.target.take() else {
        return;
    };
    let mut zero = IdedExpr {
        id: 0,
        expr: Expr::Literal(LiteralValue::String("0".to_owned().into())),
    };
    pass_to(conversion, &mut zero);
    (call.func_name, call.args) = (SUM.to_owned(), vec![*list, zero]);
}

/// A quantity serves as a double only in the calls that the API server refuses for their types.
fn mix_quantities_and_numbers(call: &mut CallExpr, shapes: &mut [Shape]) {
    use operators::{
        ADD, DIVIDE, EQUALS, GREATER, GREATER_EQUALS, LESS, LESS_EQUALS, MULTIPLY, NEGATE,
        NOT_EQUALS, SUBSTRACT,
    };
    let (from, to, functions): (Shape, Shape, &[&str]) = match call.func_name.as_str() {
        ADD | SUBSTRACT | MULTIPLY | DIVIDE | NEGATE | LESS | LESS_EQUALS | GREATER
        | GREATER_EQUALS | "double" | "int" | "uint" | "string" => {
            (Shape::Quantity, Shape::Double, &[NUMBER])
        }
        EQUALS | NOT_EQUALS if shapes.iter().any(Shape::is_number) => {
            (Shape::Quantity, Shape::Double, &[NUMBER])
        }
        "isLessThan" | "isGreaterThan" | "compareTo" => {
            (Shape::Double, Shape::Quantity, &["string", "quantity"])
        }
        _ => return,
    };
    for (operand, shape) in operands(call).zip(shapes).filter(|it| *it.1 == from) {
        functions
            .iter()
            .for_each(|function| pass_to(function, operand));
        *shape = to.clone();
    }
}

fn pass_to(function: &str, tree: &mut IdedExpr) {
    let args: Vec<IdedExpr> = vec![std::mem::take(tree)];
    tree.expr = Expr::Call(CallExpr {
        func_name: function.to_owned(),
        target: None,
        args,
    });
}
