//! `sp_set_session_context`.

use rowtide::types::Type;

use super::{Call, SystemParameter, SystemProcedure};
use crate::session::state::ContextValue;
use crate::{Error, Result};

/// The most that a session's context holds. Every commit carries it as its tags.
const MAX_CONTEXT_BYTES: usize = 32 << 10;

pub(crate) const SET_SESSION_CONTEXT: SystemProcedure = SystemProcedure {
    name: "sp_set_session_context",
    parameters: &[
        SystemParameter::required("@key", Type::NVarChar(128)),
        SystemParameter::required("@value", Type::NVarChar(4000)),
        SystemParameter::optional("@read_only", Type::Bit),
    ],
    run: set_session_context,
};

fn set_session_context(call: &mut Call<'_, '_>) -> Result<()> {
    let key = call.text(0).filter(|key| !key.is_empty()).map(str::to_owned);
    let key = key.ok_or_else(|| {
        Error::new(15666, "The key of a session's context cannot be NULL or empty.")
    })?;
    let entry =
        ContextValue { value: call.text(1).map(str::to_owned), read_only: call.int(2) == Some(1) };
    let context = &mut call.run.state.session_context;
    if context.get(&key).is_some_and(|old| old.read_only) {
        return Err(Error::new(
            15664,
            format!("The key {key} was set as read-only, so it stays as it is."),
        ));
    }
    let others = context.iter().filter(|(other, _)| **other != key);
    let sizes = others
        .chain([(&key, &entry)])
        .map(|(key, entry)| key.len() + entry.value.as_ref().map_or(0, String::len));
    if sizes.sum::<usize>() > MAX_CONTEXT_BYTES {
        let text = format!(
            "A session's context holds at most {MAX_CONTEXT_BYTES} bytes; set some keys to NULL."
        );
        return Err(Error::new(15665, text));
    }
    if entry.value.is_none() && !entry.read_only {
        context.remove(&key);
    } else {
        context.insert(key, entry);
    }
    Ok(())
}
