use super::ast::{Dml, Expr, QueryBody, SelectItem, StatementKind};
use super::*;

fn refusal(text: &str) -> Error {
    parse_batch(text, &[]).expect_err(text)
}

fn count(text: &str) -> usize {
    parse_batch(text, &[]).unwrap_or_else(|error| panic!("{text}\n{error}")).statements.len()
}

#[test]
fn statements_end_without_semicolons() {
    for text in [
        "DELETE FROM t\nROLLBACK",
        "SELECT a FROM t\nCOMMIT",
        "SELECT 1\nTHROW 50000, 'x', 1",
        "EXEC p\nEXEC q 1, DEFAULT, word",
        "EXEC p\nagain:",
        "BEGIN TRAN\nSELECT 1",
        "SELECT 1 AS ''\nSELECT 2 'b'",
        "RETURN\nSELECT 1",
        "INSERT t SELECT 1\nINSERT t DEFAULT VALUES",
        "ALTER DATABASE d SET OFFLINE\nUSE d",
        "ALTER DATABASE d SET RECOVERY FULL\nUSE d",
        "CREATE TABLE t (a int, timestamp)\nWITH c AS (SELECT 1 AS a) SELECT a FROM c",
        "SELECT a FROM t ORDER BY a OFFSET 1 ROWS\nFETCH NEXT FROM c",
        "sp_help t\nPRINT 1",
        "IF 1 = 1 PRINT 1; ELSE PRINT 2\nPRINT 3",
        "UPDATE STATISTICS t WITH SAMPLE 5 PERCENT, NORECOMPUTE\nUPDATE t SET a += 1",
    ] {
        assert_eq!(count(text), 2, "{text}");
    }
}

#[test]
fn parentheses_may_hold_values_conditions_queries_or_joins() {
    for text in [
        "SELECT 1 WHERE ((a) = 1 AND ((b + 1) * 2 > (SELECT 1) OR NOT (c IS NULL)))",
        "SELECT ((SELECT 1) + 1), ((SELECT 1) UNION (SELECT 1))",
        "SELECT * FROM ((SELECT 1 AS a) x JOIN (b JOIN c ON 1 = 1) ON 1 = 1)",
        "SELECT * FROM ((SELECT 1 AS a) UNION ALL (SELECT 2)) x",
        "SELECT * FROM a JOIN b JOIN c ON 1 = 1 ON 1 = 1, d (NOLOCK)",
        "INSERT t (SELECT 1)",
    ] {
        assert_eq!(count(text), 1, "{text}");
    }
    assert_eq!(refusal("SELECT 1 WHERE (a)").number(), 4145);
    assert_eq!(refusal("SELECT (a = 1) + 1").number(), 102);
}

#[test]
fn operators_bind_as_in_sql_server() {
    for (text, grouped) in
        [("1 + 2 * 3", "1 + (2 * 3)"), ("8 / -2 * 2", "8 / (-(2 * 2))"), ("~1 * 2", "(~1) * 2")]
    {
        assert_eq!(parse_value(text), parse_value(grouped));
    }
    assert_eq!(
        parse_condition("NOT a = 1 OR b = 1 AND c = 1"),
        parse_condition("(NOT (a = 1)) OR (b = 1 AND c = 1)")
    );
}

#[test]
fn long_chains_are_flat() {
    let chain = |item: &str, operator: &str| vec![item; 5000].join(operator);
    assert!(
        matches!(parse_condition(&chain("a = 1", " OR ")), Ok(Expr::Or(all)) if all.len() == 5000)
    );
    assert!(
        matches!(parse_value(&chain("1", " + ")), Ok(Expr::Chain(_, rest)) if rest.len() == 4999)
    );
    assert_eq!(count(&chain("SELECT 1", " UNION ")), 1);
    assert_eq!(count(&chain("IF a = 1 PRINT 1", " ELSE ")), 1);
    assert_eq!(count(&format!("INSERT t VALUES {}", chain("(1, 'a')", ","))), 1);
}

#[test]
fn every_kind_of_nesting_has_the_limit() {
    for (head, open, core, close) in [
        ("SELECT ", "(", "1", ")"),
        ("SELECT ", "(SELECT ", "1", ")"),
        ("SELECT ", "- ", "1", ""),
        ("SELECT ", "ABS(", "1", ")"),
        ("SELECT ", "CASE WHEN 1 = 1 THEN ", "1", " END"),
        ("SELECT 1 WHERE ", "NOT ", "1 = 1", ""),
        ("SELECT * FROM t", " JOIN t", "", " ON 1 = 1"),
        ("", "BEGIN ", "PRINT 1", " END"),
        ("", "IF 1 = 1 ", "PRINT 1", ""),
        ("", "WHILE 1 = 1 ", "PRINT 1", ""),
    ] {
        let nest =
            |depth: usize| format!("{head}{}{core}{}", open.repeat(depth), close.repeat(depth));
        assert_eq!(count(&nest(MAX_NESTING)), 1);
        assert_eq!(refusal(&nest(5000)).number(), 191, "{open}{close}");
    }
    assert_eq!(refusal(&format!("SELECT a{}", " COLLATE c".repeat(5000))).number(), 191);
}

