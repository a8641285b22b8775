//! HCL expressions as text, with what is known of their values, so that a rewrite adds no test whose outcome is plain.

use crate::engine::Dynamic;

/// Stands for a line break and the indentation of the argument. The user's own line breaks stay as they are.
pub const BREAK: &str = "\0";
/// A longer expression is not written twice, and a longer collection gets a line for each element.
const SHORT: usize = 72;

#[derive(Clone, Debug)]
pub struct Expr {
    pub text: String,
    /// Whether it needs no parentheses as an operand.
    pub is_term: bool,
    pub form: Form,
}

#[derive(Clone, Debug)]
pub enum Form {
    /// Null, a flag, a number or a text.
    Constant(Dynamic),
    List(Vec<Expr>),
    Object(Vec<(String, Expr)>),
    /// The condition, and the values if it holds and if not.
    Choice(Box<[Expr; 3]>),
    /// One element for each of this collection.
    Each(Box<Expr>),
    /// A condition, with its opposite.
    Test(Box<Expr>),
    /// Neither empty nor zero.
    Filled,
    /// A text with a character that Base64 lacks.
    PlainText,
    Base64,
    Opaque,
}

impl From<&str> for Expr {
    /// For Steady's own words, which need no escapes.
    fn from(word: &str) -> Self {
        Self::term(format!("{word:?}"), Form::Constant(word.into()))
    }
}

impl From<bool> for Expr {
    fn from(flag: bool) -> Self {
        Self::term(flag.to_string(), Form::Constant(flag.into()))
    }
}

impl Expr {
    pub fn term(text: impl Into<String>, form: Form) -> Self {
        Self { text: text.into(), is_term: true, form }
    }

    fn operation(text: String) -> Self {
        Self { text, is_term: false, form: Form::Opaque }
    }

    /// `left == right`.
    fn comparison(left: &str, right: &str) -> Self {
        let opposite = Box::new(Self::operation(format!("{left} != {right}")));
        Self { form: Form::Test(opposite), ..Self::operation(format!("{left} == {right}")) }
    }

    pub fn null() -> Self {
        Self::term("null", Form::Constant(Dynamic::Null))
    }

    /// A constant of a table, in the syntax that HCL shares with JSON.
    pub fn literal(text: &str) -> Self {
        Self::term(text, serde_json::from_str(text).map_or(Form::Opaque, Form::Constant))
    }

