//! The parts of a parsed file that the rewrite looks at, each with its place in the text.

use std::ops::Range;

use hcl_edit::{
    Span,
    expr::{Expression, ObjectKey, TraversalOperator},
    structure::{self, Structure},
    template::{Directive, Element},
};

use crate::engine::Dynamic;

pub type Place = Range<usize>;

pub enum Item {
    Argument(Argument),
    Block(Block),
}

pub struct Argument {
    pub name: Word,
    pub value: Node,
}

pub struct Block {
    pub kind: Word,
    pub labels: Vec<Word>,
    pub items: Vec<Item>,
    pub place: Place,
}

pub struct Word {
    pub text: String,
    pub place: Place,
}

pub struct Node {
    pub place: Place,
    pub kind: Kind,
}

pub enum Kind {
    Constant(Dynamic),
    List(Vec<Node>),
    /// A key that is a bare word is a constant.
    Object(Vec<(Node, Node)>),
    /// The text that it is sure to contain, and its expressions.
    Template(String, Vec<Node>),
    /// Parentheses, or quotes around one interpolation.
    Group(Box<Node>),
    Choice(Box<[Node; 3]>),
    Call(String, Vec<Node>),
    /// A name and the steps after it.
    Reference(String, Vec<Step>),
    Path(Box<Node>, Vec<Step>),
    Operation(Vec<Node>),
    For(Box<For>),
}

pub struct For {
    pub key_name: Option<String>,
    pub value_name: String,
    pub collection: Node,
    pub key: Option<Node>,
    pub value: Node,
    pub condition: Option<Node>,
    /// Whether `...` gathers the values of equal keys.
    pub groups: bool,
}

pub struct Step {
    pub place: Place,
    pub kind: StepKind,
}

pub enum StepKind {
    Attribute(String),
    Index(Node),
    /// `.0`
    OldIndex(u64),
    Splat,
    /// `.*`, which takes in no brackets after it.
    OldSplat,
}

/// An error gives the line and the cause.
pub fn parse(text: &str) -> Result<Vec<Item>, (usize, String)> {
    let body = hcl_edit::parser::parse_body(text);
    body.map(|body| items(&body)).map_err(|error| (error.location().line(), error.message().to_owned()))
}

/// The text of a file that `templatefile` reads.
pub fn parse_template(text: &str) -> Option<Node> {
    let parsed = hcl_edit::parser::parse_template(text).ok()?;
    Some(Node { place: 0..text.len(), kind: template(parsed.iter()) })
}

/// Whether a reference can have this word in it.
pub fn is_name(word: &str) -> bool {
    hcl_edit::Ident::try_new(word).is_ok()
}

fn place(part: &impl Span) -> Place {
    part.span().unwrap_or_default()
}

fn items(body: &structure::Body) -> Vec<Item> {
    let word = |text: &str, place| Word { text: text.to_owned(), place };
    let item = |each: &Structure| match each {
        Structure::Attribute(own) => {
            Item::Argument(Argument { name: word(&own.key, place(&own.key)), value: node(&own.value) })
        }
        Structure::Block(own) => Item::Block(Block {
            kind: word(&own.ident, place(&own.ident)),
            labels: own.labels.iter().map(|label| word(label.as_str(), place(label))).collect(),
            items: items(&own.body),
            place: place(own),
        }),
    };
    body.iter().map(item).collect()
}