#[test]
fn errors_name_the_line_and_the_column() {
    let error = refusal("SELECT 1\nSELECT é, FROM t");
    assert_eq!((error.number(), error.line()), (156, Some(2)));
    assert!(error.text().ends_with("(line 2, column 11)."), "{error}");
    for line_break in ["\n", "\r\n", "\r"] {
        let script = ["PRINT 1 -- a", "GO", "", "PRINT"].join(line_break);
        let last = batches(&script).last().unwrap();
        assert_eq!((last.first_line, refusal(last.text).line()), (3, Some(2)));
    }
    assert!(refusal("SELECT ‘a’").text().contains("curly quote"));
}

#[test]
fn double_quotes_follow_the_setting_within_a_batch() {
    let batch = parse_batch(
        r#"SET QUOTED_IDENTIFIER OFF SELECT "it's" ALTER TABLE t ADD a char DEFAULT "'""#,
        &[],
    );
    let statements = batch.unwrap().statements;
    let StatementKind::Dml(dml) = &statements[1].kind else { panic!() };
    let Dml::Select(ast::Query { body: QueryBody::Select(select), .. }) = &**dml else { panic!() };
    assert_eq!(select.items, [SelectItem::Value(parse_value("'it''s'").unwrap(), None)]);
    assert!(
        matches!(&statements[2].kind, StatementKind::Ddl(ddl) if ddl.text.ends_with("DEFAULT ''''"))
    );
}

#[test]
fn go_separates_only_on_a_line_of_its_own() {
    let script =
        "go\r\nPRINT '\nGO\n' /*\nGO\n*/\r\n  Go 3 -- thrice\r\nSELECT 1 go\nGO /* a\nb */ PRINT 2";
    let found: Vec<_> =
        batches(script).map(|batch| (batch.text.trim(), batch.first_line, batch.repeat)).collect();
    assert_eq!(
        found,
        [("PRINT '\nGO\n' /*\nGO\n*/", 2, 3), ("SELECT 1 go", 8, 1), ("/* a\nb */ PRINT 2", 9, 1)]
    );
}

#[test]
fn typing_ends_at_go_or_at_a_closing_semicolon() {
    for text in [
        "SELECT 1;",
        "SELECT 1\nGO",
        "SELECT 1\ngo 2",
        "SELECT FROM;",
        "BEGIN PRINT 1; END;",
        "BEGIN TRAN;",
    ] {
        assert!(is_complete(text), "{text}");
    }
    for text in
        ["SELECT 1", "SELECT ';", "BEGIN PRINT 1;", "CREATE PROC p AS PRINT 1;", "SELECT 1 -- ;"]
    {
        assert!(!is_complete(text), "{text}");
    }
}

#[test]
fn names_in_strings_need_no_brackets() {
    assert_eq!(parse_name_parts("d..Order Details").unwrap(), ["d", "", "Order Details"]);
    assert_eq!(
        parse_name_parts(&format!("\"s\" . {}", quote_name("a.]b"))).unwrap(),
        ["s", "a.]b"]
    );
    assert_eq!(parse_object_name("[a"), None);
    assert_eq!(parse_object_name("a.b.c.d"), None);
}

#[test]
fn statements_share_a_form_if_only_the_values_of_liftable_literals_differ() {
    let forms = |text| {
        let batch = super::Source::new(text).parse(&[], &mut super::Forms::default());
        let form = |statement: &super::ast::Statement| match &statement.kind {
            StatementKind::Lifted(form, _) => Some(form.id),
            _ => None,
        };
        Vec::from_iter(batch.unwrap().statements.iter().map(form))
    };
    for text in [
        "INSERT t VALUES (1, 'a', NULL) INSERT t VALUES (22, 'bb', NULL)",
        "UPDATE t SET a = -1 WHERE b = N'x' AND c > 1.5; UPDATE t SET a = -2 WHERE b = N'' AND c > 2.5",
        "SELECT sys.f(1) FROM t WHERE a = 1 SELECT sys.f(2) FROM t WHERE a = 2;",
    ] {
        assert_eq!(forms(text), [Some(0), Some(0)], "{text}");
    }
    assert_eq!(forms("DELETE t WHERE a = 1.5 DELETE t WHERE a = 1.55"), [Some(0), Some(1)]);
    assert_eq!(forms("DELETE t WHERE a = 1; DELETE t WHERE a = 2 OR b IS NULL"), [Some(0), None]);
    for text in [
        "SELECT 1",
        "SELECT TOP 1 a FROM t WHERE a = 1",
        "SELECT a FROM t WHERE a = 1 ORDER BY 1",
        "SELECT a AS 'b' FROM t WHERE a = 1",
        "SELECT a FROM t WHERE a LIKE '%b'",
        "UPDATE t SET a += 1",
        "DELETE t WHERE a = 1 OPTION (MAXRECURSION 100)",
    ] {
        assert_eq!(forms(text), [None], "{text}");
    }
}
