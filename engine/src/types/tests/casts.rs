//! Conversions whose results SQL Server documents.

use crate::types::{Truncation, Type, ValueError, cast};

/// Each line is `text > type > type ... = result`: the text is cast through the types in turn.
fn check(overflow: Truncation, table: &str) {
    for line in table.lines().map(str::trim).filter(|line| !line.is_empty()) {
        let (steps, expected) = line.split_once(" = ").unwrap();
        let (text, types) = steps.split_once(" > ").unwrap();
        let result = types.split(" > ").try_fold(
            (text.trim_matches('\'').into(), Type::VarCharMax),
            |(value, from), to| {
                let to = to.parse()?;
                Ok::<_, ValueError>((cast(value, from, to, overflow)?, to))
            },
        );
        let found = match result {
            Ok((value, ty)) => ty.to_text(&value),
            Err(error) => format!("{error:?}").split(' ').next().unwrap().to_owned(),
        };
        assert_eq!(found, expected.trim_matches('\''), "{line}");
    }
}

#[test]
fn numbers() {
    let table = "
        ' 12 ' > int = 12
        '' > int = 0
        '' > decimal(5,2) = BadText
        1.5 > int = BadText
        256 > tinyint = Overflow
        TRUE > bit = 1
        -7 > bit = 1
        -10.6496 > decimal(9,4) > int = -10
        10.6496 > money > int = 11
        10.9 > float > int = 10
        -2.345 > decimal(5,2) = -2.35
        999.995 > decimal(5,2) = Overflow
        1e3 > decimal(9,2) = BadText
        1d3 > float = 1000
        inf > float = BadText
        1e39 > real = Overflow
        0.5 > float > decimal(1,0) = 1
        2.675 > float > decimal(5,2) = 2.67
        -$1,234.56789 > money = -1234.5679
        214748.3648 > smallmoney = Overflow
        1234.565 > money > varchar(20) = 1234.57
        1234567 > float > varchar(20) = 1.23457e+006
        0.00001 > float > varchar(20) = 1e-005
        123456.7 > float > varchar(20) = 123457
        100 > float > varchar(20) = 100
        123 > int > varchar(2) = *
        123 > int > nvarchar(2) = Overflow
        1.25 > decimal(3,2) > varchar(3) = Overflow";
    check(Truncation::Cut, table);
}

#[test]
fn dates_and_times() {
    let table = "
        16-JAN-2016 > date = 2016-01-16
        03/04/2006 > date = 2006-03-04
        3.4.49 > date = 2049-03-04
        3-4-50 > date = 1950-03-04
        20160116 > datetime = 2016-01-16 00:00:00.000
        160116 > date = 2016-01-16
        2016 > date = 2016-01-01
        2016/1/16 > date = 2016-01-16
        January 16, 2016 > date = 2016-01-16
        2016 Jan 16 > date = 2016-01-16
        Oct 2016 > date = 2016-10-01
        Jan  6 2016  3:04PM > smalldatetime > varchar(30) = Jan  6 2016  3:04PM
        20160116 12 am > datetime > varchar(11) = Jan 16 2016
        10:30 20160116 > datetime2(0) = 2016-01-16 10:30:00
        2016-01-16T10:30:15.5Z > datetime = 2016-01-16 10:30:15.500
        12:30:20:1 > datetime2(3) = 1900-01-01 12:30:20.001
        '' > datetime = 1900-01-01 00:00:00.000
        2016-01-16 23:59:59.999 > datetime = 2016-01-17 00:00:00.000
        2016-01-16 23:59:59.995 > datetime = 2016-01-16 23:59:59.997
        2016-01-16 23:59:59.994 > datetime = 2016-01-16 23:59:59.993
        2016-01-16 23:59:59.991 > datetime = 2016-01-16 23:59:59.990
        2016-01-16 00:00:00.003 > datetime > datetime2 = 2016-01-16 00:00:00.0033333
        2016-01-16 00:00:00.1234 > datetime = BadText
        2016-01-16 12:35:29.998 > smalldatetime = 2016-01-16 12:35:00
        2016-01-16 12:35:29.999 > smalldatetime = 2016-01-16 12:36:00
        1753-01-01 > datetime = 1753-01-01 00:00:00.000
        1752-12-31 > datetime = Overflow
        2079-06-06 23:59 > smalldatetime = 2079-06-06 23:59:00
        2079-06-07 > smalldatetime = Overflow
        9999-12-31 23:59:59.9999999 > datetime2(0) = 9999-12-31 23:59:59
        2015-02-29 > date = NoSuchTime
        13/01/2016 > date = NoSuchTime
        24:00 > time = NoSuchTime
        yesterday > date = BadText
        2016-01-16- > date = BadText
        2016-01-16 01:00 -08:00 > datetimeoffset(1) = 2016-01-16 01:00:00.0 -08:00
        2016-01-16 01:00 +05:30 > datetimeoffset > date = 2016-01-16
        0001-01-01 00:00 +01:00 > datetimeoffset = Overflow
        1.5 > float > datetime = 1900-01-02 12:00:00.000
        1900-01-02 12:00 > datetime > int = 2
        1 > int > date = NoConversion
        2016-01-16 > date > time = NoConversion";
    check(Truncation::Cut, table);
}

#[test]
fn text_and_bytes() {
    let table = "
        abcdef > char(3) = abc
        a > nchar(3) = 'a  '
        a😀 > nvarchar(2) = a
        é€ > varbinary(9) = 0xE980
        é€ > varbinary(9) > varchar(9) = é€
        é > nvarchar(9) > binary(3) = 0xE90000
        123456 > int > binary(2) = 0xE240
        1 > int > binary(6) = 0x000000000001
        -1 > smallint > varbinary(9) > int = 65535
        1.5 > decimal(5,2) > varbinary(9) = 0x0502000196000000
        1900-01-02 00:00:01 > datetime > binary(8) = 0x000000010000012C
        0001-01-02 > date > binary(3) = 0x010000
        {6f9619ff-8b86-d011-b42d-00c04fc964ff} > uniqueidentifier = 6F9619FF-8B86-D011-B42D-00C04FC964FF
        6F9619FF-8B86-D011-B42D-00C04FC964FFxx > uniqueidentifier > binary(16) = 0xFF19966F868B11D0B42D00C04FC964FF
        6F9619FF-8B86-D011-B42D-00C04FC964FF > uniqueidentifier > varchar(30) = Overflow
        6F9619FF > uniqueidentifier = BadText";
    check(Truncation::Cut, table);
}

#[test]
fn a_column_gives_up_only_padding() {
    let table = "
        'ab   ' > varchar(3) = 'ab '
        abcd > varchar(3) = TooLong
        abcd > varbinary(3) = TooLong
        a > binary(4) > binary(2) = 0x6100
        123 > int > varchar(2) = Overflow";
    check(Truncation::Refuse, table);
}
