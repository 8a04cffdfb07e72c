//! "Did you mean" for a mistyped name.

use std::fmt;

use rowtide::types::fold_name;

/// The known name that is nearest to a mistyped one, if any is near. It prints as the end of a message, or not at all.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Suggestion(Option<String>);

impl Suggestion {
    /// Looks among `known` for a name that differs from `typed` in at most a third of its letters. A name of one or two
    /// letters is near too many others to get any.
    pub fn new(typed: &str, known: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let typed = fold_name(typed);
        let allowed = typed.chars().count() / 3;
        let near = |name: String| {
            let distance = strsim::osa_distance(&typed, &fold_name(&name));
            (distance <= allowed && allowed > 0).then_some((distance, name))
        };
        Self(
            known
                .into_iter()
                .filter_map(|name| near(name.as_ref().to_owned()))
                .min()
                .map(|(_, name)| name),
        )
    }
}

impl fmt::Display for Suggestion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.as_ref().map_or(Ok(()), |name| write!(f, "; did you mean {name}?"))
    }
}