fn node(expression: &Expression) -> Node {
    let kind = match expression {
        Expression::Null(_) => Kind::Constant(Dynamic::Null),
        Expression::Bool(flag) => Kind::Constant((*flag.value()).into()),
        Expression::Number(number) => Kind::Constant(number.as_f64().map_or(Dynamic::Unknown, Dynamic::Number)),
        Expression::String(text) => Kind::Constant(text.as_str().into()),
        Expression::Array(items) => Kind::List(items.iter().map(node).collect()),
        Expression::Object(entries) => {
            let key = |key: &ObjectKey| match key {
                ObjectKey::Ident(name) => Node { place: place(name), kind: Kind::Constant(name.as_str().into()) },
                ObjectKey::Expression(key) => node(key),
            };
            Kind::Object(entries.iter().map(|(name, value)| (key(name), node(value.expr()))).collect())
        }
        Expression::StringTemplate(parts) => match parts.as_single_element() {
            Some(Element::Interpolation(only)) => Kind::Group(Box::new(node(&only.expr))),
            _ => template(parts.iter()),
        },
        Expression::HeredocTemplate(heredoc) => template(heredoc.template.iter()),
        Expression::Parenthesis(group) => Kind::Group(Box::new(node(group.inner()))),
        Expression::Variable(name) => Kind::Reference(name.as_str().to_owned(), Vec::new()),
        Expression::Conditional(own) => {
            Kind::Choice(Box::new([&own.cond_expr, &own.true_expr, &own.false_expr].map(node)))
        }
        Expression::FuncCall(call) => {
            let name = if call.name.is_namespaced() { "" } else { call.name.name.as_str() };
            Kind::Call(name.to_owned(), call.args.iter().map(node).collect())
        }
        Expression::Traversal(path) => {
            let steps = path.operators.iter().map(|each| Step { place: place(each), kind: step(each.value()) });
            match &path.expr {
                Expression::Variable(name) => Kind::Reference(name.as_str().to_owned(), steps.collect()),
                root => Kind::Path(Box::new(node(root)), steps.collect()),
            }
        }
        Expression::UnaryOp(own) => Kind::Operation(vec![node(&own.expr)]),
        Expression::BinaryOp(_) => Kind::Operation(operands(expression)),
        Expression::ForExpr(own) => Kind::For(Box::new(For {
            key_name: own.intro.key_var.as_ref().map(|name| name.as_str().to_owned()),
            value_name: own.intro.value_var.as_str().to_owned(),
            collection: node(&own.intro.collection_expr),
            key: own.key_expr.as_ref().map(node),
            value: node(&own.value_expr),
            condition: own.cond.as_ref().map(|condition| node(&condition.expr)),
            groups: own.grouping,
        })),
    };
    Node { place: place(expression), kind }
}

/// The parser gives the inner operations of a chain no place.
fn operands(expression: &Expression) -> Vec<Node> {
    match expression {
        Expression::BinaryOp(own) => [&own.lhs_expr, &own.rhs_expr].into_iter().flat_map(operands).collect(),
        term => vec![node(term)],
    }
}

fn step(operator: &TraversalOperator) -> StepKind {
    match operator {
        TraversalOperator::GetAttr(name) => StepKind::Attribute(name.as_str().to_owned()),
        TraversalOperator::Index(index) => StepKind::Index(node(index)),
        TraversalOperator::LegacyIndex(index) => StepKind::OldIndex(*index.value()),
        TraversalOperator::FullSplat(_) => StepKind::Splat,
        TraversalOperator::AttrSplat(_) => StepKind::OldSplat,
    }
}

fn template<'a>(elements: impl Iterator<Item = &'a Element>) -> Kind {
    let (mut text, mut parts) = (String::new(), Vec::new());
    let inner = |own: &hcl_edit::template::Template, after: &Node| {
        let kind = template(own.iter());
        let ends = |parts: &[Node]| Some(parts.first()?.place.start..parts.last()?.place.end);
        let place = if let Kind::Template(_, parts) = &kind { ends(parts) } else { None };
        Node { place: place.unwrap_or(after.place.end..after.place.end), kind }
    };
    for element in elements {
        match element {
            Element::Literal(literal) => text.push_str(literal.value()),
            Element::Interpolation(own) => parts.push(node(&own.expr)),
            Element::Directive(directive) => match &**directive {
                Directive::If(own) => {
                    let condition = node(&own.if_expr.cond_expr);
                    let yes = inner(&own.if_expr.template, &condition);
                    let no = own.else_expr.as_ref().map(|other| inner(&other.template, &yes));
                    parts.extend([condition, yes].into_iter().chain(no));
                }
                Directive::For(own) => {
                    let (own, collection) = (&own.for_expr, node(&own.for_expr.collection_expr));
                    let value = inner(&own.template, &collection);
                    let place = collection.place.start..value.place.end;
                    let key_name = own.key_var.as_ref().map(|name| name.as_str().to_owned());
                    let value_name = own.value_var.as_str().to_owned();
                    let own =
                        For { key_name, value_name, collection, key: None, value, condition: None, groups: false };
                    parts.push(Node { place, kind: Kind::For(Box::new(own)) });
                }
            },
        }
    }
    Kind::Template(text, parts)
}

impl Item {
    /// That of the blocks which a `dynamic` block makes.
    pub fn name(&self) -> &str {
        match self {
            Self::Argument(argument) => &argument.name.text,
            Self::Block(block) if block.is("dynamic") => block.label(0),
            Self::Block(block) => &block.kind.text,
        }
    }

