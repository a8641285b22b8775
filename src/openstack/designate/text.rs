//! The text of a TXT record, and the quoted strings in which Designate takes it.

/// Designate counts a string's quotes and escapes among its 255 characters.
const LONGEST_STRING: usize = 253;

/// What a record says. A value that is nothing but quoted strings is read as in a zone file, and any other as it is.
pub fn decode(value: &str) -> Vec<u8> {
    unquote(value.trim()).unwrap_or_else(|| value.into())
}

fn unquote(value: &str) -> Option<Vec<u8>> {
    let (mut text, mut rest) = (Vec::new(), value.as_bytes().strip_prefix(b"\"")?);
    loop {
        let (byte, after) = match rest {
            [b'"'] => return Some(text),
            [b'"', after @ ..] => {
                rest = after.trim_ascii_start().strip_prefix(b"\"")?;
                continue;
            }
            [b'\\', digit, ..] if digit.is_ascii_digit() => {
                (str::from_utf8(rest.get(1..4)?).ok()?.parse().ok()?, rest.get(4..)?)
            }
            [b'\\', byte, after @ ..] | [byte, after @ ..] => (*byte, after),
            [] => return None,
        };
        text.push(byte);
        rest = after;
    }
}

/// One quoted string if that holds the text, since Designate refuses several short ones.
pub fn encode(text: &[u8]) -> String {
    let whole = String::from_iter(text.iter().map(|byte| escape(*byte, r#"\""#)));
    if whole.len() <= LONGEST_STRING {
        return format!("\"{whole}\"");
    }
    let (mut strings, mut room) = (String::from('"'), LONGEST_STRING);
    // Designate splits at `" "` even where the first quote is escaped, so a quote goes by its number.
    for piece in text.iter().map(|byte| escape(*byte, r"\034")) {
        if piece.len() > room {
            (strings, room) = (strings + "\" \"", LONGEST_STRING);
        }
        (strings, room) = (strings + &piece, room - piece.len());
    }
    strings + "\""
}

fn escape(byte: u8, quote: &str) -> String {
    match byte {
        b'"' => quote.into(),
        b'\\' => r"\\".into(),
        b' '..=b'~' => char::from(byte).into(),
        _ => format!("\\{byte:03}"),
    }
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, sample::select};

    use super::*;

    #[test]
    fn only_a_value_that_is_wholly_quoted_is_unquoted() {
        for (value, text) in [(r#""a" "b""#, "ab"), (r#""a""b""#, "ab"), (r#""\"\\\195\169""#, "\"\\é"), (r#""""#, "")]
        {
            assert_eq!(decode(value), text.as_bytes());
        }
        for plain in [r#""a" b"#, r#""a"#, r#""a\""#, r#""\256""#, r#""\1""#, r"a\032", " a ", "\""] {
            assert_eq!(decode(plain), plain.as_bytes());
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn any_text_comes_back_from_strings_that_designate_takes(text in vec(select(&b"aaaaa1 \"\\\n\xff"[..]), 0..600)) {
            let record = encode(&text);
            prop_assert_eq!(decode(&record), text);
            let strings = Vec::from_iter(record[1..record.len() - 1].split("\" \""));
            let are_short = strings.iter().all(|string| string.len() <= LONGEST_STRING && !string.contains('"'));
            prop_assert!(record.len() <= 255 || are_short);
        }
    }
}
