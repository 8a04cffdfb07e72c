//! No text panics the parser, every refusal names its line, and a definition's stored text parses
//! back to the same definition.
#![no_main]

use libfuzzer_sys::fuzz_target;
use rowtide_sql::syntax::{self, ast};

fuzz_target!(|script: &str| {
    syntax::is_complete(script);
    syntax::parse_name_parts(script);
    assert_eq!(
        syntax::parse_name_parts(&syntax::quote_name(script)),
        Some(vec![script.to_owned()])
    );

    for batch in syntax::batches(script) {
        match syntax::parse_batch(batch.text, &[]) {
            Err(error) => assert!(error.line().is_some(), "{error}"),
            Ok(parsed) => {
                for statement in parsed.statements {
                    if let ast::StatementKind::Ddl(ddl) = statement.kind
                        && let ast::Ddl::Define(_, module) = ddl.node
                    {
                        assert_eq!(syntax::parse_module(&ddl.text), Ok(module));
                    }
                }
            }
        }
    }
});
