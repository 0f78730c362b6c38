//! Changes `config.toml`, and keeps its comments and its order.

use std::{fs, io};

use serde::Serialize;
use serde_json::{Map, Value};
use toml_edit::ser::ValueSerializer;
use toml_edit::{Document, DocumentMut, Item, TableLike};

use crate::{AtPath, Config, Error, Settings, lock_beside, saved, write_private};

impl Config {
    /// The file as it is now.
    pub fn text(&self) -> Result<String, Error> {
        match fs::read_to_string(self.paths.config()) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(String::new()),
            read => Ok(read.at(&self.paths.config())?),
        }
    }

    /// By dotted name; null brings back the default. Nothing is written unless the result passes `check`.
    pub fn change(
        &self,
        changes: &Map<String, Value>,
        check: impl FnOnce(&Self) -> Result<(), String>,
    ) -> Result<(), Error> {
        let path = self.paths.config();
        let (_held, old) = (lock_beside(&path)?, self.text()?);
        Settings::parse(&old, &path)?;
        let mut text = saved::plain(&old);
        for (name, value) in changes {
            let refused = |cause| Error::Invalid(format!("{name} was not changed: {cause}."));
            let names: Vec<_> = name.split('.').collect();
            let new =
                if value.is_null() { unset(&text, &names) } else { set(&text, &names, value) };
            text = new.ok_or_else(|| refused("that is not a value for it".into()))?;
            if let Err(Error::Syntax { cause, .. }) = Settings::parse(&text, &path) {
                return Err(refused(cause));
            }
        }
        check(&Self { settings: Settings::parse(&text, &path)?, ..self.clone() })
            .map_err(|cause| Error::Invalid(format!("Nothing was changed. {cause}")))?;
        Ok(write_private(&path.canonicalize().unwrap_or(path), saved::in_style_of(&old, &text))?)
    }
}

fn table_at<'a>(document: &'a mut DocumentMut, names: &[&str]) -> Option<&'a mut dyn TableLike> {
    let table = names.iter().enumerate().try_fold(document.as_item_mut(), |item, (depth, name)| {
        let new = if depth == 0 {
            toml_edit::table()
        } else {
            toml_edit::value(toml_edit::InlineTable::new())
        };
        Some(item.as_table_like_mut()?.entry(name).or_insert(new))
    });
    table?.as_table_like_mut()
}

fn set(text: &str, names: &[&str], value: &Value) -> Option<String> {
    let (mut document, (name, tables)) = (text.parse().ok()?, names.split_last()?);
    let mut value = value.serialize(ValueSerializer::new()).ok()?;
    let item = table_at(&mut document, tables)?.entry(name).or_insert(Item::None);
    if let Some(old) = item.as_value() {
        *value.decor_mut() = old.decor().clone();
    }
    *item = Item::Value(value);
    Some(document.to_string())
}

/// A line is made a comment, since the comments around it would be removed with it.
fn unset(text: &str, names: &[&str]) -> Option<String> {
    let (document, (name, tables)) = (Document::parse(text).ok()?, names.split_last()?);
    let table = tables.iter().try_fold(document.as_item(), |item, name| item.get(name));
    let Some(item) = table.and_then(|table| table.get(name)) else { return Some(text.into()) };
    if table?.is_inline_table() {
        let mut document = document.into_mut();
        table_at(&mut document, tables)?.remove(name);
        return Some(document.to_string());
    }
    let span = item.span()?;
    let start = text.get(..span.start)?.rfind('\n').map_or(0, |end| end + 1);
    let (mut new, lines) = (text.to_owned(), text.get(start..span.end)?);
    new.replace_range(start..span.end, &format!("# {}", lines.replace('\n', "\n# ")));
    Some(new)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn changed(text: &str, changes: Value) -> (Result<(), Error>, String) {
        let home = tempfile::tempdir().unwrap();
        let variables = [("LANTERN_HOME", home.path().to_str().unwrap())];
        let config = Config::load(variables.into_iter().collect()).unwrap();
        fs::write(config.paths.config(), text).unwrap();
        (config.change(changes.as_object().unwrap(), |_| Ok(())), config.text().unwrap())
    }

    #[test]
    fn every_comment_outlasts_a_change() {
        let old = "\u{feff}# Mine\r\n[tools]\r\n# Why\r\nrounds = 3 # few\r\n# Bold\r\ntrust = 'yolo' # for now\r\nrules = { a = 'ask' }\r\n";
        let (result, new) = changed(
            old,
            json!({ "tools.rounds": 5, "tools.trust": null, "tools.rules.a": null, "zone": null }),
        );
        result.unwrap();
        assert_eq!(
            new,
            old.replace('3', "5").replace("trust", "# trust").replace("{ a = 'ask' }", "{}")
        );

        let template = crate::data::CONFIG_TEMPLATE;
        let (_, new) =
            changed(template, json!({ "language": "de", "model.fast.name": "a\"\nport = 1" }));
        let settings = Settings::parse(&new, "".as_ref()).unwrap();
        assert_eq!((&*settings.language.code, settings.port), ("de", 4519));
        assert!(
            template.lines().all(|line| new.contains(line)) && settings.model.fast.name.is_some()
        );
    }

    #[test]
    fn a_wrong_value_is_named_and_nothing_is_written() {
        let (result, text) = changed("port = 1\n", json!({ "port": 2, "speaking.speed": 9 }));
        assert!(
            result
                .unwrap_err()
                .to_string()
                .starts_with("speaking.speed was not changed: expected a speed")
        );
        assert_eq!(text, "port = 1\n");
    }
}