    pub fn call<'a>(name: &str, arguments: impl IntoIterator<Item = &'a Self>) -> Self {
        let arguments = Vec::from_iter(arguments.into_iter().map(|each| each.text.as_str()));
        Self::term(format!("{name}({})", arguments.join(", ")), Form::Opaque)
    }

    pub fn list(items: Vec<Self>) -> Self {
        let texts = Vec::from_iter(items.iter().map(|item| item.text.clone()));
        let text = match texts.join(", ") {
            line if texts.len() == 1 || is_short(&line) => format!("[{line}]"),
            _ => format!("[{}{BREAK}]", indented(texts.iter().map(|text| format!("{text},")))),
        };
        Self::term(text, Form::List(items))
    }

    /// Leaves out the entries that are null.
    pub fn object<K: Into<String>>(entries: impl IntoIterator<Item = (K, Self)>) -> Self {
        let entries: Vec<(String, Self)> =
            entries.into_iter().filter(|(_, value)| !value.is_null()).map(|(key, value)| (key.into(), value)).collect();
        let lines = |width: usize| entries.iter().map(move |(key, value)| format!("{key:width$} = {}", value.text));
        let text = match Vec::from_iter(lines(0)).join(", ") {
            line if line.is_empty() => "{}".to_owned(),
            line if is_short(&line) => format!("{{ {line} }}"),
            _ => {
                let width = entries.iter().map(|(key, _)| key.len()).max().unwrap_or_default();
                format!("{{{}{BREAK}}}", indented(lines(width)))
            }
        };
        Self::term(text, Form::Object(entries))
    }

    pub fn concat(mut lists: Vec<Self>) -> Self {
        if lists.len() < 2 {
            return lists.pop().unwrap_or_else(|| Self::list(Vec::new()));
        }
        let is_filled = lists.iter().any(|list| matches!(&list.form, Form::List(items) if !items.is_empty()));
        let text = format!("concat({}{BREAK})", indented(lists.iter().map(|list| format!("{},", list.text))));
        Self::term(text, if is_filled { Form::Filled } else { Form::Opaque })
    }

    pub fn operand(&self) -> String {
        if self.is_term { self.text.clone() } else { format!("({})", self.text) }
    }

    pub fn constant(&self) -> Option<&Dynamic> {
        if let Form::Constant(value) = &self.form { Some(value) } else { None }
    }

    pub fn is_null(&self) -> bool {
        self.constant().is_some_and(Dynamic::is_null)
    }

    /// Terraform takes `"true"` for `true`, and the old provider null for `false`.
    pub fn flag(&self) -> Option<bool> {
        self.constant().map(|value| *value == true.into() || matches!(value.as_text(), Some("true" | "1")))
    }

    /// Unknown where it is not a constant.
    pub fn value(&self) -> Dynamic {
        match &self.form {
            Form::Constant(value) => value.clone(),
            Form::List(items) => Dynamic::List(items.iter().map(Self::value).collect()),
            Form::Object(entries) => {
                Dynamic::Map(entries.iter().map(|(key, value)| (key.clone(), value.value())).collect())
            }
            _ => Dynamic::Unknown,
        }
    }

    /// The expressions that its conditions choose between.
    pub fn outcomes(&self) -> Vec<&Self> {
        match &self.form {
            Form::Choice(parts) => parts.iter().skip(1).flat_map(Self::outcomes).collect(),
            _ => vec![self],
        }
    }

    /// Whether the old provider is sure to take it as left out.
    pub fn is_unset(&self) -> bool {
        self.outcomes().into_iter().all(|each| match each.value() {
            Dynamic::Text(text) => matches!(text.as_str(), "" | "false"),
            Dynamic::List(items) => items.is_empty(),
            Dynamic::Map(entries) => entries.is_empty(),
            value => [Dynamic::Null, false.into(), Dynamic::Number(0.0)].contains(&value),
        })
    }

    /// Whether it means the same all over its module, and can be a part of a row's `read`.
    pub fn fits_anywhere(&self) -> bool {
        let is_shared = self.constant().is_some() || self.text.starts_with("var.") || self.text.starts_with("local.");
        is_shared && self.text.chars().all(|each| each.is_alphanumeric() || "\"._- ".contains(each))
    }

    pub fn not(&self) -> Self {
        let form = Form::Test(Box::new(self.clone()));
        match (self.flag(), &self.form) {
            (Some(flag), _) => (!flag).into(),
            (None, Form::Test(opposite)) => Self { form, ..(**opposite).clone() },
            (None, _) => Self::term(format!("!{}", self.operand()), form),
        }
    }

    pub fn and(&self, other: &Self) -> Self {
        match (self.flag(), other.flag()) {
            (Some(false), _) | (_, Some(true)) => self.clone(),
            (Some(true), _) | (_, Some(false)) => other.clone(),
            _ => Self::operation(format!("{} && {}", self.operand(), other.operand())),
        }
    }

    /// `yes` if this condition holds, else `no`.
    pub fn choose(&self, yes: Self, no: Self) -> Self {
        if let Form::Test(opposite) = &self.form
            && self.text == format!("!{}", opposite.operand())
        {
            return opposite.choose(no, yes);
        }
        // A branch need not ask again.
        let given = |branch: Self, side: usize| match &branch.form {
            Form::Choice(parts) if parts[0].text == self.text => parts[side].clone(),
            _ => branch,
        };
        let (yes, no) = (given(yes, 1), given(no, 2));
        match (self.flag(), yes.constant(), no.constant()) {
            (Some(true), ..) => yes,
            (Some(false), ..) => no,
            _ if yes.text == no.text => yes,
            (_, Some(Dynamic::Bool(true)), Some(Dynamic::Bool(false))) => self.clone(),
            (_, Some(Dynamic::Bool(false)), Some(Dynamic::Bool(true))) => self.not(),
            _ => {
                // The line break that ends a heredoc is allowed only within parentheses.
                let is_loose = matches!(self.form, Form::Choice(_)) || self.text.ends_with(BREAK);
                let condition = if is_loose { self.operand() } else { self.text.clone() };
                let text = format!("{condition} ? {} : {}", yes.operand(), no.operand());
                Self { text, is_term: false, form: Form::Choice(Box::new([self.clone(), yes, no])) }
            }
        }
    }

    /// Applies `change` to each outcome. If none changes, the user's text stays.
    pub fn map(&self, change: &dyn Fn(&Self) -> Self) -> Self {
        let Form::Choice(parts) = &self.form else { return change(self) };
        let [condition, yes, no] = &**parts;
        let (new_yes, new_no) = (yes.map(change), no.map(change));
        if new_yes.text == yes.text && new_no.text == no.text {
            self.clone()
        } else {
            condition.choose(new_yes, new_no)
        }
    }

    pub fn equals(&self, word: &str) -> Self {
        self.map(&|each| match each.constant() {
            Some(value) => (value.as_text() == Some(word)).into(),
            None => Self::comparison(&each.operand(), &format!("{word:?}")),
        })
    }

    /// Whether it is null.
    fn is_missing(&self) -> Self {
        self.map(&|each| match &each.form {
            Form::Opaque => Self::comparison(&each.operand(), "null"),
            _ => each.is_null().into(),
        })
    }

    pub fn is_zero_or_null(&self) -> Self {
        self.map(&|each| match each.constant() {
            Some(value) => (value.as_number().unwrap_or(0.0) == 0.0).into(),
            None => Self::comparison(&format!("coalesce(tonumber({}), 0)", each.text), "0"),
        })
    }

    pub fn or_else(&self, default: &Self) -> Self {
        self.map(&|each| match &each.form {
            _ if each.is_null() => default.clone(),
            Form::Opaque | Form::Base64 if default.is_null() => each.clone(),
            Form::Opaque | Form::Base64 => Self::call("coalesce", [each, default]),
            _ => each.clone(),
        })
    }

    /// Null where the condition holds that `test` makes of the value.
    pub fn unless(&self, test: impl Fn(&Self) -> Self) -> Self {
        if is_short(&self.text) {
            return test(self).choose(Self::null(), self.clone());
        }
        let is_kept = test(&Self::term("value", Form::Opaque)).not();
        Self::term(format!("one([for value in [{}] : value if {}])", self.text, is_kept.text), Form::Opaque)
    }

    /// Whether it is null or `""`.
    pub fn is_blank(&self) -> Self {
        match self.unless_blank() {
            kept if kept.outcomes().iter().all(|each| !matches!(each.form, Form::Opaque)) => kept.is_missing(),
            _ => Self::comparison(&format!("length(compact([{}]))", self.text), "0"),
        }
    }

    pub fn unless_blank(&self) -> Self {
        match &self.form {
            _ if !self.may_be_blank() => self.clone(),
            Form::Constant(_) => Self::null(),
            Form::Choice(_) if self.outcomes().iter().all(|each| !each.may_be_blank() || each.is_unset()) => {
                self.map(&Self::unless_blank)
            }
            _ if self.is_term && self.text.len() <= SHORT / 2 => {
                self.unless(|value| Self::comparison(&value.text, "\"\""))
            }
            _ => Self::term(format!("one(compact([{}]))", self.text), Form::Opaque),
        }
    }

    fn may_be_blank(&self) -> bool {
        match &self.form {
            Form::Constant(value) => value.as_text() == Some(""),
            Form::Choice(parts) => {
                let [condition, yes, no] = &**parts;
                let is_open = |value: &Self, test| {
                    value.may_be_blank() && condition.text != format!("{} {test} \"\"", value.text)
                };
                is_open(yes, "!=") || is_open(no, "==")
            }
            form => matches!(form, Form::Opaque | Form::Base64),
        }
    }

    pub fn unless_zero(&self) -> Self {
        self.unless_number(|number| number == 0.0, "0")
    }

    pub fn unless_negative(&self) -> Self {
        self.unless_number(|number| number < 0.0, "-1")
    }

    fn unless_number(&self, is_unset: fn(f64) -> bool, unset: &str) -> Self {
        if self.outcomes().iter().any(|each| each.constant().is_none()) {
            return self.unless(|value| Self::comparison(&format!("tonumber({})", value.text), unset));
        }
        self.map(&|each| if each.value().as_number().is_some_and(is_unset) { Self::null() } else { each.clone() })
    }

    pub fn unless_empty(&self) -> Self {
        self.map(&|each| match &each.form {
            _ if each.is_unset() => Self::null(),
            Form::Each(of) if is_short(&of.text) => {
                Self::comparison(&format!("length({})", of.text), "0").choose(Self::null(), each.clone())
            }
            Form::Opaque | Form::Each(_) => {
                each.unless(|value| Self::comparison(&format!("try(length({}), 0)", value.text), "0"))
            }
            _ => each.clone(),
        })
    }

    /// The element of a list that has at most one, or null.
    pub fn only(&self) -> Self {
        self.map(&|each| match &each.form {
            Form::List(items) if items.len() < 2 => items.first().cloned().unwrap_or_else(Self::null),
            _ => Self::call("one", [each]),
        })
    }
}

fn is_short(text: &str) -> bool {
    text.len() <= SHORT && !text.contains(['\n', '\0'])
}

fn indented(lines: impl Iterator<Item = String>) -> String {
    String::from_iter(lines.map(|line| format!("{BREAK}{line}"))).replace(BREAK, &format!("{BREAK}  "))
}
