//! What can be told of an argument's value without evaluating it. A variable may be given anything.

use super::{
    references::{Rewriter, Scope},
    syntax::{Kind, Node, Step},
};
use crate::lifecycle::migration::expression::{BREAK, Expr, Form};

/// Locals may refer to each other in a circle.
const MOST_HOPS: usize = 6;
/// No resource has an empty one of these.
const FILLED: [&str; 8] =
    ["id", "name", "address", "cidr", "access_ip_v4", "mac_address", "vip_port_id", "public_key_openssh"];

impl<'a> Rewriter<'a> {
    pub fn expr(&self, node: &'a Node, scope: &Scope<'a>) -> Expr {
        let part = |node| {
            let own = self.expr(node, scope);
            // It may leave the brackets that let it span lines.
            let is_loose = own.text.contains('\n') && !own.text.starts_with(['(', '[', '{']);
            if is_loose { Expr::term(format!("({})", own.text), own.form) } else { own }
        };
        let form = match &node.kind {
            Kind::List(items) => Form::List(items.iter().map(part).collect()),
            Kind::Object(entries) => {
                let entries = entries.iter().map(|(key, value)| Some((key.text()?.to_owned(), part(value))));
                entries.collect::<Option<_>>().map_or(Form::Opaque, Form::Object)
            }
            Kind::Choice(parts) => Form::Choice(Box::new(parts.each_ref().map(part))),
            Kind::Group(inner) => self.expr(inner, scope).form,
            _ => self.form(node, MOST_HOPS),
        };
        // A heredoc's last word has to end its line.
        let is_heredoc = |last: &Node| last.place.end == node.place.end && self.source(last).starts_with("<<");
        let ends_line = node.has(&is_heredoc);
        let text = self.render(node, scope) + if ends_line { BREAK } else { "" };
        Expr { text, is_term: !ends_line && !matches!(node.kind, Kind::Choice(_) | Kind::Operation(_)), form }
    }

    /// A form that holds no text, so the node may be in another file.
    fn form(&self, node: &Node, hops: usize) -> Form {
        let Some(hops) = hops.checked_sub(1) else { return Form::Opaque };
        match &node.kind {
            Kind::Constant(value) => Form::Constant(value.clone()),
            Kind::Template(text, _) if is_plain(text) => Form::PlainText,
            Kind::Template(text, _) if !text.is_empty() => Form::Filled,
            Kind::List(items) if !items.is_empty() => Form::Filled,
            Kind::Group(inner) => self.form(inner, hops),
            Kind::Choice(parts) => match [&parts[1], &parts[2]].map(|each| self.form(each, hops)) {
                [Form::PlainText, Form::PlainText] => Form::PlainText,
                [Form::Base64, Form::Base64] => Form::Base64,
                [Form::Filled, Form::Filled] => Form::Filled,
                _ => Form::Opaque,
            },
            Kind::Call(name, arguments) => match (name.as_str(), arguments.first()) {
                ("base64encode" | "base64gzip" | "filebase64" | "textencodebase64", _) => Form::Base64,
                ("jsonencode" | "yamlencode", _) => Form::PlainText,
                ("file" | "templatefile", Some(path)) => match self.tree.named_file(self.module, path) {
                    Some(text) if is_plain(text.split(['$', '%']).next().unwrap_or_default()) => Form::PlainText,
                    Some(text) if text.contains("#cloud-config") => Form::PlainText,
                    _ => Form::Filled,
                },
                ("cidrhost" | "cidrsubnet", _) => Form::Filled,
                ("chomp" | "trimspace" | "sensitive", Some(inner)) => match self.form(inner, hops) {
                    Form::Constant(_) => Form::Opaque,
                    form => form,
                },
                ("element", Some(list)) if let Some((address, steps)) = list.address() => {
                    self.attribute_form(&address, steps, hops)
                }
                _ => Form::Opaque,
            },
            _ => match node.address() {
                Some((name, []))
                    if let Some(local) = name.strip_prefix("local.").and_then(|name| self.locals.get(name)) =>
                {
                    // People flip a local later, so its value is never written in its place.
                    match self.form(local, hops) {
                        Form::Constant(value) => match value.as_text() {
                            Some(text) if is_plain(text) => Form::PlainText,
                            Some(text) if !text.is_empty() => Form::Filled,
                            _ => Form::Opaque,
                        },
                        form => form,
                    }
                }
                Some((name, [])) if name == "each.key" => Form::Filled,
                Some((name, steps)) if !steps.iter().any(Step::is_splat) => self.attribute_form(&name, steps, hops),
                _ => Form::Opaque,
            },
        }
    }

    fn attribute_form(&self, address: &str, steps: &[Step], hops: usize) -> Form {
        let kind = address.trim_start_matches("data.").split('.').next().unwrap_or_default();
        let argument = |name| {
            let block = self.module.blocks().find(|block| block.address().as_deref() == Some(address));
            block.and_then(|block| block.get(name)).map(|value| self.form(value, hops))
        };
        match (kind, steps.last().and_then(Step::name).unwrap_or_default()) {
            ("cloudinit_config" | "template_cloudinit_config", "rendered") => {
                match argument("base64_encode").map_or(Some(true), |form| Expr::term("", form).flag()) {
                    Some(true) => Form::Base64,
                    Some(false) => Form::PlainText,
                    None => Form::Filled,
                }
            }
            ("ct_config" | "ignition_config", "rendered") => Form::PlainText,
            ("template_file", "rendered") if matches!(argument("template"), Some(Form::PlainText)) => Form::PlainText,
            (_, name)
                if FILLED.contains(&name)
                    && ["openstack_", "steady_", "tls_"].iter().any(|own| kind.starts_with(own)) =>
            {
                Form::Filled
            }
            _ => Form::Opaque,
        }
    }
}

fn is_plain(text: &str) -> bool {
    text.contains(|letter: char| !letter.is_ascii_alphanumeric() && !"+/=\r\n".contains(letter))
}
