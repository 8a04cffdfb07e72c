//! Laws that hold for every operator and function, tried on values at the edges of their types.

use fastrand::Rng;
use rowtide::types::{DateTime, Decimal, Truncation, Type, Value, cast};

use super::*;
use crate::syntax::ast::BinaryOp;

/// Each line is a type, and then texts that convert to it.
const SAMPLES: &str = "\
    bit|0|1
    tinyint|0|255
    smallint|-32768|3
    int|-2147483648|-1|0|1|2|3|7|12|121|127|2147483647
    bigint|-9223372036854775808|9223372036854775807|2
    real|-3.4e38|0.1
    float|-1.7e308|1e-300|0|2.5|1e20
    decimal(38,0)|99999999999999999999999999999999999999|-1
    decimal(38,38)|-0.99999999999999999999999999999999999999|0
    decimal(5,2)|999.99|-0.50|2.00
    money|-922337203685477.5808|0.0001
    smallmoney|214748.3647
    char(3)|a|12
    varchar(40)||%|[a-|_é|1|-5.5|2024-02-29|+14:00|UTC|MD5|json|#,##0.0%;(0)|yyyy ffff zzz|N99|G0|E|X|😀
    nvarchar(2)|😀|A |ß
    nvarchar(max)|é😀İ|a.b
    text|abc
    xml|<a/>
    binary(2)|a
    varbinary(max)||abcdefghijklmnopq
    date|0001-01-01|9999-12-31
    time(0)|23:59:59
    smalldatetime|2079-06-06 23:59
    datetime|1753-01-01|9999-12-31 23:59:59.997
    datetime2(7)|0001-01-01|9999-12-31 23:59:59.9999999
    datetimeoffset(3)|0001-01-01 14:00 +14:00|9999-12-31 09:59 -14:00
    uniqueidentifier|6F9619FF-8B86-D011-B42D-00C04FC964FF";

type Sample = (ExprType, Value<'static>);

fn samples() -> Vec<Sample> {
    let mut samples = vec![(ExprType::NULL, Value::Null)];
    for line in SAMPLES.lines() {
        let mut fields = line.split('|');
        let ty: Type = fields.next().unwrap().parse().unwrap();
        for text in fields {
            let value = cast(text.into(), Type::VarCharMax, ty, Truncation::Refuse).unwrap();
            let literal =
                value.as_int().filter(|_| ty == Type::Int).map(|n| ExprType::integer(n as i32));
            samples.push((literal.unwrap_or(ExprType::of(ty)), value));
        }
    }
    samples
}

fn context() -> Context {
    Context::at(DateTime::UNIX_EPOCH)
}

/// A call may be refused, but it must not panic, and what it gives must be a value of its type.
fn check_call(
    label: &str,
    resolve: impl Fn(&[ExprType]) -> Result<Function>,
    arguments: &[&Sample],
) -> bool {
    let (types, mut values): (Vec<_>, Vec<_>) = arguments.iter().copied().cloned().unzip();
    let Ok(function) = resolve(&types) else { return false };
    let ty = function.result().ty;
    assert_eq!(ty.validate(), Ok(()), "{label} of {arguments:?}");
    let Ok(value) = function.call(&mut values, &context()) else { return false };
    if !value.is_null() {
        let mut cell = Vec::new();
        assert_eq!(ty.encode(&value, &mut cell), Ok(()), "{label} of {arguments:?}");
        assert_eq!(
            ty.decode(&cell).unwrap().to_string(),
            value.to_string(),
            "{label} of {arguments:?}"
        );
    }
    true
}

#[test]
fn functions_give_values_of_their_types() {
    let (samples, mut rng) = (samples(), Rng::with_seed(1));
    let integers: Vec<_> = samples
        .iter()
        .filter(|(ty, _)| ty.constant().is_some_and(|n| (0..8).contains(&n)))
        .collect();
    let mut try_many = |label: &str,
                        least: usize,
                        most: usize,
                        resolve: &dyn Fn(&[ExprType]) -> Result<Function>| {
        let succeeded = (0..1500).filter(|_| {
            let count = rng.usize(least..=most.min(least + 2));
            let mut pick = || match rng.usize(..count.max(3)) {
                ..=2 if count < 5 || rng.bool() => &samples[rng.usize(..samples.len())],
                _ => integers[rng.usize(..integers.len())],
            };
            check_call(label, resolve, &(0..count).map(|_| pick()).collect::<Vec<_>>())
        });
        assert!(succeeded.count() > 0, "{label} never succeeded");
    };
    for &(name, least, most, _) in functions::definitions() {
        try_many(name, least, most, &|types| function(name, types).map(Option::unwrap));
    }
    for part in ["yy", "qq", "wk", "dd", "hh", "ms"] {
        for (name, count) in [("DATEADD", 2), ("DATEDIFF", 2), ("DATENAME", 1), ("DATETRUNC", 1)] {
            try_many(name, count, count, &|types| date_function(name, part, types));
        }
    }
    try_many("LIKE", 2, 3, &like);
    try_many("AT TIME ZONE", 2, 2, &|types| at_time_zone(&[types[0], types[1]]));
}

#[test]
fn operators_and_conversions_give_values_of_their_types() {
    use BinaryOp::*;
    let samples = samples();
    let styles = [1, 2, 127].map(|style| (ExprType::integer(style), Value::from(style)));
    for left in &samples {
        check_call("-", |types| negate(types[0]), &[left]);
        check_call("~", |types| bit_not(types[0]), &[left]);
        for right in &samples {
            for op in [Add, Subtract, Multiply, Divide, Modulo, BitXor] {
                check_call(
                    &format!("{op:?}"),
                    |types| operator(op, types[0], types[1]),
                    &[left, right],
                );
            }
            let to = right.0.ty;
            check_call("CAST", |types| convert(types, to, OnFailure::Raise), &[left]);
            check_call("PARSE", |types| parse(types, to, OnFailure::Raise), &[left]);
            for style in &styles {
                check_call("CONVERT", |types| convert(types, to, OnFailure::Raise), &[left, style]);
            }
        }
    }
}

#[test]
fn keys_agree_with_comparisons() {
    let samples = samples();
    for (left, right) in
        samples.iter().flat_map(|left| samples.iter().map(move |right| (left, right)))
    {
        let Ok(comparison) = Comparison::new(left.0, right.0) else { continue };
        let converted = [(comparison.left, left), (comparison.right, right)]
            .map(|(conversion, side)| conversion.apply(side.1.clone(), &context()));
        let [Ok(a), Ok(b)] = converted else { continue };
        let (ordering, converted) = (order(&a, &b, comparison.collation), [a, b]);
        let keys = converted.each_ref().map(|value| {
            let mut key = Vec::new();
            append_key(value, comparison.collation, &mut key);
            key
        });
        assert_eq!(keys[0] == keys[1], ordering.is_eq(), "{left:?} and {right:?}");
    }
}

/// A character outside the basic plane is one of `char` and two of `nchar`.
#[test]
fn texts_that_meet_lose_no_character() {
    let full = |spelling: &str| {
        let ty: Type = spelling.parse().unwrap();
        let count = ty.length().unwrap() / (1 + usize::from(ty.is_national()));
        let value = cast("🌊".repeat(count).into(), Type::Text, ty, Truncation::Refuse).unwrap();
        (ExprType::of(ty), value, count)
    };
    let waves = |value: Value<'_>| value.as_text().unwrap().matches('🌊').count();
    let short =
        ["char(1)", "char(5)", "varchar(3)", "nchar(2)", "nchar(7)", "nchar(20)", "nvarchar(2)"];
    let (short, long) = (short.map(full), ["char(3000)", "varchar(8000)"].map(full));
    let mut rng = Rng::with_seed(4);
    for _ in 0..300 {
        let branches =
            [0; 3].map(|_| rng.choice(Vec::from_iter(short.iter().chain(&long))).unwrap());
        let common = common_type(&branches.map(|branch| branch.0)).unwrap();
        for (ty, value, count) in branches {
            let brought = Conversion::branch(*ty, common).unwrap().apply(value.clone(), &context());
            assert_eq!(waves(brought.unwrap()), *count, "{} as {}", ty.ty, common.ty);
        }
        let [a, b] = [0; 2].map(|_| rng.choice(&short).unwrap());
        let number = |n: i32| (ExprType::integer(n), Value::from(n), 0);
        for (name, arguments) in [
            ("CONCAT", vec![a, b]),
            ("CONCAT_WS", vec![a, b, b, b]),
            ("STUFF", vec![a, &number(1), &number(0), b]),
        ] {
            let (types, mut values): (Vec<_>, Vec<_>) =
                arguments.iter().map(|own| (own.0, own.1.clone())).unzip();
            let joined = function(name, &types).unwrap().unwrap().call(&mut values, &context());
            let expected = if name == "CONCAT_WS" { 2 * a.2 + 3 * b.2 } else { a.2 + b.2 };
            assert_eq!(waves(joined.unwrap()), expected, "{name} of {} and {}", a.0.ty, b.0.ty);
        }
    }
}

/// The quotient is cut off, so it and the next one up must enclose the dividend.
#[test]
fn a_quotient_is_exact_to_its_last_digit() {
    let mut rng = Rng::with_seed(2);
    for _ in 0..2000 {
        let [a, b] = [0, 1].map(|_| Decimal::new(rng.i128(1..1_000_000_000), rng.u8(..=9)));
        let types = [a, b].map(|n| ExprType::of(Type::Decimal { precision: 9, scale: n.scale }));
        let divide = operator(BinaryOp::Divide, types[0], types[1]).unwrap();
        let q = divide.call(&mut [a.into(), b.into()], &context()).unwrap().to_decimal().unwrap();
        let times_b = |mantissa: i128| Decimal::new(mantissa * b.mantissa, q.scale + b.scale);
        assert!(times_b(q.mantissa) <= a && a < times_b(q.mantissa + 1), "{a} / {b} gave {q}");
    }
}

#[test]
fn like_agrees_with_its_definition() {
    fn matches(text: &[u8], pattern: &[u8]) -> bool {
        match (pattern, text) {
            ([], _) => text.is_empty(),
            ([b'%', rest @ ..], _) => (0..=text.len()).any(|taken| matches(&text[taken..], rest)),
            ([wanted, rest @ ..], [first, text @ ..]) => {
                (*wanted == b'_' || wanted.eq_ignore_ascii_case(first)) && matches(text, rest)
            }
            _ => false,
        }
    }
    let (function, mut rng) = (like(&[ExprType::of(Type::Text); 2]).unwrap(), Rng::with_seed(3));
    for _ in 0..20_000 {
        let [text, pattern] = ["aAb", "ab%%_"].map(|alphabet| {
            (0..rng.usize(..7))
                .filter_map(|_| rng.choice(alphabet.bytes()).map(char::from))
                .collect::<String>()
        });
        let found = function.call(&mut [(&text).into(), (&pattern).into()], &context()).unwrap();
        assert_eq!(
            found,
            matches(text.as_bytes(), pattern.as_bytes()).into(),
            "{text} LIKE {pattern}"
        );
    }
}