    pub fn place(&self) -> Place {
        match self {
            Self::Argument(argument) => argument.name.place.start..argument.value.place.end,
            Self::Block(block) => block.place.clone(),
        }
    }
}

pub fn blocks(items: &[Item]) -> impl Iterator<Item = &Block> {
    items.iter().filter_map(|item| if let Item::Block(block) = item { Some(block) } else { None })
}

impl Block {
    pub fn is(&self, kind: &str) -> bool {
        self.kind.text == kind
    }

    pub fn label(&self, index: usize) -> &str {
        self.labels.get(index).map_or("", |label| &label.text)
    }

    pub fn arguments(&self) -> impl Iterator<Item = &Argument> {
        self.items.iter().filter_map(|item| if let Item::Argument(argument) = item { Some(argument) } else { None })
    }

    pub fn get(&self, name: &str) -> Option<&Node> {
        self.arguments().find(|argument| argument.name.text == name).map(|argument| &argument.value)
    }

    pub fn child(&self, kind: &str) -> Option<&Self> {
        blocks(&self.items).find(|block| block.is(kind))
    }

    /// The name by which the content of a `dynamic` block knows its element.
    pub fn iterator(&self) -> &str {
        match self.get("iterator").map(|name| &name.kind) {
            Some(Kind::Reference(name, _)) => name,
            _ => self.label(0),
        }
    }

    /// What references call a resource or a data source.
    pub fn address(&self) -> Option<String> {
        let prefix = if self.is("data") { "data." } else { self.is("resource").then_some("")? };
        Some(format!("{prefix}{}.{}", self.label(0), self.label(1)))
    }

    /// Whether any expression in it passes the test.
    pub fn has(&self, test: &dyn Fn(&Node) -> bool) -> bool {
        self.arguments().any(|argument| argument.value.has(test)) || blocks(&self.items).any(|block| block.has(test))
    }
}

impl Node {
    pub fn text(&self) -> Option<&str> {
        if let Kind::Constant(value) = &self.kind { value.as_text() } else { None }
    }

    /// In the order of the text.
    pub fn children(&self) -> Vec<&Self> {
        fn indexes(steps: &[Step]) -> impl Iterator<Item = &Node> {
            steps.iter().filter_map(|step| if let StepKind::Index(index) = &step.kind { Some(index) } else { None })
        }
        match &self.kind {
            Kind::Constant(_) => Vec::new(),
            Kind::List(parts) | Kind::Template(_, parts) | Kind::Call(_, parts) | Kind::Operation(parts) => {
                parts.iter().collect()
            }
            Kind::Object(entries) => entries.iter().flat_map(|(key, value)| [key, value]).collect(),
            Kind::Group(inner) => vec![inner],
            Kind::Choice(parts) => parts.iter().collect(),
            Kind::Reference(_, steps) => indexes(steps).collect(),
            Kind::Path(root, steps) => [&**root].into_iter().chain(indexes(steps)).collect(),
            Kind::For(own) => [Some(&own.collection), own.key.as_ref(), Some(&own.value), own.condition.as_ref()]
                .into_iter()
                .flatten()
                .collect(),
        }
    }

    pub fn has(&self, test: &dyn Fn(&Self) -> bool) -> bool {
        test(self) || self.children().into_iter().any(|child| child.has(test))
    }

    /// The address of the block that a reference begins with, and the steps after that.
    pub fn address(&self) -> Option<(String, &[Step])> {
        let Kind::Reference(root, steps) = &self.kind else { return None };
        address(root, steps)
    }
}

pub fn address<'a>(root: &str, steps: &'a [Step]) -> Option<(String, &'a [Step])> {
    let (own, rest) = steps.split_at_checked(if root == "data" { 2 } else { 1 })?;
    let names = [Some(root)].into_iter().chain(own.iter().map(Step::name)).collect::<Option<Vec<_>>>()?;
    Some((names.join("."), rest))
}

impl Step {
    /// `.name` and `["name"]` are the same.
    pub fn name(&self) -> Option<&str> {
        match &self.kind {
            StepKind::Attribute(name) => Some(name),
            StepKind::Index(index) => index.text(),
            _ => None,
        }
    }

    pub fn is_splat(&self) -> bool {
        matches!(self.kind, StepKind::Splat | StepKind::OldSplat)
    }
}
